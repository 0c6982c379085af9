package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runner"
)

const (
	baselineCount = 3
	// baselineQuiet is how long a baseline is quiet, besides `resync`, before its state counts as steady.
	baselineQuiet = time.Second
	// linger is how long one of the baselines goes on watching at each checkpoint, for a controller that sleeps in the middle of its work.
	linger = 5500 * time.Millisecond
	// stagger keeps the baselines from all doing something in the same second, and so agreeing on its time.
	stagger = 550 * time.Millisecond
	// hotLoopLimit is how long a baseline may spin before it fails.
	hotLoopLimit = 4 * time.Second
)

// baseline is one clean run.
type baseline struct {
	runner.Result
	// bounds are the entries at which the stages begin, and then the history's end.
	bounds    []int
	snapshots []*outcome.Snapshot
	periodic  map[outcome.Field]bool
	transient map[int]bool
	took      []time.Duration
	// late holds, by stage, a silence that the others may have taken for the steady state.
	late map[int]time.Duration
	// idle holds the revisions that changed nothing of substance, once the periodic fields are known.
	idle map[int64]bool
}

// runBaselines returns the clean runs, which end with the first that did not pass.
func (s *exploredScenario) runBaselines(ctx context.Context, e *explorer) []*baseline {
	baselines := make([]*baseline, baselineCount)
	var running sync.WaitGroup
	for i := range baselines {
		running.Go(func() {
			defer e.slots.take()()
			options := s.options
			options.Name = fmt.Sprintf("%s (baseline %d)", s.Name, i+1)
			baselines[i] = s.runBaseline(ctx, options, i)
		})
	}
	running.Wait()
	s.learnSecrets(baselines)
	failed := slices.IndexFunc(baselines, func(b *baseline) bool { return b.Verdict != verdict.Pass })
	switch {
	case ctx.Err() == nil && s.learnLulls(baselines):
		return s.runBaselines(ctx, e)
	case failed < 0:
		return baselines
	case ctx.Err() == nil && len(baselines[failed].snapshots) > 1 && s.stages[0].checkpoint > 0 && len(s.stages) > 1:
		// It may be the pause at a checkpoint that it cannot bear.
		s.stages = withoutRests(s.stages)
		return s.runBaselines(ctx, e)
	}
	return baselines[:failed+1]
}

// learnLulls reports whether a baseline has shown that the others did not wait long enough at a checkpoint. Each stage gets one correction.
func (s *exploredScenario) learnLulls(baselines []*baseline) (learnt bool) {
	for _, b := range baselines {
		for stage, silence := range b.late {
			if s.lulls[stage] == 0 {
				s.lulls[stage], learnt = silence.Round(100*time.Millisecond), true
			}
		}
	}
	return learnt
}

func (s *exploredScenario) runBaseline(ctx context.Context, options runner.RunOptions, number int) *baseline {
	b := &baseline{periodic: map[outcome.Field]bool{}, transient: map[int]bool{}, late: map[int]time.Duration{}}
	d := s.open(ctx, s.Scenario, options, b.periodic)
	opened := time.Now()
	if d.until(func(now time.Time) bool { return now.Sub(opened) >= time.Duration(number)*stagger }) {
		s.walk(d, b, number)
	}
	b.Result = d.finish()
	b.Replay, b.bounds = s.Replay, append(b.bounds, len(b.History))
	return b
}

func (s *exploredScenario) walk(d *driver, b *baseline, number int) {
	b.snapshots = append(b.snapshots, d.Snapshot())
	for index, stage := range s.stages {
		b.bounds = append(b.bounds, d.next)
		for _, step := range s.Scenario.Steps[stage.from:stage.to] {
			at := time.Now()
			if !d.do(step, nil) {
				return
			}
			b.took = append(b.took, time.Since(at))
		}
		if stage.checkpoint > 0 {
			quiet := s.steadyAfter(index)
			if (stage.checkpoint-1)%baselineCount == number {
				quiet = s.watchedFor(index)
			}
			if d.longestGap = 0; !s.awaitSteadyState(d, b, quiet) {
				return
			}
			if d.longestGap > s.steadyAfter(index)*3/4 && d.longestGap > s.resync+baselineQuiet/2 {
				b.late[index] = d.longestGap
			}
			b.snapshots = append(b.snapshots, d.Snapshot())
			for i := stage.from; i < stage.to; i++ {
				b.transient[i] = mayBeMissed(s.Scenario.Steps[i]) && !d.run.Holds(s.Scenario.Steps[i])
			}
		}
	}
}

