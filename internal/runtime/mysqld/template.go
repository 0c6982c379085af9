package mysqld

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
)

const (
	lockInterval = 50 * time.Millisecond
	// pageSize is InnoDB's, and the unit in which zeros are left out of a copy.
	pageSize = 16 << 10
)

// template returns a data directory as --initialize leaves it, less the server's
// identity. It is made once and kept in the cache.
func (i *installation) template(ctx context.Context) (string, error) {
	cache, err := tools.CacheDir()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(i.path)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, info.Size(), leanDefaults))
	dir := filepath.Join(cache, "mysql-data", fmt.Sprintf("%s-%x", i.version, key[:6]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return "", fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	return dir, i.makeTemplate(ctx, dir)
}

func (i *installation) makeTemplate(ctx context.Context, dir string) (err error) {
	scratch, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	args, err := baseArgs(scratch)
	if err != nil {
		return err
	}
	data := filepath.Join(scratch, "data")
	args = append(args, "--initialize-insecure", "--skip-log-bin", "--datadir="+data, "--tmpdir="+scratch)
	if _, err := proc.Output(ctx, proc.Spec{Path: i.path, Args: args}); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(data, "auto.cnf")); err != nil {
		return err
	}
	// Only a whole copy gets the name that others look for.
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := copyTree(data, partial); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// copyTree copies a data directory, most of which is zeros, as sparse files.
func copyTree(from, to string) error {
	buffer := make([]byte, 16*pageSize)
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, name[len(from):])
		if entry.IsDir() {
			return os.MkdirAll(target, 0o750)
		}
		return copySparse(name, target, buffer)
	})
}

func copySparse(from, to string, buffer []byte) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	var zeros [pageSize]byte
	for offset := int64(0); offset < info.Size(); {
		if next, err := source.Seek(offset, unix.SEEK_DATA); errors.Is(err, unix.ENXIO) {
			break
		} else if err == nil {
			offset = next
		}
		n, err := source.ReadAt(buffer, offset)
		if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
			return err
		}
		for start := 0; start < n; start += pageSize {
			page := buffer[start:min(start+pageSize, n)]
			if bytes.Equal(page, zeros[:len(page)]) {
				continue
			}
			if _, err := target.WriteAt(page, offset+int64(start)); err != nil {
				return err
			}
		}
		offset += int64(n)
	}
	return target.Truncate(info.Size())
}
