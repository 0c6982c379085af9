package scenario_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

const (
	sleeper = header + "steps: [{sleep: 1s}]\n"
	finding = "# Found by exploring a.yaml\n" + sleeper
)

// explored leaves in dir what an exploration does, with a report too large to be read as a scenario.
func explored(t *testing.T, dir string, findings ...string) {
	t.Helper()
	out, err := report.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range findings {
		if _, err := out.SaveFinding(name, []byte(finding)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(out.Write(report.Report{}), out.Close(), os.Truncate(filepath.Join(dir, "report.json"), yamlfile.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
}

func TestASearchOfAnOutputDirectoryPassesOverOnlyWhatSeatrialWrote(t *testing.T) {
	files := map[string]string{"sc/a.yaml": sleeper, "sc/b/b.yaml": sleeper, "sc/b/findings/moved-here.yaml": finding, "sc/b/runs/r.yaml": sleeper}
	var archive strings.Builder
	for name, text := range files {
		archive.WriteString("-- " + name + " --\n" + text)
	}
	inProject(t, archive.String())
	explored(t, "sc/b", "found", "edited")
	if err := os.WriteFile("sc/b/findings/edited.yaml", []byte(finding+"tags: [mine]\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	found := func(path string) []string { return names(load(t, scenario.Options{}, path)) }
	for range 2 {
		same(t, []string{"a", "b", "edited", "moved-here", "r"}, found("sc"))
		same(t, []string{"b", "edited", "moved-here", "r"}, found("sc/b"))
		same(t, []string{"edited", "found", "moved-here"}, found("sc/b/findings"))
		// A later command changes none of that.
		explored(t, "sc/b")
	}
}

func TestFindingsRunWhenTheyAreAskedFor(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+sleeper)
	explored(t, "out", "found")
	same(t, []string{"a"}, names(load(t, scenario.Options{}, ".")))
	same(t, []string{"found"}, names(load(t, scenario.Options{}, "out")))
	if err := os.Symlink("out/findings", "regressions"); err != nil {
		t.Fatal(err)
	}
	same(t, []string{"a", "found"}, names(load(t, scenario.Options{}, ".")))
}

func TestACopyWithoutHiddenFilesIsStillKnownByItsReport(t *testing.T) {
	inProject(t, "-- copy/findings/mine.yaml --\n"+sleeper+"-- other/findings/kept.yaml --\n"+finding+"-- other/report.json --\n{}\n-- other/junit.xml --\n")
	explored(t, "copy", "found")
	if err := os.Remove("copy/.seatrial"); err != nil {
		t.Fatal(err)
	}
	same(t, []string{"mine", "kept"}, names(load(t, scenario.Options{}, ".")))
}
