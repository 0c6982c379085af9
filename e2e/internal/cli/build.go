// Package cli lets end-to-end tests and benchmarks use the commands as a user does.
package cli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root is the repository's directory.
var Root = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the tests must be run inside the repository")
})

// Bin returns the directory of seatrial and seatrial-operator, which it brings up to date.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var build = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(Root(), "bin")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	command := exec.Command("go", "build", "-o", dir, "./cmd/...")
	command.Dir = Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return dir, dependOn("cmd", "controllers", "examples", "internal", "scenarios", "sim")
})

// dependOn looks at the files that only child processes read, so that `go test`
// does not answer from its cache once one of them has changed.
func dependOn(dirs ...string) error {
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(Root(), dir), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				_, err = os.Lstat(path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Long skips a test that is only for `make test-all`.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("SEATRIAL_LONG") == "" {
		t.Skip("a long test: set SEATRIAL_LONG=1")
	}
}
