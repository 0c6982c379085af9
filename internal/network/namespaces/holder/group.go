//go:build linux

package holder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// GiveToGroup lets a group read all in a directory and, unless ReadOnly is set, write it.
type GiveToGroup struct {
	Dir      string
	Group    uint32
	ReadOnly bool
}

func (c GiveToGroup) do(*state, []*os.File) (Reply, error) {
	return Reply{}, filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			err = c.give(path, entry)
		}
		// A container that shares the volume may remove a file meanwhile.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (c GiveToGroup) give(path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	mode := info.Mode() | 0o440
	if !c.ReadOnly {
		mode |= 0o220
	}
	if entry.IsDir() {
		mode |= fs.ModeSetgid | 0o110
	}
	if err := os.Lchown(path, -1, int(c.Group)); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
