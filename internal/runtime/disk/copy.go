package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/userns"
)

var copying = userns.NewTask("copy", func(args []string) error { return copyTree(args[0], args[1]) })

// Copy makes a new directory with the files of a volume, and their owners, modes and
// times. It appears only once it is whole. A volume that nobody has used has no directory yet.
func Copy(ctx context.Context, from, to string) error {
	partial := to + ".partial"
	if err := errors.Join(proc.RemoveAll(partial), os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	_, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(os.Mkdir(partial, 0o700), os.Chmod(partial, 0o777))
	} else if err = copyTree(from, partial); errors.Is(err, fs.ErrPermission) {
		// A container has left the files of other users.
		if err = proc.RemoveAll(partial); err == nil {
			err = copying.Run(ctx, nil, from, partial)
		}
	}
	if err != nil {
		return err
	}
	return os.Rename(partial, to)
}

// copyTree leaves out sockets and pipes, which hold no data.
func copyTree(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
	case info.IsDir():
		err = copyDirectory(from, to)
	case info.Mode().IsRegular():
		err = copyFile(from, to, info.Size())
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if err := os.Lchown(to, int(owner.Uid), int(owner.Gid)); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func copyDirectory(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyTree(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// copyFile keeps holes, which take none of a volume's size.
func copyFile(from, to string, size int64) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	for end := int64(0); end < size; {
		start, err := source.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err == nil {
			end, err = source.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(target, start), io.NewSectionReader(source, start, end-start))
		}
		if err != nil {
			return err
		}
	}
	return target.Truncate(size)
}
