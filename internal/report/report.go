package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

// formatVersion is the version of report.json. Fields are added without changing it.
const formatVersion = 1

// Report is the outcome of one command. Its JSON form is report.json.
type Report struct {
	// Version is filled in when the report is written.
	Version int   `json:"version"`
	Seed    int64 `json:"seed"`
	// Shard is set if the command did only a part of the work.
	Shard *Shard `json:"shard,omitempty"`
	// Seconds is the time that the command took; for merged shards, the longest.
	Seconds float64 `json:"seconds,omitempty"`
	// Runs are the runs whose verdicts count. Of an exploration they are the
	// baselines; the runs of its plans appear only in its findings.
	Runs []verdict.Run `json:"runs"`
	// Skipped counts the runs that were planned and not finished.
	Skipped     int          `json:"skipped,omitempty"`
	Exploration *Exploration `json:"exploration,omitempty"`
	// Coverage is set under --cover.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Errors are what went wrong outside any run, such as a missing program or shard.
	Errors      []string `json:"errors,omitempty"`
	Interrupted bool     `json:"interrupted,omitempty"`
	// RenderErrors are those of Errors that came from `seatrial report`, and not from the
	// command that made the report. They are dropped when it is read to be merged or rendered.
	RenderErrors []string `json:"renderErrors,omitempty"`
	// OfSubdirectories is set if the report merges those below its own directory.
	OfSubdirectories bool `json:"ofSubdirectories,omitempty"`
}

// Shard is one of Count disjoint parts of the work. Index counts from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// String gives the shard as --shard takes it.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Exploration is what a search for faults did and found. A shard counts only its own plans.
type Exploration struct {
	Planned int `json:"planned"`
	Ran     int `json:"ran"`
	// Fired counts the plans that ran and whose fault took effect.
	Fired int `json:"fired"`
	// Left counts the plans that did not run, by their kind of fault.
	Left map[string]int `json:"left,omitempty"`
	// Findings failed again when they were run again.
	Findings []Finding `json:"findings"`
	// Unrepeated failed only once. They do not affect the exit status.
	Unrepeated []Finding `json:"unrepeated,omitempty"`
	// LeftOut is what the search saw and did not hold against the controller.
	LeftOut []Omission `json:"leftOut,omitempty"`
	// Done says, by a key for each plan that need not run again, whether it fired.
	Done map[string]bool `json:"done,omitempty"`
}

// Omission is what a search let pass for one reason.
type Omission struct {
	// Why completes "It was left out, since ...".
	Why  string   `json:"why"`
	What []string `json:"what"`
}

// Omit adds to LeftOut, which stays sorted and has nothing twice.
func (e *Exploration) Omit(why string, what ...string) {
	at, known := slices.BinarySearchFunc(e.LeftOut, why, func(o Omission, why string) int { return strings.Compare(o.Why, why) })
	if !known {
		e.LeftOut = slices.Insert(e.LeftOut, at, Omission{Why: why})
	}
	e.LeftOut[at].What = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.LeftOut[at].What, what))))
}

