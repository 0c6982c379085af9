package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// fault is one injected fault, whatever its kind.
type fault struct {
	record history.Fault
	step   *step
	// undo takes the fault out of force; nil for one that is over as soon as it is done.
	undo func(context.Context) error
	// armed is set for an API fault, with the entry at which it was armed.
	armed *apiproxy.Armed
	seq   int
	// link is set for a link fault that some connection ought to meet.
	link network.Impairment
	// expired is set if it was its `for` that ended it.
	expired atomic.Bool
	// missed is set if its pod turned out not to be running.
	missed bool
	// effect is what it keeps its party in, guarded by faults.mu; pod is the UID of that party, if it has one.
	effect effect
	pod    string

	ending sync.Once
	// undoing is set from when undo is called, and ended is closed once it has returned.
	undoing atomic.Bool
	ended   chan struct{}
}

// faults are all that a run has had.
type faults struct {
	mu  sync.Mutex
	all []*fault
}

func (fs *faults) any() bool { return len(fs.list()) > 0 }

func (fs *faults) list() []*fault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.Clone(fs.all)
}

// inForce returns those that have not ended, oldest first.
func (fs *faults) inForce() []*fault { return slices.DeleteFunc(fs.list(), (*fault).over) }

func (f *fault) over() bool {
	select {
	case <-f.ended:
		return true
	default:
		return false
	}
}

func (f *fault) String() string {
	return fmt.Sprintf("%s (line %d)", f.record.Summary, f.record.Position.Line)
}

// beginFault records a fault that is about to be put in force.
func (r *Run) beginFault(s *step, kind, summary string, parties []history.Party, from ...history.Party) (*fault, error) {
	f := &fault{step: s, seq: len(r.history.Entries()), ended: make(chan struct{})}
	r.faults.mu.Lock()
	r.faults.all = append(r.faults.all, f)
	f.record = history.Fault{ID: len(r.faults.all), Phase: history.Began, Kind: kind, Parties: parties, From: from, Summary: summary, Position: s.Position}
	r.faults.mu.Unlock()
	r.history.Append(history.Entry{Fault: new(f.record)})
	r.faultedAt = f.seq
	return f, r.disturb(s.revision)
}

// endFault returns once the fault is out of force, whoever ends it.
func (r *Run) endFault(ctx context.Context, f *fault) (err error) {
	f.ending.Do(func() {
		if f.undo != nil && r.faults.release(f) {
			err = f.undo(ctx)
		}
		r.recordEnd(f)
	})
	if err != nil {
		return fmt.Errorf("end %s: %w", f, err)
	}
	return nil
}

func (r *Run) recordEnd(f *fault) {
	record := f.record
	record.Phase = history.Ended
	r.history.Append(history.Entry{Fault: &record})
	close(f.ended)
}

// endAfter ends a fault in the background once it has lasted, unless that is
// zero, or once it is spent.
func (r *Run) endAfter(f *fault, lasts time.Duration) {
	var spent <-chan struct{}
	if f.armed != nil {
		spent = f.armed.Spent()
	}
	r.inBackground(f.step, func() error {
		var expired <-chan time.Time
		if lasts > 0 {
			expired = time.After(lasts)
		}
		select {
		case <-expired:
			f.expired.Store(true)
		case <-spent:
		case <-f.ended:
		case <-r.ctx.Done():
			return nil
		}
		return r.endFault(r.ctx, f)
	})
}

// inBackground runs a part of a step that outlasts it. An error ends the run.
func (r *Run) inBackground(s *step, work func() error) {
	r.background.Go(func() {
		if err := work(); err != nil {
			r.abort(locate(err, s.Position, s.action.String()))
		}
	})
}

// endFaults ends those in force that are wanted, and counts them.
func (r *Run) endFaults(ctx context.Context, wanted func(*fault) bool) (int, error) {
	ended := 0
	for _, f := range r.faults.inForce() {
		if wanted(f) {
			if err := r.endFault(ctx, f); err != nil {
				return ended, err
			}
			ended++
		}
	}
	return ended, nil
}

func (r *Run) heal(ctx context.Context, heal *scenario.Heal) error {
	named := func(f *fault) bool { return heal.Name == "all" || f.step.Name == heal.Name }
	if heal.Name != "all" && !slices.ContainsFunc(r.faults.list(), named) {
		return invalidf("no earlier fault step has the name %q", heal.Name)
	}
	_, err := r.endFaults(ctx, named)
	return err
}

// unfired reports the first API fault that has never taken effect. Those that
// chaos chose are its own to judge.
func (r *Run) unfired() *check.Inconclusive {
	for _, f := range r.faults.list() {
		if f.armed == nil || f.step.chaotic || f.armed.Fired() > 0 {
			continue
		}
		inject := f.step.action.(*scenario.Inject)
		if inject.MayNotFire {
			continue
		}
		details := nearest(inject.When, r.history.Entries()[f.seq:], "the nearest requests after it was armed:")
		if f.expired.Load() {
			details = append([]string{fmt.Sprintf("its `for` of %s counts from this step, and ran out; `heal` can end it at a later one", inject.For)}, details...)
		}
		return &check.Inconclusive{Position: f.record.Position, Message: f.record.Summary + ": the fault never fired", Details: details}
	}
	return nil
}

// warnIfUnfired tells of the faults that were allowed not to fire, and did not.
func (r *Run) warnIfUnfired() {
	for _, f := range r.faults.list() {
		if inject, isInject := f.step.action.(*scenario.Inject); isInject && inject.MayNotFire && f.armed != nil && f.armed.Fired() == 0 {
			r.warn(f.record.Position, f.record.Summary+": the fault never fired, so the run shows nothing about it")
		}
	}
}
