package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/internal/host/proc"
)

var errInUse = errors.New("it is in use")

// lockDir locks a directory itself, so that no lock file is left behind. try is
// TryLock or TryRLock. The error is errInUse or fs.ErrNotExist if that is the obstacle.
func lockDir(dir string, try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	locked, err := try(lock)
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errInUse
	}
	// The last holder may have removed the directory since it was opened.
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(dir)
	if err = errors.Join(heldErr, namedErr); err == nil && !os.SameFile(held, named) {
		err = fs.ErrNotExist
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// claim is the sole right to make or remove an entry, and a directory to do that in.
type claim struct {
	entry string
	lock  *flock.Flock
}

// tryClaim returns nil if the claim is another's.
func tryClaim(entry string) (*claim, error) {
	c := &claim{entry: entry}
	if err := os.Mkdir(c.dir(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	var err error
	switch c.lock, err = lockDir(c.dir(), (*flock.Flock).TryLock); {
	case errors.Is(err, errInUse), errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", c.dir(), err)
	}
	return c, nil
}

func (c *claim) dir() string { return c.entry + partialSuffix }

// evict moves the entry into the claim's directory, unless it is in use.
func (c *claim) evict() error {
	lock, err := lockDir(c.entry, (*flock.Flock).TryLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	old, err := os.MkdirTemp(c.dir(), "old-")
	if err != nil {
		return err
	}
	return os.Rename(c.entry, filepath.Join(old, "entry"))
}

// release removes the claim's directory and all that is in it.
func (c *claim) release() error {
	defer c.lock.Close()
	return proc.RemoveAll(c.dir())
}
