package runner

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/step"
)

// Do runs one step. Once a step has failed, or anything else has ended the run,
// it returns that error. Steps run one at a time.
func (r *Run) Do(written scenario.Step) error {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if r.ctx.Err() == nil {
		if err := r.do(written); err != nil {
			r.abort(err)
		}
	}
	return context.Cause(r.ctx)
}

func (r *Run) do(written scenario.Step) error {
	r.current.Store(&written.Position)
	s, err := r.env.Begin(r.ctx, written)
	if err != nil {
		return step.Locate(err, written.Position, written.Verb)
	}
	record := history.Step{Index: r.steps, Phase: history.Began, Verb: s.Like(), Summary: s.String(), Position: s.Position}
	r.steps++
	r.recordStep(record)
	if err = r.env.Run(r.ctx, s); err != nil {
		err = step.Locate(err, s.Position, record.Summary)
		if s.Traits().Effect == scenario.Drives {
			// A Secret that the command made must be in the history, for its value to be redacted.
			_, _ = r.env.Objects.CatchUp(r.ctx)
		}
	}
	record.Phase, record.Failed, record.Wrote = history.Ended, err != nil, s.Wrote
	r.recordStep(record)
	return err
}

func (r *Run) recordStep(record history.Step) {
	r.history.Append(history.Entry{Step: &record})
	if r.options.OnStep != nil {
		r.options.OnStep(record)
	}
}

// Holds reports whether a step is a condition that holds now. It neither waits nor decides the run.
func (r *Run) Holds(written scenario.Step) bool {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if r.env == nil {
		return false
	}
	s, err := r.env.Begin(r.ctx, written)
	return err == nil && r.env.Holds(r.ctx, s)
}

// stepOwner is as much of a run as its steps see.
type stepOwner struct{ run *Run }

func (o stepOwner) Context() context.Context                { return o.run.ctx }
func (o stepOwner) Go(work func())                          { o.run.background.Go(work) }
func (o stepOwner) Abort(cause error)                       { o.run.abort(cause) }
func (o stepOwner) Warn(at source.Position, message string) { o.run.warn(at, message) }
