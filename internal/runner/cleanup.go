package runner

import (
	"errors"
	"slices"
	"sync"
)

// cleanup undoes what was set up, last first.
type cleanup struct {
	mu    sync.Mutex
	undos []func() error
	begun bool
}

func (c *cleanup) atClose(undo func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.undos = append(c.undos, undo)
}

func (c *cleanup) close() error {
	c.mu.Lock()
	undos := c.undos
	c.undos, c.begun = nil, true
	c.mu.Unlock()
	var errs []error
	for _, undo := range slices.Backward(undos) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

func (c *cleanup) closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.begun
}

func infallible(undo func()) func() error {
	return func() error {
		undo()
		return nil
	}
}
