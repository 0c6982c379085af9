package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const released = `
-- go.mod --
module example.com/m
go 1.26
-- internal/runner/runtime.go --
package runner
type Runtime struct{ Image string }
func (*Runtime) Name() string { return "" }
-- sim/sim.go --
package sim
import "example.com/m/internal/runner"
const Pass = "pass"
type Runtime = runner.Runtime
type Options struct{ Seed int64; hidden int }
type Hook interface{ Before() }
func Run(Options) error { return nil }
-- controllers/queue/queue.go --
package queue
type Queue[T comparable] struct{}
func (*Queue[T]) Add(T) {}
-- controllers/internal/gtid/gtid.go --
package gtid
func Parse() {}
`

func writeModule(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOnlyAChangeThatBreaksUsersFails(t *testing.T) {
	file := filepath.Join(t.TempDir(), "api.txtar")
	if err := record(writeModule(t, released), file); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, from, to, want string }{
		{"a new field", "hidden int", "Jobs int", ""},
		{"an aliased type moves", "runner", "engine", ""},
		{"an internal function goes", "func Parse", "func parse", ""},
		{"a function goes", "func Run", "func run", "Run: removed"},
		{"a field changes type", "Seed int64", "Seed int", "Options.Seed: changed"},
		{"a constant changes value", `"pass"`, `"ok"`, "Pass: value changed"},
		{"an interface grows", "Before()", "Before(); After()", "Hook.After: added"},
		{"a struct stops being comparable", "hidden int", "hidden []int", "old is comparable"},
		{"an aliased type loses a method", "Name()", "name()", "Name: removed"},
		{"an aliased type loses a field", "Image", "image", "Runtime.Image: removed"},
		{"a generic method changes", "Add(T)", "Add(T, int)", "Add: changed"},
		{"a package goes", "controllers/queue/", "controllers/internal/queue/", "controllers/queue: removed"},
		{"an internal type shows", "Run(Options)", "Run(Options, runner.Runtime)", "a type that users cannot"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := check(writeModule(t, strings.ReplaceAll(released, c.from, c.to)), file)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAMissingOrEmptyRecordFails(t *testing.T) {
	dir := writeModule(t, released+"-- empty.txtar --\n")
	for _, name := range []string{"missing.txtar", "empty.txtar"} {
		if check(dir, filepath.Join(dir, name)) == nil {
			t.Errorf("%s passes", name)
		}
	}
}
