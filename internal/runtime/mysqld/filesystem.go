package mysqld

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

const (
	imageDataDir = "/var/lib/mysql"
	imageSocket  = "/var/run/mysqld/mysqld.sock"
	scriptDir    = "/docker-entrypoint-initdb.d"
)

// imageDirs are the directories of the image that a server may count on.
var imageDirs = []string{imageDataDir, "/var/lib/mysql-files", "/var/run/mysqld", "/var/log", "/var/tmp", "/tmp", "/dev/shm", "/etc/mysql/conf.d", scriptDir}

// filesystem is a container's view of the host: its mounts, over a directory
// that stands for the image. No path leads anywhere else.
type filesystem struct {
	root   string
	mounts cri.Mounts
}

func newFilesystem(spec cri.Spec) filesystem {
	return filesystem{root: filepath.Join(spec.Scratch, "root"), mounts: spec.Mounts.Normalised(canonical)}
}

// canonical makes a container path absolute, and follows the image's link from /var/run to /run.
func canonical(name string) string {
	name = path.Clean("/" + name)
	if name == "/var/run" || strings.HasPrefix(name, "/var/run/") {
		return strings.TrimPrefix(name, "/var")
	}
	return name
}

// mountOf returns the innermost mount that holds a container path.
func (f filesystem) mountOf(name string) (cri.Mount, bool) { return f.mounts.Find(canonical(name)) }

// host returns where a container path lies on the host.
func (f filesystem) host(name string) string {
	name = canonical(name)
	if m, ok := f.mountOf(name); ok {
		return filepath.Join(m.HostPath, strings.TrimPrefix(name, m.Path))
	}
	return filepath.Join(f.root, name)
}

// unpack creates the image's directories, except where a mount hides them.
func (f filesystem) unpack() error {
	for _, dir := range imageDirs {
		if err := os.MkdirAll(filepath.Join(f.root, canonical(dir)), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// list returns the sorted container paths in a directory, mounted ones included and hidden ones left out.
func (f filesystem) list(dir string) ([]string, error) {
	dir = canonical(dir)
	entries, err := os.ReadDir(f.host(dir))
	var names []string
	for _, entry := range entries {
		names = append(names, path.Join(dir, entry.Name()))
	}
	for _, m := range f.mounts {
		if path.Dir(m.Path) == dir {
			names = append(names, m.Path)
		}
	}
	_, mounted := f.mountOf(dir)
	inImage := !mounted && slices.Contains(imageDirs, dir)
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || len(names) == 0 && !inImage) {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(path.Base(name), ".") })
	slices.Sort(names)
	return slices.Compact(names), nil
}
