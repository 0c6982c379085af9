package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/host/userns"
)

const (
	partialSuffix = ".partial"
	spoolPrefix   = "spool-"

	// claimEvery paces the wait for another's unpacking, since a wait for a lock cannot be cancelled.
	claimEvery = 50 * time.Millisecond
)

// cache is the directory of the entries.
type cache string

func findCache() (cache, error) {
	dir, err := tools.CacheDir()
	return cache(filepath.Join(dir, "images")), err
}

// makeCache keeps other users out, since images hold set-user-ID programs.
func makeCache() (cache, error) {
	c, err := findCache()
	if err != nil {
		return "", err
	}
	if err = os.MkdirAll(string(c), 0o700); err == nil {
		err = os.Chmod(string(c), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("make the cache directory: %w", err)
	}
	return c, nil
}

// children is empty for a cache that does not exist yet.
func (c cache) children() ([]string, error) {
	found, err := os.ReadDir(string(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, child := range found {
		paths = append(paths, filepath.Join(string(c), child.Name()))
	}
	return paths, err
}

// keySuffix keeps a tree whose files have their owners apart from one in which all are root's.
func keySuffix() string {
	if userns.Mapped().Lack != nil {
		return "-rootonly"
	}
	return "-owners"
}

// add returns the entry for an image, which it unpacks unless another has or does.
func (c cache) add(ctx context.Context, packed *packedImage, progress *transfer) (*entry, error) {
	dir := filepath.Join(string(c), packed.digest.Hex+keySuffix())
	for ticks := time.Tick(claimEvery); ; {
		if e, err := useEntry(dir); err == nil {
			return e, nil
		}
		claim, err := tryClaim(dir)
		if err != nil {
			return nil, err
		}
		if claim != nil {
			e, err := claim.fill(ctx, packed, progress)
			// What cannot be removed is a leftover, which spoils no image and which Prune reports.
			_ = claim.release()
			return e, err
		}
		progress.wait()
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *claim) fill(ctx context.Context, packed *packedImage, progress *transfer) (*entry, error) {
	if e, err := useEntry(c.entry); err == nil {
		return e, nil
	}
	// An entry that is there but cannot be used has been damaged from outside.
	if err := c.evict(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("replace the damaged %s: %w", c.entry, err)
	}
	// The task of a killed process may still be writing here, so what is left is never built upon.
	_ = proc.Empty(c.dir())
	staging, err := os.MkdirTemp(c.dir(), "new-")
	if err != nil {
		return nil, err
	}
	if err := unpack(ctx, packed, staging, progress); err != nil {
		return nil, err
	}
	if err := os.Rename(staging, c.entry); err != nil {
		return nil, err
	}
	return useEntry(c.entry)
}

// spool copies a stream to a file that has no name, and so goes with its process.
func (c cache) spool(r io.Reader) (*os.File, error) {
	file, err := os.CreateTemp(string(c), spoolPrefix)
	if err != nil {
		return nil, err
	}
	// Prune may have been quicker.
	_ = os.Remove(file.Name())
	if _, err := io.Copy(file, r); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
