package userns

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

var emptying = NewTask("empty", func(args []string) error {
	entries, err := os.ReadDir(args[0])
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(args[0], entry.Name())))
	}
	return err
})

// Empty removes all that is in a directory, even what belongs to a subordinate id.
func Empty(dir string) error {
	// Abs would make that the working directory.
	if dir == "" {
		return errors.New("empty a directory: it has no name")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return emptying.Run(context.Background(), nil, dir)
}
