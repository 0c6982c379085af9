package clustering

import (
	"time"

	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// A lap lasts until the replicas have caught up with what the primary had at its start. So its
// length is their lag, which is how long clients would wait if a member left now.
type lap struct {
	goal  *mysqld.Status
	began time.Time
	// previous is the length of the lap before, if there was one.
	previous time.Duration
}

// shortLap is a lag that is not worth waiting out.
const shortLap = time.Second

// awaitsBacklog reports whether a member that is to leave had better stay while the other replicas catch
// up. It does not wait for those that have ceased to gain on the primary: the change may be their cure.
func (d *decision) awaitsBacklog(leaving int) bool {
	// To acknowledge in a replica's place it is enough to have received. Only a switchover waits for appliers.
	switchover := leaving == d.record.primary
	behind := func(goal *mysqld.Status) []int {
		return d.replicas(func(i int) bool {
			server := d.members[i].server
			return i != leaving && d.good(i) && (!server.Holds().Contains(goal.Executed) || switchover && !server.Executed.Contains(goal.Executed))
		})
	}
	now, before, current := d.primary().server, d.earlier(d.record.primary), d.seen.memory.lap
	took := d.seen.now.Sub(current.began)
	switch {
	case len(behind(now)) == 0:
		return false
	case current.goal == nil || before == nil:
		d.memory.lap = lap{goal: now, began: d.seen.now}
		return true
	case len(behind(current.goal)) > 0:
		if d.memory.lap = current; took < shortLap && current.previous == 0 {
			return true
		}
	case took < shortLap || current.goal == before || current.previous > 0 && took >= current.previous:
		return false
	default:
		d.memory.lap = lap{goal: now, began: d.seen.now, previous: took}
	}
	late := behind(d.memory.lap.goal)
	d.report.message += "; waiting for " + d.names(late) + " to catch up"
	if switchover {
		for _, i := range late {
			d.hasten(i)
		}
	}
	return true
}