// awaitSteadyState waits until nothing changes but for periodic fields, and notes those.
func (s *exploredScenario) awaitSteadyState(d *driver, b *baseline, quiet time.Duration) bool {
	began := time.Now()
	d.repeats = map[history.Key]map[string]int{}
	defer func() { d.repeats = nil }()
	steady := false
	d.until(func(now time.Time) bool {
		unchanged := now.Sub(d.lastProgress)
		steady = unchanged >= quiet && !d.inHotLoop(now)
		return steady || unchanged > quiet+hotLoopLimit || now.Sub(began) > quiet+max(s.patience, DefaultPatience)
	})
	// What comes right after the last change of substance follows from it, and is not periodic.
	for _, change := range d.idleSince(d.lastProgress.Add((baselineQuiet + s.resync) / 4)) {
		for _, edit := range change.edits {
			b.periodic[edit.Field] = true
		}
	}
	// The step is there for its failure, which names the writer and the fields.
	return steady || d.doAdded(s, added{Settle: quiet.String(), Step: outcome.Step{Within: quiet.String()}})
}

// learn takes what trials need from baselines that have all passed.
func (s *exploredScenario) learn(baselines []*baseline) {
	s.periodic, s.took = map[outcome.Field]bool{}, slices.Clone(baselines[0].took)
	var snapshots [][]*outcome.Snapshot
	for _, b := range baselines {
		snapshots = append(snapshots, b.snapshots)
		maps.Copy(s.periodic, b.periodic)
		for i, took := range b.took {
			s.took[i] = max(s.took[i], took)
		}
	}
	s.busy, s.pace = s.review(baselines[0])
	for _, b := range baselines[1:] {
		each, pace := s.review(b)
		for i, busy := range each {
			s.busy[i] = min(s.busy[i], busy)
		}
		s.pace = min(s.pace, pace)
	}
	for _, b := range baselines {
		if b.Logs == nil {
			continue
		}
		s.complaints.learn(b)
		if report := firstPanic(b.Logs, time.Time{}, recoveredPanic); report != nil && !s.panics {
			s.panics, baselines[0].Warnings = true, append(baselines[0].Warnings, verdict.Warning{Message: s.secrets.Hide(report.String()) + " without any fault, so no panic counts as a finding"})
		}
	}
	s.oracle, s.transient = outcome.Learn(snapshots, s.periodic), baselines[0].transient
	s.learnAlike(snapshots[0])
	disagreements := s.oracle.Disagreements()
	for i, step := range s.Scenario.Steps {
		if slices.ContainsFunc(baselines, func(b *baseline) bool { return b.transient[i] != s.transient[i] }) {
			disagreements = append(disagreements, fmt.Sprintf("in some of them %s (line %d) held only for a while", s.secrets.Hide(step.Action.Preview().String()), step.Position.Line))
		}
	}
	for _, text := range disagreements {
		baselines[0].Warnings = append(baselines[0].Warnings, verdict.Warning{Message: "the runs without a fault differ, which may be a race in the controller: " + text})
	}
}

// review goes through a baseline again, now that it is known which fields are periodic. It
// notes the idle changes, and returns how long each stage kept the cluster busy, and the longest silence in any.
func (s *exploredScenario) review(b *baseline) (busy []time.Duration, pace time.Duration) {
	a := newActivity(b.Namespace, s.masks, s.periodic)
	for stage := range s.stages {
		for _, entry := range b.History[a.next:b.bounds[stage+1]] {
			_ = a.observe(entry) // The run would not have passed with an entry that cannot be read.
		}
		busy = append(busy, a.lastProgress.Sub(b.History[b.bounds[stage]].At))
	}
	b.idle = map[int64]bool{}
	for _, change := range a.idle {
		b.idle[change.Change.Revision] = true
	}
	return busy, a.longestGap
}
