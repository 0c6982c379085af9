package image

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	whiteoutPrefix = ".wh."
	opaqueMarker   = ".wh..wh..opq"
	// aufsPrefix begins the names of a file system's own bookkeeping, which old layers hold.
	aufsPrefix = ".wh..wh."
)

// applier applies one layer to a tree that nothing else changes meanwhile. All its
// paths come from resolve, and os.Root stands behind that.
//
// moby/go-archive does not serve: its whiteouts also remove files of their own layer,
// it fails on an owner that is not mapped, and its errors do not name the entry.
type applier struct {
	root *os.Root
	// written holds this layer's paths and their ancestors, which its whiteouts spare.
	written map[string]bool
	// devices were skipped, and so are the hard links to them.
	devices map[string]bool
	// dirTimes are set last, since a change within a directory changes its time.
	dirTimes map[string]time.Time
}

// applyLayer must run as the root of a user namespace.
func applyLayer(dir string, layer io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	a := applier{root: root, written: map[string]bool{}, devices: map[string]bool{}, dirTimes: map[string]time.Time{}}
	entries := tar.NewReader(bufio.NewReaderSize(layer, 64<<10))
	for where := "it is not a tar file"; ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return a.setDirTimes()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := a.apply(header, entries); err != nil {
			return fmt.Errorf("entry %q: %w", header.Name, err)
		}
		where = fmt.Sprintf("after entry %q", header.Name)
	}
}

func (a *applier) apply(header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	name, err := resolve(a.root.Name(), header.Name)
	if err != nil {
		return err
	}
	dir, base := path.Dir(name), path.Base(name)
	switch hidden, whiteout := strings.CutPrefix(base, whiteoutPrefix); {
	case name == ".":
		if header.Typeflag != tar.TypeDir {
			return errors.New("the root must be a directory")
		}
		return nil
	case base == opaqueMarker:
		if err := a.enter(dir); err != nil {
			return err
		}
		return a.hideWithin(dir)
	case strings.Contains("/"+name, "/"+aufsPrefix):
		return nil
	case whiteout:
		if hidden == "" || hidden == "." || hidden == ".." {
			return errors.New("it is a whiteout of no file in its directory")
		}
		return a.hide(path.Join(dir, hidden))
	}
	if err := a.enter(dir); err != nil {
		return err
	}
	a.written[name] = true
	if header.Typeflag == tar.TypeLink {
		return a.link(name, header.Linkname)
	}
	return a.create(name, header, content)
}

// enter readies a directory to be written in, and makes it if the layer only implies it.
func (a *applier) enter(dir string) error {
	if dir != "." && !a.written[dir] {
		if err := a.enter(path.Dir(dir)); err != nil {
			return err
		}
		a.written[dir] = true
	}
	switch info, err := a.root.Lstat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.Join(a.root.Mkdir(dir, 0o755), a.root.Lchown(dir, 0, 0), a.root.Chmod(dir, 0o755))
	case err != nil:
		return err
	case !info.IsDir():
		// OpenRoot would wait for ever on a named pipe.
		return fmt.Errorf("%q is not a directory", dir)
	}
	a.keepTime(dir)
	return nil
}

func (a *applier) create(name string, header *tar.Header, content io.Reader) error {
	parent, err := a.root.OpenRoot(path.Dir(name))
	if err != nil {
		return err
	}
	defer parent.Close()
	base := path.Base(name)
	existing, err := parent.Lstat(base)
	merge := err == nil && existing.IsDir() && header.Typeflag == tar.TypeDir
	if err == nil && !merge {
		if err := a.remove(name); err != nil {
			return err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		a.dirTimes[name] = header.ModTime
		if !merge {
			err = parent.Mkdir(base, 0o700)
		}
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		err = writeFile(parent, base, content)
	case tar.TypeSymlink:
		err = parent.Symlink(header.Linkname, base)
	case tar.TypeFifo:
		err = unix.Mkfifo(a.onHost(name), 0o600)
	case tar.TypeChar, tar.TypeBlock:
		a.devices[name] = true
		return nil
	default:
		err = fmt.Errorf("its type %q is unknown", header.Typeflag)
	}
	if err != nil {
		return err
	}
	return setAttributes(parent, base, a.onHost(name), header)
}

func writeFile(parent *os.Root, base string, content io.Reader) error {
	file, err := parent.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (a *applier) link(name, to string) error {
	target, err := resolve(a.root.Name(), to)
	if err == nil && target != name {
		if err = a.remove(name); err == nil && !a.devices[target] {
			err = a.root.Link(target, name)
		}
	}
	if err != nil {
		return fmt.Errorf("hard link to %q: %w", to, err)
	}
	return nil
}

// hide removes what lower layers have at and below a path. A whiteout may come
// before or after the files of its own layer.
func (a *applier) hide(name string) error {
	info, err := a.root.Lstat(name)
	switch {
	case absent(err):
		return nil
	case err != nil:
		return err
	case !a.written[name]:
		a.keepTime(path.Dir(name))
		return a.root.RemoveAll(name)
	case info.IsDir():
		return a.hideWithin(name)
	}
	return nil
}

func (a *applier) hideWithin(dir string) error {
	children, err := os.ReadDir(a.onHost(dir))
	for _, child := range children {
		err = errors.Join(err, a.hide(path.Join(dir, child.Name())))
	}
	return err
}

// remove makes room for an entry. What this layer wrote below that path is forgotten with it.
func (a *applier) remove(name string) error {
	if info, err := a.root.Lstat(name); err == nil && info.IsDir() {
		for other := range a.written {
			if strings.HasPrefix(other, name+"/") {
				delete(a.written, other)
			}
		}
	}
	delete(a.devices, name)
	return a.root.RemoveAll(name)
}

func (a *applier) keepTime(dir string) {
	if _, kept := a.dirTimes[dir]; kept {
		return
	}
	if info, err := a.root.Lstat(dir); err == nil {
		a.dirTimes[dir] = info.ModTime()
	}
}

func (a *applier) setDirTimes() error {
	for dir, modified := range a.dirTimes {
		// A later entry may have removed it, or put a symlink on the way to it.
		if now, err := resolveDir(a.root.Name(), dir); err != nil || now != dir {
			continue
		}
		if info, err := a.root.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		if err := setTime(a.onHost(dir), modified); err != nil {
			return fmt.Errorf("entry %q: %w", dir, err)
		}
	}
	return nil
}

func (a *applier) onHost(name string) string { return filepath.Join(a.root.Name(), name) }
