package clustering

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// respond begins a failover, or says why it cannot.
func (d *decision) respond(f failure) {
	primary := d.primary().name
	switch {
	case d.count(d.votes) <= d.h():
		d.loseQuorum(f)
	case f == dead && !d.sought() && !d.lasted(&d.memory.absentSince, d.seen.memory.absentSince):
		d.say(v1.StateIncomplete, "PrimaryStarting", "waiting for %s to start", primary)
	case d.seen.now.Before(d.seen.blockedUntil):
		d.say(v1.StateFailed, "FailoverBlocked", "%s %s; an unacknowledged recovery holds off failover until %s",
			primary, f, d.seen.blockedUntil.UTC().Format(time.RFC3339))
	default:
		d.record.handover = handover{v1.Failover, string(f), d.seen.now.UnixMicro()}
		d.announce(failoverStarted, "%s %s", primary, f)
		d.failOver()
		return
	}
	if d.intact {
		// Members that return can only help a primary that answers if they are put to work.
		d.record.handover = handover{}
		d.tend()
	}
}

// sought reports whether any replica is trying to reach a source. None is after
// the whole cluster has started, when the primary may just be the slowest.
func (d *decision) sought() bool {
	return d.count(func(i int) bool { return d.answers(i) && d.members[i].server.Channel.Receiver != mysqld.Stopped }) > 0
}

func (d *decision) loseQuorum(f failure) {
	if d.record.size == 1 {
		d.lose("NoReplicas", "%s %s, and it is the only member", d.primary().name, f)
		return
	}
	d.lose("TooFewReplicas", "%s %s; a failover needs %d sound replicas and has %d",
		d.primary().name, f, d.h()+1, d.count(d.votes))
}

func (d *decision) lose(reason, format string, args ...any) {
	d.say(v1.StateLost, reason, format, args...)
	// A cluster that comes back online passes through Lost as its pods start.
	if d.seen.state != v1.StateLost && d.seen.state != v1.StateOffline {
		d.announce(failoverFailed, "%s", d.report.message)
	}
}

// failOver takes the next step of a failover. It goes on even if the old primary
// comes back, unless that primary is the only way forward.
func (d *decision) failOver() {
	f, old := failure(d.record.handover.reason), d.primary().name
	voters := d.replicas(d.votes)
	fenced := slices.DeleteFunc(slices.Clone(voters), func(i int) bool { return !d.fenced(i) })
	candidate := d.choose(fenced, d.h()+1)

	switch {
	case len(voters) <= d.h():
		d.loseQuorum(f)
	case candidate == nobody && len(fenced) == len(voters):
		d.lose("Diverged", "%s %s, and none of %s holds all that the others do", old, f, d.names(fenced))
	case candidate != nobody && d.members[candidate].server.Applied() && d.deposed():
		name := d.members[candidate].name
		d.recovery = &v1.Recovery{
			From: old, To: name, Reason: string(f),
			Detected: metav1.NewMicroTime(time.UnixMicro(d.record.handover.since)), Promoted: metav1.NewMicroTime(d.seen.now),
		}
		d.announce(failoverSucceeded, "%s replaces %s, which %s", name, old, f)
		d.record.primary, d.record.handover = candidate, handover{}
		return
	case candidate != nobody && d.broken(candidate):
		d.say(v1.StateFailed, "CandidateBroken", "%s %s, and the applier of %s stops with error %d",
			old, f, d.members[candidate].name, d.members[candidate].server.Channel.ApplierError)
		if !d.intact {
			d.fence(candidate)
		}
	default:
		awaited := d.awaiting("%s to stop receiving", slices.DeleteFunc(slices.Clone(voters), d.fenced))
		if candidate != nobody {
			awaited = d.awaiting("%s to apply its relay log", []int{candidate})
		}
		d.say(v1.StateFailed, string(f), "%s %s; failing over%s", old, f, awaited)
		for _, i := range voters {
			d.fence(i)
		}
		return
	}
	if d.intact {
		why := d.report.message
		d.events = slices.DeleteFunc(d.events, func(e event) bool { return e.reason == failoverFailed })
		d.announce(failoverFailed, "%s; as it answers, it stays the primary", why)
		d.record.handover = handover{}
		d.maintain()
	}
}

