package image

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Cached describes an image in the cache.
type Cached struct {
	// Names are what it has been asked for as. There are none if all have passed to newer images.
	Names  []string
	Digest string
	// Size is the sum of its files' sizes, in bytes.
	Size    int64
	LastUse time.Time
}

// List returns the cached images, in the order of their names.
func List() ([]Cached, error) {
	c, err := findCache()
	if err != nil {
		return nil, err
	}
	dirs, err := c.children()
	if err != nil {
		return nil, fmt.Errorf("list the cached images: %w", err)
	}
	var images []Cached
	for _, dir := range dirs {
		if image, ok := describeEntry(dir); ok {
			images = append(images, image)
		}
	}
	slices.SortFunc(images, func(a, b Cached) int {
		return cmp.Or(slices.Compare(a.Names, b.Names), strings.Compare(a.Digest, b.Digest))
	})
	return images, nil
}

func describeEntry(dir string) (_ Cached, ok bool) {
	r, err := readRecord(dir)
	if err != nil {
		return Cached{}, false
	}
	info, err := os.Stat(filepath.Join(dir, recordFile))
	if err != nil {
		return Cached{}, false
	}
	return Cached{Names: namesOf(dir), Digest: r.Digest, Size: r.Size, LastUse: info.ModTime()}, true
}
