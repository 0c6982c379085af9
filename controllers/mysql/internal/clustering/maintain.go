package clustering

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// maintain looks after a cluster whose primary is intact.
func (d *decision) maintain() {
	d.grow()
	d.assess()
	healthy := d.report.state == v1.StateHealthy
	if (healthy || d.report.state == v1.StateDegraded) && d.considerSwitchover(healthy) {
		return
	}
	d.tend()
	if healthy {
		d.roll()
	}
}

// assess tells Healthy, Degraded and Incomplete apart.
func (d *decision) assess() {
	var faults []string
	for _, i := range d.replicas(func(int) bool { return true }) {
		if fault := d.fault(i); fault != "" {
			faults = append(faults, d.members[i].name+" "+fault)
		}
	}
	primary := d.primary()
	available := d.serving() && primary.server.Quorum >= d.h() && !primary.server.NoRoom
	switch {
	case primary.server.NoRoom:
		d.say(v1.StateIncomplete, "DiskFull", "%s", strings.Join(slices.Insert(faults, 0, primary.name+" waits for room on its disk"), "; "))
	case d.takingOver():
		// Each change of the message would be a write.
		d.say(v1.StateIncomplete, "Configuring", "%s is taking over", primary.name)
	case !available:
		d.say(v1.StateIncomplete, "Configuring", "%s", strings.Join(slices.Insert(faults, 0, primary.name+" does not serve yet"), "; "))
	case d.count(d.good) < d.h():
		d.say(v1.StateIncomplete, "TooFewReplicas", "%s", strings.Join(faults, "; "))
	case len(faults) > 0:
		d.say(v1.StateDegraded, "Degraded", "%s", strings.Join(faults, "; "))
	default:
		d.say(v1.StateHealthy, "Healthy", "%s is the primary", primary.name)
	}
	switch {
	case available && d.count(d.linked) >= d.h():
		d.report.available = metav1.ConditionTrue
	case available && d.perhapsLinked():
		d.report.available = metav1.ConditionUnknown
	}
	d.report.readyReplicas = len(d.replicas(d.good))
}

// fault says what is wrong with a replica, if anything.
func (d *decision) fault(i int) string {
	m := d.members[i]
	switch {
	case m.cloning:
		return "is being cloned"
	case d.record.errant[i]:
		return "is errant"
	case d.leaves(i) && m.server != nil:
		return "is leaving"
	case m.terminating:
		return "is terminating"
	case !m.running:
		return "is not running"
	case m.server == nil:
		return "does not answer"
	case d.ahead[i]:
		return "holds more than the primary"
	case m.server.Channel.NoRoom || m.server.Channel.Overflowed():
		return "waits for room on its disk"
	case m.server.Channel.ApplierError != 0 && !m.server.Channel.Applying:
		return fmt.Sprintf("cannot apply (error %d)", m.server.Channel.ApplierError)
	case !d.linked(i) && m.server.Channel.Refused():
		return fmt.Sprintf("cannot receive (error %d)", m.server.Channel.ReceiverError)
	case !d.linked(i) && m.server.Channel.Source != d.primary().address && !m.server.Applied():
		return "applies its relay log before it follows the primary"
	case !d.linked(i):
		return "does not receive from the primary"
	case !d.sound(i):
		return "is catching up"
	case i >= d.record.size:
		return "is joining"
	case !d.good(i) || m.server.Offline:
		return "is being configured"
	default:
		return ""
	}
}

// tend repairs the servers around an intact primary, and then the primary.
func (d *decision) tend() {
	if d.primary().terminating && (d.record.size == 1 || d.count(d.linked) < d.h()) {
		// It cannot hand over, and must have no commit waiting when it is signalled.
		d.retire(d.record.primary)
		return
	}
	d.tendReplicas()
	d.tendPrimary()
}

func (d *decision) tendPrimary() {
	i, server := d.record.primary, d.primary().server
	switch {
	case server.Channel.Receiver != mysqld.Stopped || !server.Applied():
		d.fence(i)
		return
	case server.Channel.Configured:
		d.do(i, detach)
	case server.NoRoom:
		// It would not notice room for a minute, so it goes if a failover can follow.
		if d.lasted(&d.memory.fullSince, d.seen.memory.fullSince) && d.count(d.good) > d.h() && !d.seen.now.Before(d.seen.blockedUntil) {
			d.do(i, abort)
		}
		return
	case server.Waiting > 0 && d.count(d.linked) < d.h() && d.cloneUnderWay():
		// The clone waits for the commits, and they for the clone.
		d.do(i, demote)
		return
	}

	if want := d.quorum(); server.Quorum != want || server.SemiSync != (want > 0) {
		d.tasks = append(d.tasks, task{member: i, op: requireQuorum, quorum: want})
	}
	backs := func(j int) bool {
		return d.linked(j) && d.sound(j) && d.members[j].server.Holds().Contains(server.Executed)
	}
	if !d.serving() && d.count(backs) >= d.h() {
		d.do(i, makeWritable, admit)
		d.opens = true
		for _, j := range d.replicas(d.good) {
			if d.members[j].server.Offline {
				d.do(j, admit)
			}
		}
	}
}