// fence plans what stops a member from taking in any transaction, and has it
// apply those that it has.
func (d *decision) fence(i int) {
	server := d.members[i].server
	if !quiet(server) {
		d.quieten(i)
	}
	if server.Channel.Receiver != mysqld.Stopped {
		d.do(i, stopReceiver)
	}
	d.keepApplying(i)
	d.hasten(i)
}

// hasten lets no client's lock hold up a member's applier, for which the cluster waits.
func (d *decision) hasten(i int) {
	if server := d.members[i].server; server.Channel.Applying && !server.Applied() {
		d.do(i, unblock)
	}
}

// awaiting says what a handover waits for. It is silent for a second, since each change of the message is a write.
func (d *decision) awaiting(format string, members []int) string {
	if len(members) == 0 || d.seen.now.Sub(time.UnixMicro(d.record.handover.since)) < time.Second {
		return ""
	}
	return "; waiting for " + fmt.Sprintf(format, d.names(members))
}

// fenced reports whether what a member holds is final and known. A relay log
// that could not be opened looks like an empty one, until the applier starts.
func (d *decision) fenced(i int) bool {
	server := d.members[i].server
	c := server.Channel
	return quiet(server) && c.Receiver == mysqld.Stopped && (!c.Configured || c.Applying || !c.Received.Empty())
}

// broken reports whether a member cannot apply what it has received.
func (d *decision) broken(i int) bool {
	server := d.members[i].server
	return !server.Applied() && !server.Channel.Applying && server.Channel.ApplierError != 0
}

// choose returns the best of the fenced members that hold all that at least
// need of them do, themselves included; or nobody.
func (d *decision) choose(fenced []int, need int) int {
	var covers [maxMembers]int
	var candidates []int
	for _, i := range fenced {
		holds := d.members[i].server.Holds()
		for _, j := range fenced {
			if holds.Contains(d.members[j].server.Holds()) {
				covers[i]++
			}
		}
		if covers[i] >= need {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 0 {
		return nobody
	}
	return slices.MinFunc(candidates, func(i, j int) int {
		a, b := d.members[i], d.members[j]
		return cmp.Or(
			falseFirst(d.broken(i), d.broken(j)),
			cmp.Compare(covers[j], covers[i]),
			falseFirst(a.terminating, b.terminating),
			cmp.Compare(b.server.Executed.Count(), a.server.Executed.Count()),
			cmp.Compare(i, j))
	})
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// bootstrap chooses the first primary. With no record to say who is sound, every
// member must be heard; so it is as safe for volumes that hold data as for new ones.
func (d *decision) bootstrap() {
	voters := d.replicas(func(i int) bool { return !d.record.errant[i] })
	if missing := slices.DeleteFunc(slices.Clone(voters), d.answers); len(missing) > 0 {
		d.say(v1.StateIncomplete, "Starting", "waiting for %s", d.names(missing))
		return
	}
	fenced := slices.DeleteFunc(slices.Clone(voters), func(i int) bool { return !d.fenced(i) })
	switch first := d.choose(fenced, len(voters)); {
	case first == nobody && len(fenced) == len(voters):
		d.lose("Diverged", "none of %s holds all that the others do", d.names(voters))
	case first != nobody && d.members[first].server.Applied():
		d.record.primary, d.record.size, d.record.handover = first, len(d.members), handover{}
		d.record.sound = [maxMembers]string{}
		d.record.sound[first] = d.members[first].server.UUID
	default:
		d.say(v1.StateIncomplete, "Starting", "choosing a primary")
		for _, i := range voters {
			d.fence(i)
		}
	}
}
