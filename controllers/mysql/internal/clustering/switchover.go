package clustering

import (
	"slices"
	"time"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// replicaPatience is the part of its preStop delay that a terminating primary may spend serving.
const replicaPatience = 5 * time.Second

// primaryLeaving is the reason of a switchover that only a member which stays can end.
const primaryLeaving = "PrimaryLeaving"

// considerSwitchover begins a switchover if one is called for, or prepares for it, and reports whether it did.
func (d *decision) considerSwitchover(healthy bool) bool {
	primary := d.primary()
	// Without a rest, a switchover that cannot succeed would keep the primary from serving.
	rested := d.seen.now.Sub(d.memory.abandonedAt) >= 6*d.seen.switchoverTimeout
	var reason, why string
	switch {
	case primary.marks.demote:
		reason, why = "Requested", "is annotated "+v1.AnnotationDemote
	case primary.terminating && rested && d.awaitsReplicas():
		d.tend()
		return true
	case primary.terminating && rested:
		reason, why = "PrimaryTerminating", "is terminating"
	case d.leaves(d.record.primary) && rested && d.count(func(i int) bool { return d.good(i) && !d.leaves(i) }) > 0:
		if d.awaitsBacklog(d.record.primary) {
			return false
		}
		reason, why = primaryLeaving, "is among the members that go"
	case primary.outdated && healthy && rested && d.allReady() && len(d.replicas(d.outdated)) == 0:
		if d.awaitsBacklog(d.record.primary) {
			return false
		}
		reason, why = "PrimaryOutdated", "must restart"
	default:
		return false
	}
	if d.count(d.good) == 0 {
		if primary.marks.demote && len(d.members) == 1 {
			d.marks[d.record.primary].demote = false
			d.announce(switchoverFailed, "%s is the only member", primary.name)
		}
		return false
	}
	d.record.handover = handover{v1.Switchover, reason, d.seen.now.UnixMicro()}
	d.announce(switchoverStarted, "%s %s", primary.name, why)
	d.switchOver()
	return true
}

// awaitsReplicas reports whether a terminating primary had better serve a little longer. Clients
// would wait for the backlog of its successor, and of the replicas that must acknowledge to that.
func (d *decision) awaitsReplicas() bool {
	mark := d.earlier(d.record.primary)
	if mark == nil {
		mark = d.primary().server
	}
	abreast := func(i int) bool { return d.good(i) && d.members[i].server.Executed.Contains(mark.Executed) }
	coming := func(i int) bool {
		return d.answers(i) && !abreast(i) && !d.members[i].terminating && !d.record.errant[i]
	}
	if d.memory.awaitedSince = d.seen.memory.awaitedSince; d.memory.awaitedSince.IsZero() {
		d.memory.awaitedSince = d.seen.now
	}
	return d.count(abreast) <= d.h() && d.count(coming) > 0 && d.seen.now.Sub(d.memory.awaitedSince) < replicaPatience
}

// switchOver takes the next step of a switchover from an intact primary.
func (d *decision) switchOver() {
	primary := d.primary()
	heirs := d.replicas(func(i int) bool {
		return i < d.record.size && d.good(i) && (d.record.handover.reason != primaryLeaving || !d.leaves(i))
	})
	d.say(v1.StateIncomplete, "SwitchingOver", "%s is handing over%s", primary.name, d.awaiting("one of %s to apply all that it has", heirs))
	closed := primary.server.ReadOnly && primary.server.Offline
	ready := slices.DeleteFunc(slices.Clone(heirs), func(i int) bool {
		return !d.members[i].server.Executed.Contains(issuedBy(primary.server))
	})

	switch {
	case closed && len(ready) > 0 && d.deposed():
		next := slices.MinFunc(ready, func(i, j int) int { return falseFirst(d.outdated(i), d.outdated(j)) })
		d.announce(switchoverSucceeded, "%s replaces %s", d.members[next].name, primary.name)
		d.record.primary, d.record.handover = next, handover{}
	case d.seen.now.Sub(time.UnixMicro(d.record.handover.since)) < d.seen.switchoverTimeout:
		if !closed {
			d.do(d.record.primary, makeReadOnly, evict)
		}
		for _, i := range heirs {
			d.hasten(i)
		}
		d.tendReplicas()
	case primary.marks.demote:
		// The request goes first, lest it start another switchover.
		d.marks[d.record.primary].demote = false
	default:
		d.announce(switchoverFailed, "no replica caught up with %s within %s", primary.name, d.seen.switchoverTimeout)
		d.record.handover, d.memory.abandonedAt = handover{}, d.seen.now
		d.tend()
	}
}
