package step

import (
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
)

// impose has a fault keep its party in its state, and keeps the end of its party's earlier faults from undoing that.
func (l *Ledger) impose(f *fault, pod string) {
	l.mu.Lock()
	f.state, f.pod = f.step.Traits().Keeps, pod
	l.mu.Unlock()
	for _, earlier := range l.inForce() {
		switch {
		case earlier == f || !earlier.sharesParty(f):
		case earlier.lapsesAt(f):
			earlier.ending.Do(func() { l.recordEnd(earlier) })
		case earlier.undoing.Load():
			<-earlier.ended
		}
	}
}

func (f *fault) sharesParty(other *fault) bool {
	return slices.Equal(f.record.Parties, other.record.Parties)
}

// lapsesAt reports whether what a fault acted on is gone once the next has hit its party:
// a freeze ends with the process, and unreadiness with the pod.
func (f *fault) lapsesAt(next *fault) bool {
	replaced := f.pod != next.pod
	return f.state == scenario.KeptUnready && replaced || f.state == scenario.KeptFrozen && (replaced || next.step.Traits().Kills)
}

// release marks a fault as ending, and reports whether its party's state is to be undone.
func (l *Ledger) release(f *fault) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	f.undoing.Store(true)
	return f.state == scenario.NotKept || !slices.ContainsFunc(l.all, func(other *fault) bool {
		return other.state == f.state && other.sharesParty(f) && !other.undoing.Load() && !other.over()
	})
}
