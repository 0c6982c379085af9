package clustering

import (
	"slices"
	"time"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// markPods decides which pods are given clients.
func (d *decision) markPods() {
	for i := range d.members {
		mark := &d.marks[i]
		if i == d.record.primary {
			d.markPrimary(mark)
		} else {
			mark.demote = false
			mark.role = d.replicaRole(i)
		}
	}
}

func (d *decision) markPrimary(mark *marks) {
	switch {
	case d.record.handover.kind != "":
		// The pod is written even if it has no label to lose: that makes a deposed
		// operator's patch, which names the version that it read, fail.
		mark.role, mark.deposed = "", d.record.handover.token()
	case !d.answers(d.record.primary):
		if mark.role != v1.RolePrimary {
			mark.role = ""
		}
	case d.serving() && (d.primary().server.Quorum >= d.h() || mark.role == v1.RolePrimary):
		mark.role = v1.RolePrimary
	case d.takingOver() && mark.role == v1.RoleReplica:
		// One write will take it from one role to the other.
	default:
		mark.role = ""
	}
}

// replicaRole grants the role only on the evidence of a serving primary. Without
// one, a sound replica keeps it, so that reads go on through a failover.
func (d *decision) replicaRole(i int) string {
	m := d.members[i]
	if d.record.primary != nobody && d.serving() && d.record.handover.kind == "" && d.report.state != v1.StateLost {
		if d.good(i) && !m.server.Offline {
			return v1.RoleReplica
		}
	} else if m.marks.role == v1.RoleReplica && d.sound(i) {
		return v1.RoleReplica
	}
	return ""
}

func (h handover) token() string { return time.UnixMicro(h.since).UTC().Format(time.RFC3339Nano) }

// deposed reports whether the handover is on record and the primary's pod has been marked for it.
func (d *decision) deposed() bool {
	primary := d.primary()
	return d.record.handover == d.seen.record.handover &&
		(!primary.exists || primary.marks.role == "" && primary.marks.deposed == d.record.handover.token())
}

func (d *decision) outdated(i int) bool { return d.members[i].outdated }

// roll replaces one outdated pod of a healthy cluster. The primary's turn comes
// once a switchover has made it a replica, unless it is alone.
func (d *decision) roll() {
	next := d.replicas(d.outdated)
	if primary := d.primary(); len(d.members) == 1 && primary.outdated && !primary.terminating {
		next = []int{d.record.primary}
	}
	if len(next) > 0 && d.allReady() && !d.awaitsBacklog(next[len(next)-1]) {
		d.replace = append(d.replace, next[len(next)-1])
	}
}

// replaceCrashed replaces outdated pods whose server is down anyway, so that a
// bad image or setting can be taken back.
func (d *decision) replaceCrashed() {
	for i, m := range d.members {
		if m.outdated && !m.running && !m.terminating {
			d.replace = append(d.replace, i)
		}
	}
}

// allReady reports whether every pod is behind its Service.
func (d *decision) allReady() bool {
	return !slices.ContainsFunc(d.members, func(m member) bool { return !m.ready })
}
