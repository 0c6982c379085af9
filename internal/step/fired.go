package step

import (
	"context"
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

const showsNothing = "so the run shows nothing about it"

// hasHit is the `fired` of a fault that hits as it begins.
func hasHit() (bool, error) { return true, nil }

// because makes a `whyNot`.
func because(reason string) func() (string, []string) {
	return func() (string, []string) { return reason, nil }
}

// foundNothingToHit is true of the error of a fault step that had nobody to act on.
func foundNothingToHit(err error) bool {
	return errors.As(err, new(*nothingChosen)) || errors.Is(err, node.ErrNotRunning) || errors.Is(err, errSameVersion)
}

// mustFire has a step judged at the end of the run.
func (l *Ledger) mustFire(s *Step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, s)
}

// faultsOf returns the faults that steps have begun.
func (l *Ledger) faultsOf(steps ...*Step) (faults []*fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range steps {
		faults = append(faults, s.faults...)
	}
	return faults
}

func anyFired(faults []*fault) (bool, error) {
	for _, f := range faults {
		if f.fired == nil {
			continue
		}
		if fired, err := f.fired(); fired || err != nil {
			return fired, err
		}
	}
	return false, nil
}

// unfired describes the steps that have hit nothing so far, of those that are allowed to or of those that are not.
func (l *Ledger) unfired(allowed bool) (unfired []*check.Inconclusive, err error) {
	l.mu.Lock()
	steps := slices.Clone(l.steps)
	l.mu.Unlock()
	for _, s := range steps {
		if scenario.MayNotFire(s.action) != allowed {
			continue
		}
		faults := l.faultsOf(s)
		if fired, err := anyFired(faults); err != nil {
			return nil, err
		} else if fired {
			continue
		}
		miss := &check.Inconclusive{Position: s.Position, Message: s.String() + ": the fault never fired"}
		if len(faults) > 0 && faults[0].whyNot != nil {
			reason, details := faults[0].whyNot()
			if miss.Details = details; reason != "" {
				miss.Message += ": " + reason
			}
		}
		unfired = append(unfired, miss)
	}
	return unfired, nil
}

// Unfired reports the first fault that must hit something, and is known not to have so far.
func (l *Ledger) Unfired() *check.Inconclusive {
	if unfired, err := l.unfired(false); err == nil && len(unfired) > 0 {
		return unfired[0]
	}
	return nil
}

// HasFired reports whether the last step of that name is known to have hit something.
func (l *Ledger) HasFired(name string) bool {
	fired, _ := anyFired(l.latestNamed(name))
	return fired
}

// JudgeFired is the one rule for every fault, applied at the end of a run: one that hit
// nothing is an error or, with `mayNotFire`, a warning.
func (l *Ledger) JudgeFired(ctx context.Context) error {
	// A stalled watch counts as fired only once the event has reached it.
	if _, err := l.endWhere(ctx, func(f *fault) bool {
		fired, _ := anyFired([]*fault{f}) // The error comes again below.
		return f.step.Traits().Keeps == scenario.KeptArmed && !fired
	}); err != nil {
		return err
	}
	if unfired, err := l.unfired(false); err != nil {
		return err
	} else if len(unfired) > 0 {
		return unfired[0]
	}
	excused, err := l.unfired(true)
	for _, miss := range excused {
		l.owner.Warn(miss.Position, miss.Message+", "+showsNothing)
	}
	return err
}
