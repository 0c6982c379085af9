package step

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// fault is one injected fault, whatever its kind.
type fault struct {
	record history.Fault
	step   *Step
	// undo takes the fault out of force; nil for one that is over as soon as it is done.
	undo func(context.Context) error
	// seq is the entry at which it began.
	seq int
	// fired reports whether it has hit anything. A fault that leaves it nil has not.
	fired func() (bool, error)
	// whyNot says why it may not have, and gives further lines.
	whyNot func() (string, []string)
	// spent is closed once it has no more hits to give; nil for a fault that does not count them.
	spent <-chan struct{}
	// firing is closed once it has hit a request; nil for a fault that is not an `inject`.
	firing <-chan struct{}
	// expired is set if it was its `for` that ended it.
	expired atomic.Bool
	// state is what it keeps its party in, guarded by Ledger.mu; pod is the UID of that party, if it has one.
	state scenario.State
	pod   string

	ending sync.Once
	// undoing is set from when undo is called, and ended is closed once it has returned.
	undoing atomic.Bool
	ended   chan struct{}
}

// Ledger is all the faults that a run has had.
type Ledger struct {
	owner   Owner
	history *history.Log
	// latest is the entry at which the latest fault began. It belongs to the step that is running.
	latest int

	mu  sync.Mutex
	all []*fault
	// steps are those that must hit something: the scenario's own, and not the picks of a `chaos`.
	steps []*Step
}

// NewLedger makes one that records the beginning and the end of each fault in log.
func NewLedger(owner Owner, log *history.Log) *Ledger { return &Ledger{owner: owner, history: log} }

// Active describes the faults that are in force and not being undone. It may be called from any goroutine.
func (l *Ledger) Active() (active []string) {
	for _, f := range l.inForce() {
		if !f.undoing.Load() {
			active = append(active, f.String())
		}
	}
	return active
}

func (l *Ledger) isEmpty() bool { return len(l.list()) == 0 }

func (l *Ledger) list() []*fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.all)
}

// inForce returns those that have not ended, oldest first.
func (l *Ledger) inForce() []*fault { return slices.DeleteFunc(l.list(), (*fault).over) }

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

// begin records a fault that is about to be put in force.
func (l *Ledger) begin(s *Step, kind, summary string, parties, from []history.Party) *fault {
	f := &fault{step: s, seq: len(l.history.Entries()), state: scenario.NotKept, ended: make(chan struct{})}
	l.mu.Lock()
	l.all = append(l.all, f)
	s.faults = append(s.faults, f)
	f.record = history.Fault{ID: len(l.all), Phase: history.Began, Kind: kind, Parties: parties, From: from, Summary: summary, Position: s.Position}
	l.mu.Unlock()
	l.history.Append(history.Entry{Fault: new(f.record)})
	l.latest = f.seq
	return f
}

// end returns once the fault is out of force, whoever ends it.
func (l *Ledger) end(ctx context.Context, f *fault) (err error) {
	f.ending.Do(func() {
		if f.undo != nil && l.release(f) {
			err = f.undo(ctx)
		}
		l.recordEnd(f)
	})
	if err != nil {
		return fmt.Errorf("end %s: %w", f, err)
	}
	return nil
}

func (l *Ledger) recordEnd(f *fault) {
	record := f.record
	record.Phase = history.Ended
	l.history.Append(history.Entry{Fault: &record})
	close(f.ended)
}

// endAfter ends a fault in the background once it has lasted, unless that is
// zero, or once it is spent.
func (l *Ledger) endAfter(f *fault, lasts time.Duration) {
	inBackground(l.owner, f.step, func() error {
		var expired <-chan time.Time
		if lasts > 0 {
			expired = time.After(lasts)
		}
		select {
		case <-expired:
			f.expired.Store(true)
		case <-f.spent:
		case <-f.ended:
		case <-l.owner.Context().Done():
			return nil
		}
		return l.end(l.owner.Context(), f)
	})
}

// endAfterFiring is endAfter for a time that counts from the fault's first hit.
func (l *Ledger) endAfterFiring(f *fault, lasts time.Duration) {
	inBackground(l.owner, f.step, func() error {
		select {
		case <-f.firing:
		case <-f.ended:
			return nil
		case <-l.owner.Context().Done():
			return nil
		}
		select {
		case <-time.After(lasts):
		case <-f.ended:
		case <-l.owner.Context().Done():
			return nil
		}
		return l.end(l.owner.Context(), f)
	})
}

// latestNamed returns the faults of the last step that had a name.
func (l *Ledger) latestNamed(name string) []*fault {
	for _, f := range slices.Backward(l.list()) {
		if f.step.Name == name {
			return l.faultsOf(f.step)
		}
	}
	return nil
}

// endWhere ends those in force that are wanted, and counts them.
func (l *Ledger) endWhere(ctx context.Context, wanted func(*fault) bool) (int, error) {
	ended := 0
	for _, f := range l.inForce() {
		if wanted(f) {
			if err := l.end(ctx, f); err != nil {
				return ended, err
			}
			ended++
		}
	}
	return ended, nil
}
