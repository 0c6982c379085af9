package report

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const version1 = "testdata/version1"

func stored(t *testing.T, dir string) Report {
	t.Helper()
	r, err := read(dir)
	check(t, err)
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contents(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	same(t, contents(t, path), got)
}

func passed(name string) verdict.Run {
	return verdict.Run{Name: name, File: name + ".yaml", Verdict: verdict.Pass}
}

func failed(name, message string) verdict.Run {
	return verdict.Run{Name: name, File: name + ".yaml", Verdict: verdict.Fail, Failure: &verdict.Failure{Line: 3, Message: message}}
}

func TestVersion1LosesNoFieldWhenItIsReadAndWrittenAgain(t *testing.T) {
	written, err := json.Marshal(stored(t, version1))
	check(t, err)
	var want, got any
	check(t, json.Unmarshal([]byte(contents(t, version1, jsonFile)), &want))
	check(t, json.Unmarshal(written, &got))
	same(t, want, got)
}

// CI systems read one or the other, so the two must never disagree.
func TestExitStatusAndJUnitAgree(t *testing.T) {
	pass, fail := passed("a"), failed("b", "no")
	errored := verdict.Run{Name: "c", Verdict: verdict.Error}
	invalid := verdict.Run{Name: "d", Verdict: verdict.Error, Failure: &verdict.Failure{Invalid: true}}
	runs := func(runs ...verdict.Run) []verdict.Run { return runs }
	for name, c := range map[string]struct {
		report Report
		status int
	}{
		"all passed":                  {Report{Runs: runs(pass)}, 0},
		"a failure outranks an error": {Report{Runs: runs(errored, invalid, fail)}, 1},
		"invalid outranks an error":   {Report{Runs: runs(errored, invalid)}, 2},
		"an error":                    {Report{Runs: runs(pass, errored)}, 3},
		"a verdict of a later day":    {Report{Runs: runs(verdict.Run{Verdict: "skipped"})}, 3},
		"nothing ran":                 {Report{}, 3},
		"a shard with nothing to do":  {Report{Shard: &Shard{Index: 3, Count: 4}}, 0},
		"an error outside the runs":   {Report{Runs: runs(pass), Errors: []string{"no kubectl"}}, 3},
		"interrupted":                 {Report{Runs: runs(pass), Interrupted: true}, 130},
		"a finding":                   {Report{Runs: runs(pass), Exploration: &Exploration{Planned: 1, Ran: 1, Fired: 1, Findings: []Finding{{}}}}, 1},
		"only what did not repeat":    {Report{Runs: runs(pass), Exploration: &Exploration{Planned: 1, Ran: 1, Fired: 1, Unrepeated: []Finding{{}}}}, 0},
		"no fault fired":              {Report{Runs: runs(pass), Exploration: &Exploration{Planned: 1, Ran: 1}}, 3},
		"no fault was planned":        {Report{Runs: runs(pass), Exploration: &Exploration{}}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, c.status, c.report.ExitStatus())
			suites := junitOf(t, c.report)
			same(t, c.status == 0, suites.Failures+suites.Errors == 0)
		})
	}
}
