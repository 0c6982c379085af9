package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/host/userns"
)

// RemoveAll is os.RemoveAll for a tree in which a child may have left read-only
// directories, or a container the files of other users.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// What cannot be made writable is reported by the next attempt.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	err := os.RemoveAll(dir)
	if errors.Is(err, fs.ErrPermission) && userns.Empty(dir) == nil {
		return os.Remove(dir)
	}
	return err
}

// Empty is RemoveAll for all that is in a directory, which need not exist.
func Empty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, RemoveAll(filepath.Join(dir, entry.Name())))
	}
	if errors.Is(err, fs.ErrPermission) && userns.Empty(dir) == nil {
		return nil
	}
	return err
}
