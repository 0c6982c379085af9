package step

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Step is a scenario's step while it runs.
type Step struct {
	scenario.Step
	action scenario.Action
	// revision is etcd's when the step began.
	revision int64
	// scheduled says that it is a pick of `chaos`, which it must not hold up.
	scheduled bool
	// faults are those that it has begun, guarded by Ledger.mu.
	faults []*fault
	// Wrote grows as its writes are accepted.
	Wrote history.Writes
}

// String sums the step up, with its ${{ }} expanded.
func (s *Step) String() string { return s.action.String() }

// Traits are those of the step with its ${{ }} expanded.
func (s *Step) Traits() scenario.Traits { return s.action.Traits() }

// Begin resolves a step against the objects as they are now.
func (e *Env) Begin(ctx context.Context, written scenario.Step) (*Step, error) {
	if started := e.Parties.controllers(); started != nil {
		e.Objects.resync = started.Resync()
	}
	revision, err := e.Objects.CatchUp(ctx)
	if err != nil {
		return nil, err
	}
	action, err := written.Action.Resolve(e.Objects.scope())
	return &Step{Step: written, action: action, revision: revision}, err
}

// Run does a step that has begun.
func (e *Env) Run(ctx context.Context, s *Step) error {
	err := e.dispatch(ctx, s)
	e.afterFault = s.Traits().IsFault()
	switch {
	case !e.afterFault || s.Traits().AlsoChecks:
	case err == nil:
		e.Faults.mustFire(s)
	case foundNothingToHit(err) && scenario.MayNotFire(s.action):
		e.Owner.Warn(s.Position, fmt.Sprintf("%s: %v, %s", s, err, showsNothing))
		e.excused = append(e.excused, s.Name)
		return nil
	}
	return err
}

// inBackground runs a part of a step that outlasts it. An error ends the run.
func inBackground(owner Owner, s *Step, work func() error) {
	owner.Go(func() {
		if err := work(); err != nil {
			owner.Abort(Locate(err, s.Position, s.String()))
		}
	})
}
