package projection

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// current is the link to the directory that holds a volume's present content.
const current = "..data"

// Write puts the files into dir as plain files.
func (f Files) Write(dir string) error {
	for name, file := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		// A container may run as any user, whatever our umask.
		for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
			if err := os.Chmod(filepath.Join(dir, parent), 0o755); err != nil {
				return err
			}
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o600); err != nil {
			return err
		}
		// The process that reads it stands for whichever user the image has, and is its owner.
		if err := os.Chmod(path, file.Mode|0o400); err != nil {
			return err
		}
	}
	return nil
}

// Publish replaces the content of dir in one step, in the kubelet's layout:
// programs that reload their configuration watch for ..data to be renamed. prepare,
// unless it is nil, is given the new content's directory before anyone can see that.
func (f Files) Publish(dir string, prepare func(dir string) error) error {
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(dir, time.Now().UTC().Format("..2006_01_02_15_04_05."))
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(fresh, 0o755), f.Write(fresh)); err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(fresh); err != nil {
			return err
		}
	}
	staged := filepath.Join(dir, current+"_tmp")
	if err := os.Symlink(filepath.Base(fresh), staged); err != nil {
		return err
	}
	if err := os.Rename(staged, filepath.Join(dir, current)); err != nil {
		return err
	}

	keep := map[string]bool{current: true, filepath.Base(fresh): true}
	for name := range f {
		top, _, _ := strings.Cut(name, "/")
		keep[top] = true
		if err := os.Symlink(filepath.Join(current, top), filepath.Join(dir, top)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		// Any other entry is the mount point of a volume that lies in this one.
		ours := entry.Type()&fs.ModeSymlink != 0 || strings.HasPrefix(entry.Name(), "..")
		if ours && !keep[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
