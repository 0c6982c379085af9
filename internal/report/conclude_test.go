package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

func allPassed() Report { return Report{Runs: []verdict.Run{passed("a")}} }

// wantNoneGreen reads the reports as others' programs do. Each that is there must name the cause.
func wantNoneGreen(t *testing.T, dir, cause string) {
	t.Helper()
	for _, name := range everyReport {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		check(t, err)
		red := strings.Contains(string(content), cause)
		switch name {
		case jsonFile:
			var r Report
			check(t, json.Unmarshal(content, &r))
			red = red && r.ExitStatus() != ExitPassed
		case junitFile:
			var suites junitSuites
			check(t, xml.Unmarshal(content, &suites))
			red = red && suites.Errors > 0
		}
		if !red {
			t.Errorf("%s is green, or does not say %q:\n%.1000s", name, cause, content)
		}
	}
}

// onPrint is an output that calls a function for each write.
type onPrint func()

func (f onPrint) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// conclude ends a command in a directory that holds the green reports of an earlier one.
func conclude(t *testing.T, dir string, r Report, printed io.Writer, meanwhile func(*Directory)) Report {
	t.Helper()
	command(t, dir, allPassed())
	d, err := Open(dir)
	check(t, err)
	defer d.Close()
	terminal := NewTerminal(printed, TerminalOptions{})
	defer terminal.Close()
	if meanwhile != nil {
		meanwhile(d)
	}
	return d.Conclude(r, terminal)
}

func TestNoReportIsGreenUntilTheCommandHasPrintedAll(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	dir, looks := t.TempDir(), 0
	look := func() {
		looks++
		wantNoneGreen(t, dir, unfinished)
	}
	same(t, ExitPassed, conclude(t, dir, allPassed(), onPrint(look), func(*Directory) { look() }).ExitStatus())
	same(t, 2, looks)
	same(t, ExitPassed, stored(t, dir).ExitStatus())
	same(t, []string{"index.html", "junit.xml", "report.json"}, files(t, dir))
}

func TestAFailureIsInTheReportsBeforeItsSummaryIsPrinted(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	dir, status := t.TempDir(), 0
	conclude(t, dir, Report{Runs: []verdict.Run{failed("a", "no")}}, onPrint(func() { status = stored(t, dir).ExitStatus() }), nil)
	same(t, ExitFailed, status)
}

func TestWhatGoesWrongAtTheEndLeavesNoGreenReport(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	unencodable := allPassed()
	unencodable.Seconds = math.NaN()
	for name, c := range map[string]struct {
		end   func(t *testing.T, dir string) Report
		cause string
		left  []string
	}{
		"the step summary cannot be written": {func(t *testing.T, dir string) Report {
			t.Setenv("GITHUB_ACTIONS", "true")
			t.Setenv("GITHUB_STEP_SUMMARY", t.TempDir())
			return conclude(t, dir, allPassed(), io.Discard, nil)
		}, "write the step summary", everyReport},
		"nothing can be written": {func(t *testing.T, dir string) Report {
			return conclude(t, dir, allPassed(), io.Discard, func(d *Directory) { check(t, d.ledger.file.Close()) })
		}, unfinished, []string{jsonFile}},
		"only one report cannot be written": {func(t *testing.T, dir string) Report {
			return conclude(t, dir, unencodable, io.Discard, func(*Directory) { check(t, os.Remove(filepath.Join(dir, jsonFile))) })
		}, "write report.json", []string{pageFile, junitFile}},
		"the last report cannot be put in place": {func(t *testing.T, dir string) Report {
			return conclude(t, dir, allPassed(), onPrint(func() {
				drafts, err := filepath.Glob(filepath.Join(dir, "."+jsonFile+".*"))
				check(t, err)
				for _, draft := range drafts {
					check(t, os.Remove(draft))
				}
			}), nil)
		}, "write report.json", everyReport},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			same(t, ExitInconclusive, c.end(t, dir).ExitStatus())
			wantNoneGreen(t, dir, c.cause)
			same(t, slices.Sorted(slices.Values(c.left)), files(t, dir))
		})
	}
}

func TestAnAnnulledReportIsRedAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	command(t, dir, allPassed())
	before := contents(t, dir, jsonFile)
	for _, cause := range []string{"one mistake", "another"} {
		check(t, Annul(dir, errors.New(cause)))
		wantNoneGreen(t, dir, cause)
	}
	same(t, ExitPassed, merge(t, dir, dir).ExitStatus())
	same(t, before, contents(t, dir, jsonFile))
	same(t, []string{"index.html", "junit.xml", "report.json", "runs/a/history.jsonl"}, files(t, dir))
}

func TestAnnullingKeepsAReportThatItCannotReadAndWritesNothingElsewhere(t *testing.T) {
	damaged, unrelated := t.TempDir(), t.TempDir()
	command(t, damaged, allPassed())
	check(t, os.WriteFile(filepath.Join(damaged, jsonFile), []byte(`{"version": 2, "seed": 1}`), 0o644))
	check(t, errors.Join(Annul(damaged, io.EOF), Annul(unrelated, io.EOF), Annul(filepath.Join(unrelated, "absent"), io.EOF)))
	same(t, []string{"report.json", "runs/a/history.jsonl"}, files(t, damaged))
	entries, err := os.ReadDir(unrelated)
	check(t, err)
	same(t, 0, len(entries))
}
