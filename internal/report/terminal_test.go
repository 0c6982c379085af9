package report

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// show returns what a terminal of that many columns receives; with none, a pipe.
// The clock is synctest's, so sleeping takes no time.
func show(t *testing.T, columns int, options TerminalOptions, act func(*Terminal)) string {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		terminal := NewTerminal(&out, options)
		if columns > 0 {
			terminal.Close()
			terminal = newTerminal(&out, options, func() int { return columns })
		}
		defer terminal.Close()
		act(terminal)
	})
	return out.String()
}

func play(r Report) func(*Terminal) {
	return func(terminal *Terminal) {
		terminal.Planned(len(r.Runs))
		for _, run := range r.Runs {
			terminal.Began(run.Name)
			terminal.Step(run.Name, history.Step{Phase: history.Began, Summary: "expect pod/db-1", Position: source.Position{Line: 11}})
			terminal.Finished(run)
		}
		terminal.Summary(r)
	}
}

func TestPlainOutputSaysWhereWhatAndWhereNext(t *testing.T) {
	r := stored(t, version1)
	golden(t, "explored", show(t, 0, TerminalOptions{Out: "seatrial-out"}, play(r)))
	r.Exploration = nil
	golden(t, "verbose", show(t, 0, TerminalOptions{Verbose: true}, play(r)))
}

func TestColourIsOnlyForATerminalWithoutNoColor(t *testing.T) {
	for _, c := range []struct {
		columns  int
		noColor  string
		coloured bool
	}{{80, "", true}, {80, "1", false}, {0, "", false}} {
		t.Setenv("NO_COLOR", c.noColor)
		out := show(t, c.columns, TerminalOptions{}, play(stored(t, version1)))
		if colourSequence.MatchString(out) != c.coloured {
			t.Errorf("%+v: got %q", c, out)
		}
	}
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	got := RunText(failed("a", "\x1b[31mred\x1b[0m \x1b]0;title\a\r\nnext"), "")
	same(t, "FAIL  a (0.00s)\n  a.yaml:3: red \\x1b]0;title\\x07\n    next\n", got)
}

func TestLongWorkInAPipeGetsALineWithAnEstimate(t *testing.T) {
	out := show(t, 0, TerminalOptions{}, func(terminal *Terminal) {
		terminal.Planned(3)
		terminal.Finished(passed("a"))
		terminal.Began("b")
		terminal.Step("b", history.Step{Phase: history.Began, Summary: "settle 1s"})
		time.Sleep(heartbeatEvery + time.Second)
	})
	same(t, "PASS  a (0.00s)\n...   1/3 done, about 30s left | b (15s): settle 1s\n", out)
}

func TestAnExplorationsEstimateRespectsItsBudget(t *testing.T) {
	out := show(t, 0, TerminalOptions{}, func(terminal *Terminal) {
		progress := ExplorationProgress{Planned: 100, Deadline: time.Now().Add(time.Minute)}
		terminal.Exploring(progress)
		progress.Ran, progress.Fired, progress.Findings = 5, 4, 1
		terminal.Exploring(progress)
		terminal.Found(Finding{Fault: "lag pods", Summary: "pod/a is lost"})
		time.Sleep(heartbeatEvery + time.Second)
	})
	same(t, "exploring 100 plans\nFOUND lag pods: pod/a is lost\n...   5/100 plans, 4 fired, 1 finding, about 45s left\n", out)
}

func TestTheStatusLineFitsStaysBelowOtherOutputAndIsErased(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	out := show(t, 17, TerminalOptions{}, func(terminal *Terminal) {
		terminal.Planned(1)
		terminal.Began("名前が長い")
		fmt.Fprint(terminal, "installing\nhalf")
	})
	same(t, []string{"0/1 done", "0/1 done | 名前", "installing\n0/1 done | 名前", "half\n"}, strings.Split(out, eraseLine))
}

func TestOtherWorkBorrowsTheStatusLineOnlyOnATerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	download := func(terminal *Terminal) {
		terminal.SetStatus("10%")
		terminal.Planned(1)
		fmt.Fprintln(terminal, "a line")
		terminal.SetStatus("")
		terminal.SetStatus("20%")
	}
	same(t, []string{"10%", "10%", "a line\n10%", "0/1 done", "20%", ""}, strings.Split(show(t, 80, TerminalOptions{}, download), eraseLine))
	same(t, "a line\n", show(t, 0, TerminalOptions{}, download))
}

func TestTotalsCountEveryOutcome(t *testing.T) {
	r := Report{Shard: &Shard{Index: 1, Count: 2}, Interrupted: true, Skipped: 4, Runs: []verdict.Run{
		passed("a"), failed("b", ""), {Verdict: verdict.Error}, {Failure: &verdict.Failure{Invalid: true}},
	}}
	same(t, "shard 1/2: interrupted: 1 passed, 1 failed, 1 invalid, 1 inconclusive, 4 not run", r.totals())
}

func TestTheListSaysUnderWhichWordTheTotalsCountEachError(t *testing.T) {
	r := Report{Errors: []string{"no kubectl"}, Runs: []verdict.Run{
		{Name: "a", Verdict: verdict.Error}, {Name: "b", Verdict: verdict.Error, Failure: &verdict.Failure{Invalid: true}},
	}}
	same(t, `
ERROR a (inconclusive, 0.00s)
ERROR b (invalid, 0.00s)
ERROR no kubectl
0 passed, 1 invalid, 1 inconclusive, 1 error outside the runs
`, show(t, 0, TerminalOptions{}, func(terminal *Terminal) { terminal.Summary(r) }))
}

func TestWritesThatWereNotLookedForAreNotSaidToBeSafe(t *testing.T) {
	same(t, "traffic to service/db: 1 write acknowledged, not checked for loss, longest outage 0.00s",
		trafficLine(verdict.Traffic{Service: "service/db", Acknowledged: 1, Unchecked: true}))
}
