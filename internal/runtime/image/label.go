package image

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const labelsDir = "labels"

// stamp changes whenever a file does. Its time is the inode's, which no copy can set back.
type stamp struct {
	Inode   uint64 `json:"inode"`
	Size    int64  `json:"size"`
	Changed int64  `json:"changed"`
}

func stampOf(file string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(file, &stat); err != nil {
		return stamp{}, missingError{&fs.PathError{Op: "stat", Path: file, Err: err}}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, missingError{fmt.Errorf("%s is not a regular file", file)}
	}
	return stamp{Inode: stat.Ino, Size: stat.Size, Changed: stat.Ctim.Nano()}, nil
}

// label says that an entry answers a request. It is a file in the entry, and so goes with it.
type label struct {
	Name string `json:"name"`
	// Path is that of an archive or a layout. What a name means there, it means nowhere else.
	Path  string `json:"path,omitempty"`
	Stamp stamp  `json:"stamp,omitzero"`
	// EngineID is what the local engine calls the image, if it came from there.
	EngineID string `json:"engineID,omitempty"`
}

func labelFor(r request) label { return label{Name: r.name, Path: r.from.path(), Stamp: r.stamp} }

func (l label) fileIn(entry string) string {
	return filepath.Join(entry, labelsDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(canonical(l.Name)+"\x00"+l.Path))))
}

func readLabel(file string) (l label, ok bool) {
	text, err := os.ReadFile(file)
	ok = err == nil && json.Unmarshal(text, &l) == nil
	return l, ok
}

// usable lists the entries whose owners suit this process. A cache that cannot be
// read is empty; adding to it reports why.
func (c cache) usable() []string {
	all, _ := c.children()
	return slices.DeleteFunc(all, func(dir string) bool { return !strings.HasSuffix(dir, keySuffix()) })
}

// find returns the entry that has a label, or nil. Only a label with an EngineID asks for that to match.
func (c cache) find(want label) *entry {
	for _, dir := range c.usable() {
		if l, ok := readLabel(want.fileIn(dir)); ok && l.Stamp == want.Stamp && (want.EngineID == "" || l.EngineID == want.EngineID) {
			if e, err := useEntry(dir); err == nil {
				return e
			}
		}
	}
	return nil
}

// attach gives an entry a label, and takes it from any other.
func (c cache) attach(l label, e *entry) error {
	for _, dir := range c.usable() {
		if dir == e.dir {
			continue
		}
		if err := os.Remove(l.fileIn(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(e.dir, labelsDir), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(e.dir, "label-")
	if err != nil {
		return err
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), l.fileIn(e.dir))
}

// namesOf lists what an entry has been asked for as.
func namesOf(entry string) (names []string) {
	found, _ := os.ReadDir(filepath.Join(entry, labelsDir))
	for _, file := range found {
		if l, ok := readLabel(filepath.Join(entry, labelsDir, file.Name())); ok {
			names = append(names, l.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
