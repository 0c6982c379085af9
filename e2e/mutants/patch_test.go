package mutants_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// A mutant is one patch file.
type mutant struct {
	// name is the package and the defect: "apps/no-queue".
	name, patch string
	scenario    string
	set         map[string]string
	checks      []string
	// files are those that it changes, relative to the repository.
	files []string
}

func readMutants(t *testing.T) (all []mutant) {
	paths, err := filepath.Glob("testdata/*/*.patch")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		m := mutant{name: strings.TrimSuffix(strings.TrimPrefix(path, "testdata/"), ".patch"), patch: string(text), set: map[string]string{}}
		for line := range strings.SplitSeq(m.patch, "\n") {
			switch key, value, _ := strings.Cut(line, " "); key {
			case "Scenario:":
				m.scenario = filepath.Join(cli.Root(), value)
			case "Set:":
				name, value, _ := strings.Cut(value, "=")
				m.set[name] = value
			case "Check:":
				m.checks = strings.Split(value, ", ")
			case "+++":
				m.files = append(m.files, strings.TrimPrefix(value, "b/"))
			}
		}
		if m.scenario == "" || len(m.checks) == 0 || len(m.files) == 0 {
			t.Fatalf("%s needs a Scenario, a Check and a diff", path)
		}
		all = append(all, m)
	}
	return all
}

// overlay patches copies of the files, and returns the argument for `go build -overlay` that puts them in place.
func (m mutant) overlay(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, file := range m.files {
		original, patched := filepath.Join(cli.Root(), file), filepath.Join(dir, file)
		text, err := os.ReadFile(original)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(patched), 0o755), os.WriteFile(patched, text, 0o644)); err != nil {
			t.Fatal(err)
		}
		overlay.Replace[original] = patched
	}

	apply := exec.CommandContext(t.Context(), "git", "apply", "-")
	apply.Dir, apply.Stdin = dir, strings.NewReader(m.patch)
	// Inside a repository, git would take the paths from its top.
	apply.Env = append(os.Environ(), "GIT_DIR="+os.DevNull)
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("e2e/mutants/testdata/%s.patch no longer applies: %v\n%s", m.name, err, output)
	}

	path := filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(overlay)
	if err := errors.Join(err, os.WriteFile(path, text, 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}
