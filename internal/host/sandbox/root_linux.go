package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// assemble makes the box's file system from a copy of the host's mounts, and returns its root.
func assemble(b Box) (string, error) {
	root := filepath.Join(b.Stage, "root")
	if err := mount("tmpfs", b.Stage, "tmpfs", 0); err != nil {
		return "", err
	}
	// Otherwise each copy of a directory above the stage would hold a copy of the tree.
	if err := mount("", b.Stage, "", unix.MS_UNBINDABLE); err != nil {
		return "", err
	}
	if err := bind("/", root); err != nil {
		return "", err
	}

	mounts := slices.Clone(b.Mounts)
	for i := range mounts {
		mounts[i].Target = resolve(filepath.Join("/", mounts[i].Target))
	}
	slices.SortStableFunc(mounts, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	// All room is made first, and from the top: making it hides what has been mounted below.
	var crowded []string
	for _, m := range mounts {
		if there := nearestExisting(m.Target); there != m.Target {
			crowded = append(crowded, there)
		}
	}
	slices.Sort(crowded)
	for _, dir := range slices.Compact(crowded) {
		if err := makeRoom(root, dir); err != nil {
			return "", err
		}
	}
	for _, m := range mounts {
		if err := bind(m.Source, filepath.Join(root, m.Target)); err != nil {
			return "", err
		}
	}
	return root, nil
}

// makeRoom replaces a directory by one in memory that has the same entries, so
// that mount points can be made in it without leaving anything on the host.
func makeRoom(root, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if err := mount("tmpfs", filepath.Join(root, dir), "tmpfs", 0); err != nil {
		return err
	}
	for _, entry := range entries {
		source := filepath.Join(dir, entry.Name())
		target := filepath.Join(root, source)
		// An entry that has just gone, or that is closed to us, would be of no use to the program either.
		if entry.Type()&fs.ModeSymlink == 0 {
			_ = bind(source, target)
		} else if link, err := os.Readlink(source); err == nil {
			_ = os.Symlink(link, target)
		}
	}
	return nil
}

// bind mounts source at target, which it makes if need be.
func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	there, err := os.Lstat(target)
	if err == nil && there.Mode()&fs.ModeSymlink != 0 {
		// Only a link that leads nowhere is left unresolved, and it is our copy.
		if err = os.Remove(target); err == nil {
			err = fs.ErrNotExist
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if info.IsDir() {
			err = os.MkdirAll(target, 0o755)
		} else if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
			err = os.WriteFile(target, nil, 0o600)
		}
	}
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC)
}

func mount(source, target, kind string, flags uintptr) error {
	if err := unix.Mount(source, target, kind, flags, ""); err != nil {
		return &os.LinkError{Op: "mount", Old: source, New: target, Err: err}
	}
	return nil
}

// resolve follows the links in as much of a path as exists, as /var/run leads to /run.
func resolve(path string) string {
	there := nearestExisting(path)
	resolved, err := filepath.EvalSymlinks(there)
	if err != nil {
		return path
	}
	return filepath.Join(resolved, strings.TrimPrefix(path, there))
}

func nearestExisting(path string) string {
	for path != "/" {
		if _, err := os.Stat(path); err == nil {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}
