package safety

import (
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

// Record is the part of a history that belongs to one traffic step.
type Record struct {
	writes, reads []operation
	// primary and members are the latest audit. primary is nil if there is none,
	// or if the clients have run again since.
	primary *holding
	members []*holding
	outage  outage
}

type operation struct {
	*history.Operation
	seq int
}

// holding is an audit with its rows as a set.
type holding struct {
	*history.Audit
	seq  int
	rows map[int64]bool
}

// outage is a time without an acknowledged write.
type outage struct {
	lasted time.Duration
	// seq is the entry that ended it.
	seq int
	// unended is set if it lasted until the clients stopped.
	unended bool
	// cause is the last error that a client had meanwhile.
	cause string
}

// Read picks the entries of one traffic step out of a history.
func Read(entries []history.Entry, traffic int) *Record {
	r := &Record{}
	watch := stopwatch{longest: &r.outage}
	for _, entry := range entries {
		switch {
		case entry.Traffic != nil && entry.Traffic.ID == traffic && entry.Traffic.Phase == history.Began:
			r.primary, r.members = nil, nil
			watch = stopwatch{longest: &r.outage}
		case entry.Traffic != nil && entry.Traffic.ID == traffic:
			watch.stop(entry)
		case entry.Operation != nil && entry.Operation.Traffic == traffic && entry.Operation.Read:
			r.reads = append(r.reads, operation{entry.Operation, entry.Seq})
		case entry.Operation != nil && entry.Operation.Traffic == traffic:
			r.writes = append(r.writes, operation{entry.Operation, entry.Seq})
			watch.observe(entry)
		case entry.Audit != nil && entry.Audit.Traffic == traffic && entry.Audit.Primary:
			r.primary = newHolding(entry)
		case entry.Audit != nil && entry.Audit.Traffic == traffic:
			r.members = append(r.members, newHolding(entry))
		}
	}
	if len(entries) > 0 {
		watch.stop(entries[len(entries)-1])
	}
	return r
}

func newHolding(entry history.Entry) *holding {
	h := &holding{Audit: entry.Audit, seq: entry.Seq, rows: make(map[int64]bool, len(entry.Audit.Rows))}
	for _, row := range h.Rows {
		h.rows[row] = true
	}
	return h
}

// stopwatch times the gaps between acknowledged writes, from when the first
// write was tried until the clients are told to stop.
type stopwatch struct {
	longest *outage
	since   time.Time
	cause   string
	// stopped is the entry at which the clients were told to stop, once they have been.
	stopped *history.Entry
}

func (s *stopwatch) observe(entry history.Entry) {
	write := entry.Operation
	first := s.since.IsZero()
	if first {
		s.since = entry.At.Add(-write.Took)
	}
	switch {
	case s.stopped != nil:
		// A write that hangs is recorded only once it has been cut off.
		if first {
			s.lap(*s.stopped, true)
		}
	case write.Outcome == history.Acknowledged:
		s.lap(entry, false)
	default:
		s.cause = write.Error
	}
}

func (s *stopwatch) stop(entry history.Entry) {
	if s.stopped == nil && !s.since.IsZero() {
		s.lap(entry, true)
	}
	s.stopped = &entry
}

func (s *stopwatch) lap(entry history.Entry, unended bool) {
	if lasted := entry.At.Sub(s.since); lasted > s.longest.lasted {
		*s.longest = outage{lasted: lasted, seq: entry.Seq, unended: unended, cause: s.cause}
	}
	s.since, s.cause = entry.At, ""
}

// holdingOf returns a server's audit, or the primary's if it has none.
func (r *Record) holdingOf(server history.Party) *holding {
	for _, member := range r.members {
		if member.Server == server {
			return member
		}
	}
	return r.primary
}

func filter(operations []operation, keep func(operation) bool) []operation {
	var kept []operation
	for _, o := range operations {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}