// Finding is a fault that broke a scenario. Whoever makes one redacts its texts,
// since they may draw on several runs.
type Finding struct {
	// File is the scenario that replays it, as [Directory.SaveFinding] returned it.
	File    string `json:"file"`
	Fault   string `json:"fault"`
	Summary string `json:"summary"`
	// Explanation says in two sentences what happened and what is wrong.
	Explanation string `json:"explanation,omitempty"`
	// Causes are the same for findings that one mistake would explain.
	Causes []string `json:"causes,omitempty"`
	// Scenario is the file that was explored, and Line that of the step which the fault hit.
	Scenario string `json:"scenario,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Explored is the name of the run, of which a file may have several.
	Explored string `json:"explored,omitempty"`
	// Story tells, a line at a time, the writes around the fault and how the end state differs.
	Story []string `json:"story,omitempty"`
	// Alike are the other faults that broke the scenario in the same way.
	Alike []string `json:"alike,omitempty"`
	// Run is the run that showed it, after [Directory.SaveRun].
	Run *verdict.Run `json:"run,omitempty"`
}

// The exit statuses of the commands that run scenarios.
const (
	ExitPassed       = 0
	ExitFailed       = 1
	ExitInvalid      = 2
	ExitInconclusive = 3
	ExitInterrupted  = 130
)

// ExitStatus sums the report up. A failure outranks an invalid scenario, which
// outranks any other error.
func (r Report) ExitStatus() int {
	count := r.tally()
	switch {
	case r.Interrupted:
		return ExitInterrupted
	case count.failed > 0 || len(r.findings()) > 0:
		return ExitFailed
	case count.invalid > 0:
		return ExitInvalid
	case count.errored > 0 || len(r.problems()) > 0:
		return ExitInconclusive
	}
	return ExitPassed
}

// The words under which the totals count runs.
const (
	passedWord       = "passed"
	failedWord       = "failed"
	invalidWord      = "invalid"
	inconclusiveWord = "inconclusive"
)

func countedAs(run verdict.Run) string {
	switch {
	case run.Failure != nil && run.Failure.Invalid:
		return invalidWord
	case run.Verdict == verdict.Pass:
		return passedWord
	case run.Verdict == verdict.Fail:
		return failedWord
	}
	return inconclusiveWord
}

type tally struct{ passed, failed, invalid, errored, warnings int }

func (r Report) tally() tally {
	var count tally
	for _, run := range r.Runs {
		count.warnings += len(run.Warnings)
		switch countedAs(run) {
		case invalidWord:
			count.invalid++
		case passedWord:
			count.passed++
		case failedWord:
			count.failed++
		default:
			count.errored++
		}
	}
	return count
}

// withError returns a copy that has one more problem.
func (r Report) withError(problem string) Report {
	r.Errors = append(slices.Clone(r.problems()), problem)
	return r
}

func (r Report) findings() []Finding {
	if r.Exploration == nil {
		return nil
	}
	return r.Exploration.Findings
}

// problems are the report's errors, or else the reason that a report in which
// nothing went wrong proves nothing. One shard may well have had nothing to do.
func (r Report) problems() []string {
	explored := r.Exploration
	switch {
	case len(r.Errors) > 0 || r.Interrupted || r.Shard != nil || r.tally().passed < len(r.Runs) || len(r.findings()) > 0:
		return r.Errors
	case explored == nil && len(r.Runs) == 0:
		return []string{"no scenario ran"}
	case explored != nil && explored.Planned == 0:
		return []string{"no fault could be planned: no controller made a request that these faults apply to"}
	case explored != nil && explored.Fired == 0:
		return []string{"no planned fault fired, so nothing was put to the test"}
	}
	return nil
}

// clone returns a copy whose runs and findings can be changed, and in which the
// lists that report.json always has are not null.
func (r Report) clone() Report {
	r.Runs = append([]verdict.Run{}, r.Runs...)
	if r.Exploration == nil {
		return r
	}
	explored := *r.Exploration
	explored.Findings = append([]Finding{}, explored.Findings...)
	explored.Unrepeated = slices.Clone(explored.Unrepeated)
	r.Exploration = &explored
	for _, finding := range r.everyFinding() {
		if finding.Run != nil {
			finding.Run = new(*finding.Run)
		}
	}
	return r
}

// everyFinding points at the findings, repeated or not.
func (r Report) everyFinding() []*Finding {
	if r.Exploration == nil {
		return nil
	}
	var all []*Finding
	for _, findings := range [][]Finding{r.Exploration.Findings, r.Exploration.Unrepeated} {
		for i := range findings {
			all = append(all, &findings[i])
		}
	}
	return all
}

// everyRun points at the runs, those of the findings first.
func (r Report) everyRun() []*verdict.Run {
	var all []*verdict.Run
	for _, finding := range r.everyFinding() {
		if finding.Run != nil {
			all = append(all, finding.Run)
		}
	}
	for i := range r.Runs {
		all = append(all, &r.Runs[i])
	}
	return all
}
