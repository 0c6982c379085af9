package scenario_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// FuzzParse requires that any text gives errors with a place, or else scenarios
// that can be resolved without a panic and written as a file that loads.
func FuzzParse(f *testing.F) {
	archives, _ := filepath.Glob("testdata/errors/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files[:len(archive.Files)-1] {
			f.Add(string(file.Data))
		}
	}
	every, err := os.ReadFile("testdata/every/every.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for step := range strings.SplitSeq(string(every), "\n  - ") {
		f.Add("vars: {size: 3}\ncontrollers: {operator: {command: [a], replicas: 2}}\nsteps:\n  - " + step)
	}
	dir := f.TempDir()
	at := source.Position{File: filepath.Join(dir, "a.yaml")}
	f.Fuzz(func(t *testing.T, text string) {
		// A path must not lead the fuzzer to the rest of this machine.
		if strings.Contains(text, "..") || leadingSlash.MatchString(text) {
			t.Skip()
		}
		scenarios, err := scenario.Parse([]byte(text), at, scenario.Options{})
		if _, placed := errors.AsType[*source.Error](err); err != nil && !placed {
			t.Fatalf("%v is a %[1]T", err)
		}
		for _, s := range scenarios {
			for _, step := range s.Steps {
				if action, err := step.Action.Resolve(scopeOf(s)); err == nil && action.String() == "" {
					t.Errorf("%s has no summary", step.Verb)
				}
			}
			encoded, err := s.Encode(dir)
			if err == nil {
				_, err = scenario.Parse(encoded, at, scenario.Options{})
			}
			if err != nil {
				t.Fatalf("%v, in\n%s", err, encoded)
			}
		}
	})
}

var leadingSlash = regexp.MustCompile(`(^|\W)/|\\[xuU]|!!binary`)
