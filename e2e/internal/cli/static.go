package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// Box returns the path of e2e/testdata/box, built to run in an image that has nothing else.
func Box(t testing.TB) string {
	t.Helper()
	path, output, err := buildStatic(t, "box", "./e2e/testdata/box", "CGO_ENABLED=0", "-s")
	if err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return path
}

// WidgetOperator is Box for the widget example.
func WidgetOperator(t testing.TB) string {
	t.Helper()
	const name, source = "widget-operator", "./examples/widget-operator/cmd"
	// Without cgo all of client-go is compiled anew, so that is for hosts that lack a static C library.
	path, output, err := buildStatic(t, name, source, "CGO_ENABLED=1", "-s -linkmode external -extldflags -static")
	if err != nil {
		path, output, err = buildStatic(t, name, source, "CGO_ENABLED=0", "-s")
	}
	if err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return path
}

func buildStatic(t testing.TB, name, source, cgo, linkerFlags string) (path string, output []byte, err error) {
	t.Helper()
	path = filepath.Join(Bin(t), "static", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", nil, err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", nil, err
	}
	defer lock.Close()
	command := exec.Command("go", "build", "-ldflags", linkerFlags, "-o", path, source)
	command.Dir, command.Env = Root(), append(os.Environ(), cgo)
	if output, err = command.CombinedOutput(); err != nil {
		return "", output, err
	}
	return path, nil, dependOn(source)
}
