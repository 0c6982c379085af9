package clustering

import (
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

// A backlog is how many transactions the slowest replica lacked at some time.
type backlog struct {
	size uint64
	at   time.Time
}

// awaitsBacklog reports whether a member that is to leave had better stay while the other replicas catch up, since
// clients would wait for them. It gives up on those that do not gain on the primary: the change may be their cure.
func (d *decision) awaitsBacklog(leaving int) bool {
	// To acknowledge in a replica's place it is enough to have received. Only a switchover waits for appliers.
	done := func(i int) gtid.Set {
		if leaving == d.record.primary {
			return d.members[i].server.Executed
		}
		return d.members[i].server.Holds()
	}
	// Under load no replica has the primary's latest, so the goal is what it had at the previous look.
	goal := d.earlier(d.record.primary)
	if goal == nil || d.seen.memory.backlog.at.IsZero() {
		goal = d.primary().server
	}
	late := d.replicas(func(i int) bool { return i != leaving && d.good(i) && !done(i).Contains(goal.Executed) })
	if len(late) == 0 {
		return false
	}

	now, executed := backlog{at: d.seen.now}, d.primary().server.Executed.Count()
	for _, i := range late {
		now.size = max(now.size, executed-min(done(i).Count(), executed))
	}
	switch then := d.seen.memory.backlog; {
	case then.at.IsZero():
		// A moment's wait is not worth a write of the status.
		d.memory.backlog = now
		return true
	case now.at.Sub(then.at) < d.seen.failureTimeout:
		d.memory.backlog = then
	case now.size < then.size:
		d.memory.backlog = now
	default:
		return false
	}
	d.report.message += "; waiting for " + d.names(late) + " to catch up"
	return true
}
