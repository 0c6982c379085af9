package clustering

// A cluster grows by two members in four steps, between which any fenced set
// meets any set that could have acknowledged a write:
//
//  1. The newcomers catch up, acknowledging nothing.
//  2. The primary waits for one more acknowledgement, which only old members give.
//  3. Once that many replicas also hold every earlier write, the new size is recorded.
//  4. The newcomers acknowledge.
//
// A lone primary has no old member to wait for and no replica to fence, so its
// first two newcomers acknowledge from the start. Otherwise its commits would
// wait from step 2 for replicas that already hold them, and could seem stalled.

// acknowledges reports whether a replica is to acknowledge what it receives.
func (d *decision) acknowledges(i int) bool { return i < max(d.record.size, 3) }

// quorum returns how many acknowledgements the primary should wait for.
func (d *decision) quorum() int {
	if d.readyToGrow() {
		return d.h() + 1
	}
	return d.h()
}

// readyToGrow reports whether step 1 is done and step 2 would not block writes.
func (d *decision) readyToGrow() bool {
	size := d.record.size
	return !d.leaves(size+1) && d.serving() && d.good(size) && d.good(size+1) &&
		(size == 1 || d.count(d.linked) > d.h())
}

// grow takes step 3.
func (d *decision) grow() {
	raised := d.earlier(d.record.primary)
	if !d.readyToGrow() || raised == nil || raised.Quorum != d.h()+1 || d.primary().server.Quorum != d.h()+1 {
		return
	}
	holders := d.replicas(func(i int) bool {
		return i < d.record.size+2 && d.answers(i) && d.sound(i) && d.members[i].server.Holds().Contains(issuedBy(raised))
	})
	if len(holders) > d.h() {
		d.record.size += 2
		d.announce(clusterGrew, "the cluster has %d members, and a write waits for %d of its replicas", d.record.size, d.h())
	}
}
