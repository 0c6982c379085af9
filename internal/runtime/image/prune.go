package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Pruned is what Prune did.
type Pruned struct {
	Removed []Cached
	// InUse would have been removed, but a living process has them.
	InUse []Cached
	// Leftovers counts the interrupted unpacks and damaged entries that were removed.
	Leftovers int
}

// Prune removes the images that have gone unused for at least the given time, and
// all leftovers. It spares what a Store has got and not closed, or is unpacking.
// It goes on after an error, so its result holds even then.
func Prune(unusedFor time.Duration) (pruned Pruned, err error) {
	c, err := findCache()
	if err != nil {
		return pruned, err
	}
	paths, err := c.children()
	if err != nil {
		return pruned, fmt.Errorf("list the cached images: %w", err)
	}
	for _, path := range paths {
		if failure := pruned.prune(path, unusedFor); failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("remove %s: %w", path, failure))
		}
	}
	return pruned, err
}

func (p *Pruned) prune(path string, unusedFor time.Duration) error {
	if strings.HasPrefix(filepath.Base(path), spoolPrefix) {
		return os.Remove(path)
	}
	if _, err := os.Lstat(path); err != nil {
		return err
	}
	image, whole := describeEntry(path)
	if whole && unusedFor > 0 && time.Since(image.LastUse) < unusedFor {
		return nil
	}
	entry, partial := strings.CutSuffix(path, partialSuffix)
	claim, err := tryClaim(entry)
	if claim == nil {
		return err
	}
	if !partial {
		err = claim.evict()
	}
	switch err = errors.Join(err, claim.release()); {
	case errors.Is(err, errInUse):
		if whole {
			p.InUse = append(p.InUse, image)
		}
	case err != nil:
		return err
	case whole:
		p.Removed = append(p.Removed, image)
	default:
		p.Leftovers++
	}
	return nil
}
