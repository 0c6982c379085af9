package clustering

import "github.com/seatrial/seatrial/controllers/internal/mysqld"

// A failure is what is wrong with a primary.
type failure string

const (
	none    failure = ""
	dead    failure = "PrimaryDead"
	emptied failure = "PrimaryEmptied"
	cutOff  failure = "PrimaryCutOff"
	// unreachable is the operator's trouble and not the primary's.
	unreachable failure = "PrimaryUnreachable"
)

func (f failure) String() string {
	switch f {
	case dead:
		return "is dead"
	case emptied:
		return "has lost data"
	case cutOff:
		return "is cut off from its replicas"
	default:
		return "has failed"
	}
}

func (d *decision) diagnose() failure {
	switch {
	case !d.sound(d.record.primary):
		return emptied
	case !d.intact && d.heard():
		return unreachable
	case !d.intact:
		return dead
	case d.starved() && d.lasted(&d.memory.starvedSince, d.seen.memory.starvedSince):
		return cutOff
	default:
		return none
	}
}

// heard reports whether a replica vouches for the primary, and enough might for it to commit.
func (d *decision) heard() bool {
	hearing := d.count(func(i int) bool { return d.answers(i) && d.members[i].server.Hears(d.primary().address) })
	return d.primary().running && hearing > 0 && hearing+d.count(d.mute) >= d.h()
}

// starved reports whether an intact primary lacks a quorum that no repair can give it.
func (d *decision) starved() bool {
	linked := d.count(d.linked)
	if linked >= d.h() || d.perhapsLinked() {
		return d.stalled()
	}
	return linked+d.count(d.repairable) < d.h()
}

// perhapsLinked reports whether the primary claims a quorum that replicas which do not answer could make up.
func (d *decision) perhapsLinked() bool {
	return d.primary().server.Acknowledgers >= d.h() && d.count(d.linked)+d.count(d.mute) >= d.h()
}

// repairable reports whether a replica is not linked for some reason other than the network.
func (d *decision) repairable(i int) bool {
	m := d.members[i]
	switch {
	case m.server == nil:
		return m.cloning
	case d.linked(i):
		return false
	case d.record.errant[i] || d.ahead[i]:
		return d.needsClone(i)
	default:
		c := m.server.Channel
		return c.Receiver != mysqld.Connecting || c.Source != d.primary().address || c.Refused()
	}
}

// stalled reports whether commits have waited since the previous pass, and not
// because they are still on their way to a replica, as a large one may long be.
func (d *decision) stalled() bool {
	then, now := d.earlier(d.record.primary), d.primary().server
	if then == nil || then.Waiting == 0 || now.Waiting == 0 || !then.Executed.Contains(now.Executed) {
		return false
	}
	return d.count(func(i int) bool {
		before, replica := d.earlier(i), d.members[i].server
		return before != nil && before.Channel.Position != replica.Channel.Position && !replica.Holds().Contains(then.Committing)
	}) == 0
}
