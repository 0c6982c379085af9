package clustering

import (
	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// judge brings the record of who is sound and who is errant up to date.
func (d *decision) judge() {
	for i, m := range d.members {
		if m.server != nil && m.server.UUID != d.record.sound[i] {
			d.record.sound[i] = ""
		}
	}
	primary := d.primary().server
	if primary != nil && d.rolledBack() {
		d.record.sound[d.record.primary] = ""
	}
	if d.intact = primary != nil && d.sound(d.record.primary); !d.intact {
		return
	}

	issued := issuedBy(primary)
	for _, i := range d.replicas(d.answers) {
		server := d.members[i].server
		d.ahead[i] = !issued.Contains(server.Holds())
		switch {
		case !d.ahead[i]:
			d.record.errant[i] = false
			if !d.sound(i) && quiet(server) && d.caughtUp(i) {
				d.record.sound[i] = server.UUID
			}
		case d.serving() && !d.record.errant[i]:
			d.record.errant[i], d.record.sound[i] = true, ""
			d.announce(memberErrant, "%s holds a transaction that the primary, %s, lacks", d.members[i].name, d.primary().name)
		}
	}
}

// issuedBy returns all that a primary can have sent to a replica.
func issuedBy(primary *mysqld.Status) gtid.Set { return primary.Holds().Union(primary.Committing) }

// rolledBack reports whether the primary has lost transactions but kept its
// UUID, as when its volume is restored from a snapshot. Replicas that hold more
// of its own transactions than it does are the witnesses. Against a primary that
// is at work it takes more than one, who might be errant.
func (d *decision) rolledBack() bool {
	primary := d.primary().server
	issued := issuedBy(primary)
	witnesses := d.count(func(i int) bool {
		return d.votes(i) && !issued.Contains(d.members[i].server.Holds().From(primary.UUID))
	})
	return witnesses > d.h() || witnesses > 0 && (!primary.Writable || issued.Empty())
}

// caughtUp reports whether a replica holds all that the primary had issued at a time after
// the replica last lost anything. The first such reading stays its goal: clients write as
// fast as the quickest replica stores, so one with the same disk never gains on them.
func (d *decision) caughtUp(i int) bool {
	now, goal := d.primary().server, d.seen.memory.goals[i]
	if goal == nil || d.earlier(d.record.primary) == nil || d.earlier(i) == nil || d.needsClone(i) {
		goal = now
	}
	d.memory.goals[i] = goal
	holds := d.members[i].server.Holds()
	return holds.Contains(issuedBy(goal)) || holds.Contains(issuedBy(now))
}

// earlier returns what a member said in the previous pass, if it is the same server under the same primary.
func (d *decision) earlier(i int) *mysqld.Status {
	before := d.seen.memory
	if before.primary != d.record.primary || i >= len(before.earlier) {
		return nil
	}
	then, now := before.earlier[i].server, d.members[i].server
	if then == nil || now == nil || then.UUID != now.UUID {
		return nil
	}
	return then
}

// needsClone reports whether a replica can only be brought back by a copy of the primary.
func (d *decision) needsClone(i int) bool {
	primary, server := d.primary().server, d.members[i].server
	switch {
	case d.record.errant[i]:
		return d.seen.reclone
	case d.ahead[i]:
		return false
	case !d.sound(i) && server.Holds().Empty():
		return !primary.Executed.Empty()
	default:
		return server.Channel.Receiver != mysqld.Connected && !server.Holds().Contains(primary.Purged)
	}
}

// forfeit ends a replica's soundness before it is made to lose data.
func (d *decision) forfeit(i int) {
	d.record.sound[i] = ""
	d.memory.earlier = nil
}