func (d *decision) tendReplicas() {
	for _, i := range d.replicas(d.answers) {
		m := d.members[i]
		switch {
		case m.terminating && d.serving() && !d.holdsQuorum(i):
			d.retire(i)
		case d.demotionCanWait(i):
		case !quiet(m.server):
			// What it holds is judged again once its last commits have ended.
			d.quieten(i)
		case d.nextToGo(i) && d.readyToShrink():
			d.fence(i)
		case d.record.errant[i] || d.ahead[i] || d.needsClone(i):
			d.isolate(i)
		case m.server.Channel.Unreadable() && d.mayRetry(i):
			d.forfeit(i)
			d.do(i, stopReceiver, detach)
		case d.misdirected(i):
			d.redirect(i)
		default:
			d.keepReplicating(i)
		}
	}
}

// holdsQuorum reports whether commits would wait without a terminating replica, whose
// place another is about to take. A budget counts that one from when its port is open.
func (d *decision) holdsQuorum(i int) bool {
	staying := d.count(func(j int) bool { return d.linked(j) && !d.members[j].terminating })
	return d.linked(i) && staying < d.h() &&
		d.count(func(j int) bool { return d.answers(j) && !d.members[j].terminating && d.repairable(j) }) > 0
}

// demotionCanWait reports whether a member is a former primary that is closed
// already, and that its successor can begin without. Turning semi-sync off takes
// MySQL a second, which would otherwise be added to every switchover.
func (d *decision) demotionCanWait(i int) bool {
	server := d.members[i].server
	others := d.count(func(j int) bool {
		return d.votes(j) && !d.ahead[j] && quiet(d.members[j].server) && d.members[j].server.Applied()
	})
	return server.SemiSync && server.ReadOnly && server.Offline && d.takingOver() && others >= d.h()
}

// takingOver reports whether a new primary is in its first moments, when clients wait for every step.
func (d *decision) takingOver() bool {
	return !d.serving() && d.seen.now.Sub(d.memory.promotedAt) < time.Second
}

// isolate keeps a replica that cannot follow the primary away from it, and clones it if it may.
func (d *decision) isolate(i int) {
	server := d.members[i].server
	switch {
	case server.Channel.Receiver != mysqld.Stopped:
		d.do(i, stopReceiver)
	case d.members[i].littered && server.Holds().Empty() && !d.sound(i) && !d.members[i].terminating:
		d.discard = append(d.discard, i)
	case d.needsClone(i) && d.mayClone(i) && d.mayRetry(i):
		d.forfeit(i)
		d.do(i, clone)
		d.announce(cloneStarted, "%s gets a copy of %s", d.members[i].name, d.primary().name)
	case d.record.errant[i] && !server.Offline:
		d.do(i, evict)
	}
}

func (d *decision) mayClone(i int) bool {
	// A donor gives one clone at a time, and its source is copied with its data.
	if d.cloneUnderWay() || d.primary().server.Channel.Configured || d.members[i].terminating {
		return false
	}
	// A recloned member will one day issue its errant identifiers anew. Whoever
	// else holds them must be found first, unless the cluster is down meanwhile.
	unjudged := d.replicas(func(j int) bool { return d.sound(j) && !d.answers(j) })
	return !d.record.errant[i] || len(unjudged) == 0 || d.count(d.linked) < d.h()
}

func (d *decision) cloneUnderWay() bool {
	return slices.ContainsFunc(d.members, func(m member) bool { return m.cloning }) ||
		slices.ContainsFunc(d.tasks, func(t task) bool { return t.op == clone })
}

// misdirected reports whether a replica's channel has to be set anew. A link that was
// verified once need not be cut when the certificate is replaced.
func (d *decision) misdirected(i int) bool {
	c, want := d.members[i].server.Channel, d.source(i, d.primary().address)
	return c.Source != want.Host || !c.AutoPosition || d.members[i].rekey || c.Denied() && c.Receiver == mysqld.Stopped ||
		c.AuthorityFile != want.AuthorityFile && (want.AuthorityFile != "" || c.Receiver != mysqld.Connected)
}

// redirect points a replica at the primary once it has applied its relay log,
// which may hold acknowledged writes and may not survive the change.
func (d *decision) redirect(i int) {
	switch server := d.members[i].server; {
	case !d.fenced(i) || !server.Applied():
		d.fence(i)
	case server.Channel.Applying && server.Channel.AutoPosition:
		d.do(i, repoint, startReceiver)
	default:
		d.do(i, repoint, startApplier, startReceiver)
	}
}

func (d *decision) keepReplicating(i int) {
	server := d.members[i].server
	switch c := server.Channel; {
	case c.Receiver == mysqld.Stopped && (!c.Refused() || d.mayRetry(i)):
		d.do(i, startReceiver)
	case c.NoRoom || c.Denied() && d.mayRetry(i):
		d.do(i, stopReceiver)
	case c.Receiver == mysqld.Connected && !d.linked(i):
		d.do(i, stopReceiver, startReceiver)
	case d.serving() && d.good(i) && server.Offline:
		d.do(i, admit)
	}
	d.keepApplying(i)
}

func (d *decision) keepApplying(i int) {
	if c := d.members[i].server.Channel; c.Configured && !c.Applying && (c.ApplierError == 0 || d.mayRetry(i)) {
		d.do(i, startApplier)
	}
}
