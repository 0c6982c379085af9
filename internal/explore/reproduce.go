package explore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const (
	// replays is how often a finding is run again.
	replays = 3
	// moreControls is how many further runs without the fault must pass if chance could explain the failures.
	moreControls = 6
)

// reproduction is what came of running a symptom's scenario again.
type reproduction struct {
	plan    *plan
	symptom *symptom
	name    string
	file    findingFile
	// failed counts the replays that failed, of ran. Run is one of them, if there are any.
	failed, ran int
	run         runner.Result
	// controlFailed is set if it goes wrong without the fault too.
	controlFailed bool
}

// reproduce writes a symptom as a scenario, and runs that from its text, with the fault and without.
func (e *explorer) reproduce(ctx context.Context, p *plan, found *symptom, omit map[int]bool) (*reproduction, error) {
	d, err := p.draft(found, omit)
	if err != nil {
		return nil, err
	}
	v := &reproduction{plan: p, symptom: found, name: d.faulty.Name, ran: replays}
	mayBeRandom := len(found.differences) > 0 && found.differences[0].InField()
	if e.replayOnce && !mayBeRandom {
		v.ran = 1
	}
	if v.file, err = d.encode(e.Out, found, p.scenario.Seed); err != nil {
		return nil, err
	}
	replay, err := reread(e.Out, v.file)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A control that was cut short says nothing either way, so it confirms no finding.
	var controlFailed, cutShort atomic.Bool
	noteControl := func(failed bool) {
		if ctx.Err() != nil {
			cutShort.Store(true)
		} else if failed {
			controlFailed.Store(true)
			cancel()
		}
	}
	results := make([]runner.Result, v.ran)
	control := func(clean *scenario.Scenario) {
		result := e.Pool.Run(ctx, clean, p.scenario.options)
		// Only the steps that were added have no line.
		switch added := result.Verdict == verdict.Fail && result.Failure.Line == 0; {
		case added && strings.HasPrefix(result.Failure.Message, "settle "):
			// That says nothing of the differences.
			p.scenario.restless.Store(true)
		case added && mayBeRandom && !found.judged:
			p.scenario.oracle.NoteWithoutFault(found.differences)
		}
		noteControl(result.Verdict != verdict.Pass)
	}
	runs := []func(){func() { control(d.clean) }}
	if len(found.differences) > 0 && isCheckpoint(d.ops[found.at]) && !p.failsAtCreationToo() {
		runs = append(runs, func() { noteControl(p.differsWithTime(ctx, d.ops, found)) })
		if !found.differences[0].Irreversible {
			runs = append(runs, func() { noteControl(p.comesWithTime(ctx, d.ops, found)) })
		}
	}
	for i := range results {
		options := p.scenario.options
		if options.Name = v.name; i == 0 {
			options.OnFailure = e.Pause(ctx, p.scenario.Job)
		}
		runs = append(runs, func() { results[i] = e.Pool.Run(ctx, replay, options) })
	}
	e.runAll(runs)
	v.run = results[0]
	for _, result := range results {
		if result.Verdict == verdict.Fail && !p.scenario.wasOnlySlow(result) {
			v.failed, v.run = v.failed+1, result
		}
	}
	if v.repeats() && (mayBeRandom || v.failed < v.ran) {
		e.runAll(slices.Repeat([]func(){func() { control(d.brief) }}, moreControls))
	}
	if v.controlFailed = controlFailed.Load(); v.controlFailed || cutShort.Load() {
		v.failed = 0
	}
	return v, nil
}

// wasOnlySlow is true of a run that a short patience cut off while it was still making progress, as on a busy machine.
func (s *exploredScenario) wasOnlySlow(result runner.Result) bool {
	if s.patience >= DefaultPatience || !strings.Contains(result.Failure.Message, "not met within") {
		return false
	}
	a, upTo := newActivity(result.Namespace, s.masks, s.periodic), result.History[:min(result.Failure.Seq+1, len(result.History))]
	for _, entry := range upTo {
		if entry.Step == nil {
			_ = a.observe(entry) // The run would have ended at an entry that cannot be read.
		}
	}
	return upTo[len(upTo)-1].At.Sub(a.lastProgress) < min(stuckAfter, s.patience)/2
}

