package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// notifier says that something has happened in one of some directories. It watches no
// file itself, since an editor that saves by renaming would take that watch away.
type notifier struct {
	watcher  *fsnotify.Watcher
	dirs     map[string]bool
	stirred  chan struct{}
	draining sync.WaitGroup
}

func newNotifier() (*notifier, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch files: %w", err)
	}
	n := &notifier{watcher: watcher, stirred: make(chan struct{}, 1)}
	n.draining.Go(n.drain)
	return n, nil
}

func (n *notifier) drain() {
	for open := true; open; {
		select {
		case _, open = <-n.watcher.Events:
		case _, open = <-n.watcher.Errors:
			// Events may have been lost, which is a reason to look too.
		}
		select {
		case n.stirred <- struct{}{}:
		default:
		}
	}
}

func (n *notifier) close() error {
	defer n.draining.Wait()
	return n.watcher.Close()
}

// watch also renews the watches that it has, since a name may have passed to another directory.
func (n *notifier) watch(dirs map[string]bool) error {
	for dir := range n.dirs {
		if !dirs[dir] {
			_ = n.watcher.Remove(dir) // The watch of a directory that has gone went with it.
		}
	}
	n.dirs = dirs
	for dir := range dirs {
		switch err := n.watcher.Add(dir); {
		case errors.Is(err, syscall.ENOSPC):
			return fmt.Errorf("watch %d directories: that is more than fs.inotify.max_user_watches leaves; raise it, or name fewer paths", len(dirs))
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return fmt.Errorf("watch %s: %w", dir, err)
		}
	}
	return nil
}

func (n *notifier) wait(ctx context.Context) error {
	select {
	case <-n.stirred:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
