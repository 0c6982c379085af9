package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// tarFile gives the members of a tar file in any order, after one pass over its headers.
type tarFile struct {
	file    *os.File
	members map[string]member
}

type member struct {
	offset, size int64
	// link is the name of the member that stands for this one, as where two layers are the same.
	link string
}

func readTarFile(file *os.File) (tarFile, error) {
	t := tarFile{file: file, members: map[string]member{}}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return t, err
	}
	for headers := tar.NewReader(file); ; {
		header, err := headers.Next()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return t, fmt.Errorf("it is not a whole tar file: %w", err)
		}
		m := member{size: header.Size}
		switch header.Typeflag {
		case tar.TypeSymlink:
			m.link = path.Join(path.Dir(header.Name), header.Linkname)
		case tar.TypeLink:
			m.link = header.Linkname
		}
		if m.offset, err = file.Seek(0, io.SeekCurrent); err != nil {
			return t, err
		}
		t.members[path.Clean(header.Name)] = m
	}
}

func (t tarFile) find(name string) (member, error) {
	for range maxLinks {
		m, ok := t.members[path.Clean(name)]
		if !ok {
			break
		}
		if m.link == "" {
			return m, nil
		}
		name = m.link
	}
	return member{}, fmt.Errorf("%q in the archive: %w", name, fs.ErrNotExist)
}

func (t tarFile) has(name string) bool {
	_, err := t.find(name)
	return err == nil
}

func (t tarFile) open(name string) (io.ReadCloser, error) {
	m, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(t.file, m.offset, m.size)), nil
}
