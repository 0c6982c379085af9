package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

var errOutside = errors.New("it points outside the image's root")

// resolve turns a name in a layer into a path from the root in which nothing but
// the last element can be a symlink.
func resolve(root, name string) (string, error) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	dir, err := resolveDir(root, path.Dir(name))
	return path.Join(dir, path.Base(name)), err
}

// resolveDir follows symlinks as a container would, for which an absolute one begins
// at the root. os.Root refuses those, and securejoin hides one that climbs above the root.
func resolveDir(root, dir string) (string, error) {
	resolved, rest := ".", strings.Split(dir, "/")
	var followed []string
	for len(rest) > 0 {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if next == ".." {
			return "", fmt.Errorf("%w, through the symlink %q", errOutside, followed[len(followed)-1])
		}
		target, err := os.Readlink(filepath.Join(root, next))
		if errors.Is(err, syscall.EINVAL) || absent(err) {
			resolved = next
			continue
		}
		if err != nil {
			return "", err
		}
		if followed = append(followed, next); len(followed) > maxLinks {
			return "", syscall.ELOOP
		}
		if path.IsAbs(target) {
			resolved = "."
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
