package batch

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Batch is what the runs of one command have in common.
type Batch struct {
	Pool  *runner.Pool
	MySQL *runner.MySQL
	Funcs map[string]launcher.Func
	// Out and Terminal are told of every run.
	Out      *report.Directory
	Terminal *report.Terminal
	// Jobs is how many runs are under way at once; zero for as many as suit them.
	Jobs int
	// FailFast starts no run once one has not passed.
	FailFast bool
	// OnFailure, if set, gets a run that did not pass before it is torn down, one at a time.
	OnFailure func(*runner.Run, verdict.Run)

	failing sync.Mutex
}

// Run makes the runs and reports them in the order of the jobs. If ctx ends, those
// that it cuts short count as skipped.
func (b *Batch) Run(ctx context.Context, jobs []Job) report.Report {
	b.Terminal.Planned(len(jobs))
	runs, errs := make([]*verdict.Run, len(jobs)), make([]error, len(jobs))
	var failed atomic.Bool
	scenarios := make([]*scenario.Scenario, len(jobs))
	for i, job := range jobs {
		scenarios[i] = job.Scenario
	}
	b.Each(ctx, scenarios, func() bool { return b.FailFast && failed.Load() }, func(i int) {
		if runs[i], errs[i] = b.runOne(ctx, jobs[i]); runs[i] != nil && runs[i].Verdict != verdict.Pass {
			failed.Store(true)
		}
	})

	var result report.Report
	for i, run := range runs {
		if run == nil {
			result.Skipped++
			continue
		}
		result.Runs = append(result.Runs, *run)
		if errs[i] != nil && !slices.Contains(result.Errors, errs[i].Error()) {
			result.Errors = append(result.Errors, errs[i].Error())
		}
	}
	result.Interrupted = ctx.Err() != nil && result.Skipped > 0
	return result
}

// Pause gives a run's OnFailure, which hands it to the batch's when its turn comes. It is nil if the batch has none.
func (b *Batch) Pause(ctx context.Context, job Job) func(*runner.Run, verdict.Run) {
	if b.OnFailure == nil {
		return nil
	}
	return func(failed *runner.Run, outcome verdict.Run) {
		b.failing.Lock()
		defer b.failing.Unlock()
		if ctx.Err() == nil {
			b.OnFailure(failed, job.Redact(outcome, job.Redactor(failed.History())))
		}
	}
}

// runOne returns no run if it was interrupted, and an error if it could not be saved.
func (b *Batch) runOne(ctx context.Context, job Job) (*verdict.Run, error) {
	name, shown := job.LiveName(), live{job: job}
	b.Terminal.Began(name)
	var run *runner.Run
	options := runner.RunOptions{
		Name: job.Name, Seed: job.Seed, MySQL: b.MySQL, Funcs: b.Funcs, OnFailure: b.Pause(ctx, job),
		OnStep: func(step history.Step) {
			step.Summary = shown.summary(run.History(), step)
			b.Terminal.Step(name, step)
		},
	}
	run = b.Pool.Open(ctx, job.Scenario, options)
	run.DoSteps()
	result := run.Finish()
	if result.Interrupted {
		return nil, nil
	}
	result.Replay = job.Replay
	err := job.Save(b.Out, &result)
	b.Terminal.Renamed(name, result.Name)
	b.Terminal.Finished(result.Run)
	return &result.Run, err
}