// repeats reports whether most of the replays failed.
func (v *reproduction) repeats() bool { return v.failed > v.ran/2 }

// runAll makes runs side by side, where runs may overlap.
func (e *explorer) runAll(runs []func()) {
	var running sync.WaitGroup
	turns := make(slots, len(runs))
	if e.serial {
		turns = make(slots, 1)
	}
	for _, run := range runs {
		// Each run ends soon by itself if the search does.
		release, _ := e.room.admit(context.Background(), turns)
		running.Go(func() {
			defer release()
			run()
		})
	}
	running.Wait()
}

// differsWithTime runs the script without its fault, and stays at the symptom's checkpoint as
// long as the trial did. What differs then is the work of time.
func (p *plan) differsWithTime(ctx context.Context, ops script, found *symptom) bool {
	const longest = 5 * stuckAfter
	control := &trial{ops: ops[:found.at+1].control(), lingers: min(found.lasted, longest+p.scenario.resync)}
	end := control.perform(ctx, p)
	return end.ignored || end.symptom != nil
}

// comesWithTime stays there for as long as a replay waits, and reports whether a timer of the controller's brings about all of the
// symptom's differences. The fault has then only made it look sooner. What else a timer does is no reason to doubt the symptom.
func (p *plan) comesWithTime(ctx context.Context, ops script, found *symptom) bool {
	s := p.scenario
	control := &trial{ops: ops[:found.at+1].control(), lingers: s.patience + s.resync + min(stuckAfter, s.patience)}
	var timed []outcome.Difference
	checkpoint := control.ops[len(control.ops)-1]
	control.ops[len(control.ops)-1].judge = func(t *trial) []outcome.Difference {
		timed = t.compare(checkpoint)
		return nil
	}
	control.perform(ctx, p)
	if slices.ContainsFunc(found.differences, func(d outcome.Difference) bool { return !slices.ContainsFunc(timed, d.IsLike) && !s.oracle.IsChance(d) }) {
		return false
	}
	if slices.ContainsFunc(timed, found.differences[0].IsLike) {
		s.oracle.NoteWithoutFault(found.differences)
		s.leaveOut(string(outcome.Timed), found.differences[0].Cause)
	}
	return true
}

// reread gives the scenario that a file among the findings would.
func reread(out *report.Directory, file findingFile) (*scenario.Scenario, error) {
	dir, err := filepath.EvalSymlinks(out.Path())
	if err != nil {
		return nil, err
	}
	at := source.Position{File: filepath.Join(dir, filepath.Base(out.FindingsDir()), "finding.yaml")}
	scenarios, err := scenario.Parse(file.text, at, scenario.Options{Set: file.set})
	if err != nil {
		return nil, fmt.Errorf("read a finding back: %w", err)
	}
	return scenarios[0], nil
}

// publish saves a finding's file and its run.
func (e *explorer) publish(v *reproduction) (*report.Finding, error) {
	finding := e.newFinding(v.plan, v.symptom)
	if v.failed < v.ran {
		finding.Story = append(slices.Clone(finding.Story), fmt.Sprintf("it is a race: %d of %d replays failed", v.failed, v.ran))
	}
	if advice := v.file.advice(); advice != "" {
		finding.Story = append(slices.Clone(finding.Story), advice)
	}
	var err error
	finding.File, finding.Run, err = save(e.Out, v.plan.scenario.Job, v.name, v.file.text, v.run)
	return &finding, err
}

// save writes a scenario among the findings, and the run of it that failed among the runs.
func save(out *report.Directory, job batch.Job, name string, text []byte, result runner.Result) (string, *verdict.Run, error) {
	file, err := out.SaveFinding(name, text)
	if err != nil {
		return "", nil, err
	}
	if failure := *result.Failure; failure.File == result.File {
		failure.File, result.Failure = file, &failure
	}
	result.File, result.Warnings = file, nil
	err = job.Save(out, &result)
	return file, new(result.Run), err
}

func (e *explorer) newFinding(p *plan, found *symptom) report.Finding {
	return report.Finding{
		Scenario: p.scenario.Scenario.File, Explored: p.scenario.Name, Line: p.scenario.opening(p.stage).Position.Line,
		Fault: e.title(p), Summary: found.summary, Explanation: found.explanation, Causes: found.causes, Story: found.story,
	}
}
