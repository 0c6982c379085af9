package scenario_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Each archive is a project. Its first line holds the arguments, paths and
// NAME=VALUE settings, --lint or --suites, and its last file the errors.
func TestMistakesGiveTheirGoldenMessages(t *testing.T) {
	archives, err := filepath.Glob(absolute(t, "testdata/errors/*.txtar"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, path := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			inProject(t, string(txtar.Format(archive)))
			options := scenario.Options{Set: map[string]string{}}
			var paths []string
			for _, argument := range strings.Fields(string(archive.Comment)) {
				if name, value, ok := strings.Cut(argument, "="); ok {
					options.Set[name] = value
				} else if argument == "--lint" {
					options.Lint = true
				} else if argument == "--suites" {
					options.Suites = &scenario.Suites{Setup: "setup.yaml", Note: func(string) {}}
				} else {
					paths = append(paths, argument)
				}
			}
			scenarios, err := scenario.Load(paths, options)
			if err == nil || scenarios != nil {
				t.Fatalf("got %d scenarios and the error %v", len(scenarios), err)
			}
			for _, one := range err.(interface{ Unwrap() []error }).Unwrap() {
				if _, ok := errors.AsType[*source.Error](one); !ok {
					t.Errorf("%v is a %[1]T", one)
				}
			}
			golden := &archive.Files[len(archive.Files)-1]
			got := strings.ReplaceAll(err.Error(), absolute(t, "."), "$PWD") + "\n"
			if *update {
				golden.Data = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			same(t, strings.Split(string(golden.Data), "\n"), strings.Split(got, "\n"))
		})
	}
}
