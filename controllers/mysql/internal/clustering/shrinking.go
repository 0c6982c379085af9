package clustering

import "github.com/seatrial/seatrial/controllers/internal/mysqld"

// A cluster shrinks by its last two members, once the primary is one that stays:
//
//  1. The two stop receiving, so that only those who stay make up the quorum.
//  2. Once that many also hold every earlier write, the new size is recorded.
//  3. The primary waits for one acknowledgement fewer, and the pods are removed.
//
// A primary that is to be alone holds every write, and so begins with step 2.

// leaves reports whether the spec no longer asks for a member.
func (d *decision) leaves(i int) bool { return i >= len(d.members)-d.seen.surplus }

// nextToGo reports whether a member is one of the two that the next step removes.
func (d *decision) nextToGo(i int) bool {
	return i >= d.record.size-2 && i < d.record.size && d.leaves(i)
}

// mayShrink reports whether the cluster is too large, and has a primary that can see to it.
func (d *decision) mayShrink() bool {
	return d.leaves(d.record.size-1) && d.intact && d.record.handover.kind == "" && !d.leaves(d.record.primary)
}

// readyToShrink reports whether step 1 would not block writes.
func (d *decision) readyToShrink() bool {
	return d.mayShrink() && d.serving() && d.count(func(i int) bool { return !d.nextToGo(i) && d.linked(i) }) >= d.h()
}

// shrink takes step 2.
func (d *decision) shrink() {
	if !d.mayShrink() || d.record.size > 3 && !d.stayersSuffice() {
		return
	}
	d.record.size -= 2
	for _, i := range []int{d.record.size, d.record.size + 1} {
		d.record.sound[i], d.record.errant[i] = "", false
	}
	d.memory.unaided = nil
	d.announce(clusterShrank, "the cluster is down to %d, and a write waits for %d of its replicas", d.record.size, d.h())
}

// stayersSuffice reports whether no write, past or to come, rests on a member that goes.
func (d *decision) stayersSuffice() bool {
	if !d.readyToShrink() || d.count(func(i int) bool { return d.nextToGo(i) && d.mayAcknowledge(i) }) > 0 {
		return false
	}
	if d.memory.unaided = d.seen.memory.unaided; d.memory.unaided == nil {
		d.memory.unaided = d.primary().server
	}
	return d.count(func(i int) bool {
		return !d.nextToGo(i) && d.votes(i) && d.members[i].server.Holds().Contains(issuedBy(d.memory.unaided))
	}) >= d.h()
}

// mayAcknowledge is false of a server that is not running, which will boot with its receiver stopped.
func (d *decision) mayAcknowledge(i int) bool {
	return d.mute(i) || d.answers(i) && d.members[i].server.Channel.Receiver != mysqld.Stopped
}
