package image

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	rootDir    = "root"
	recordFile = "image.json"
)

// record is what an entry says about itself.
type record struct {
	Digest string `json:"digest"`
	Config Config `json:"config"`
	// Size is kept since the tree may be unreadable from outside the user namespace.
	Size int64 `json:"size"`
}

func readRecord(dir string) (r record, err error) {
	text, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	return r, err
}

func (r record) write(dir string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, recordFile), text, 0o600)
}

// entry is an image in the cache, which stays there until it is released.
type entry struct {
	record
	dir  string
	lock *flock.Flock
}

func useEntry(dir string) (*entry, error) {
	lock, err := lockDir(dir, (*flock.Flock).TryRLock)
	if err != nil {
		return nil, err
	}
	e := &entry{dir: dir, lock: lock}
	if e.record, err = readRecord(dir); err == nil {
		_, err = os.Stat(filepath.Join(dir, rootDir))
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	e.touch()
	return e, nil
}

func (e *entry) image() Image {
	return Image{Digest: e.Digest, Root: filepath.Join(e.dir, rootDir), Config: e.Config}
}

func (e *entry) release() {
	e.touch()
	e.lock.Close()
}

// touch notes a use. If it cannot, the image is merely pruned sooner.
func (e *entry) touch() { _ = os.Chtimes(filepath.Join(e.dir, recordFile), time.Time{}, time.Now()) }
