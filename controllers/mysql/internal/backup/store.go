package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// A store holds one cluster's files, by names of the form BACKUP/FILE.
type store interface {
	// put makes the name appear only once all of the content is stored.
	put(ctx context.Context, name string, content io.Reader) error
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// list returns the names in order.
	list(ctx context.Context) ([]string, error)
	// remove succeeds if there is no such name.
	remove(ctx context.Context, name string) error
}

// openStore opens a folder of a store. A claim is to be mounted at volume.
func openStore(spec v1.BackupStore, volume, folder string) (store, error) {
	if spec.S3 != nil {
		return openBucket(*spec.S3, folder)
	}
	return directory(filepath.Join(volume, folder)), nil
}

// A directory is a store on a volume.
type directory string

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) put(_ context.Context, name string, content io.Reader) error {
	path := d.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	if err := fill(file, content); err != nil {
		return err
	}
	return rename(file.Name(), path)
}

func (d directory) get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.path(name))
}

func (d directory) list(context.Context) ([]string, error) {
	return fs.Glob(os.DirFS(string(d)), "*/*")
}

func (d directory) remove(_ context.Context, name string) error {
	err := os.RemoveAll(d.path(name))
	// This succeeds only after a backup's last file.
	_ = os.Remove(filepath.Dir(d.path(name)))
	return err
}

// fill writes a file so that a power cut leaves it whole, and closes it.
func fill(file *os.File, content io.Reader) error {
	_, err := io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// rename renames a file so that a power cut does not undo it.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
