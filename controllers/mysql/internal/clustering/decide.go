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

// decide turns an observation into a plan. It does no I/O and changes nothing
// that it is given.
func decide(o observation) plan {
	d := &decision{seen: o, members: o.members, plan: plan{record: o.record, memory: o.memory}}
	d.memory.earlier, d.memory.primary = o.members, o.record.primary
	d.memory.goals, d.memory.unaided, d.memory.backlog = [maxMembers]*mysqld.Status{}, nil, backlog{}
	d.memory.starvedSince, d.memory.absentSince = time.Time{}, time.Time{}
	d.memory.awaitedSince, d.memory.fullSince = time.Time{}, time.Time{}
	for _, m := range o.members {
		d.marks = append(d.marks, m.marks)
	}

	switch {
	case o.offline:
		d.goOffline()
		return d.plan
	case o.lockedOut && o.record.primary != nobody:
		d.say(v1.StateIncomplete, "NoPasswords", "the operator cannot log in to the servers")
		d.report.available = metav1.ConditionUnknown
		return d.plan
	case o.record.primary == nobody:
		d.bootstrap()
	default:
		d.judge()
		d.steer()
	}
	if d.record.primary != o.record.primary {
		return d.underNewPrimary()
	}
	d.markPods()
	d.replaceCrashed()
	return d.plan
}

// A decision is a plan in the making.
type decision struct {
	seen    observation
	members []member
	plan
	// intact is whether the primary answers and still has all that it ever had.
	intact bool
	// ahead marks the members that hold something which an intact primary lacks.
	ahead [maxMembers]bool
}

// steer chooses among the states of a cluster that has had a primary.
func (d *decision) steer() {
	if d.record.handover.kind == v1.Failover {
		d.failOver()
		return
	}
	d.shrink()
	failure := d.diagnose()
	switch {
	case failure == unreachable:
		d.say(v1.StateIncomplete, string(unreachable), "%s does not answer, but its replicas still hear it", d.primary().name)
		d.report.available = metav1.ConditionUnknown
		// Replicas may reach a server that has just booted a moment before the operator finds it empty.
		if d.seen.state == v1.StateLost && !d.lasted(&d.memory.absentSince, d.seen.memory.absentSince) {
			d.report.state = v1.StateLost
		}
	case failure != none:
		d.respond(failure)
	case d.record.handover.kind == v1.Switchover:
		d.switchOver()
	default:
		d.maintain()
	}
}

// underNewPrimary plans the first steps of a primary that has just been chosen,
// to be taken once the choice is recorded.
func (d *decision) underNewPrimary() plan {
	o := d.seen
	o.record, o.memory = d.record, memory{promotedAt: o.now}
	p := decide(o)
	p.recovery, p.events = d.recovery, append(d.events, p.events...)
	// This observation did not read the new primary last.
	p.memory.earlier = nil
	return p
}

func (d *decision) goOffline() {
	d.say(v1.StateOffline, "Offline", "spec.offline is set")
	if d.record.handover.kind == v1.Switchover {
		d.record.handover = handover{}
	}
	// The replicas stay until the primary has no commit that needs them.
	writing := slices.ContainsFunc(d.members, func(m member) bool { return m.server != nil && !quiet(m.server) })
	for i, m := range d.members {
		d.marks[i].role = ""
		if m.terminating && m.server != nil && (!writing || !quiet(m.server)) {
			d.retire(i)
		}
	}
}

// h is the number of replicas that must acknowledge a write.
func (d *decision) h() int { return d.record.size / 2 }

func (d *decision) primary() member { return d.members[d.record.primary] }

// serving reports whether the primary takes clients' writes.
func (d *decision) serving() bool {
	return d.intact && d.primary().server.Writable && !d.primary().server.Offline
}

// replicas returns the members other than the primary that pass the test.
func (d *decision) replicas(test func(int) bool) []int {
	var found []int
	for i := range d.members {
		if i != d.record.primary && test(i) {
			found = append(found, i)
		}
	}
	return found
}

// count is the number of replicas that count towards a quorum and pass the test.
func (d *decision) count(test func(int) bool) int {
	return len(d.replicas(func(i int) bool { return i < d.record.size && test(i) }))
}

func (d *decision) answers(i int) bool { return d.members[i].server != nil }

// mute reports whether a member may be at work although it does not answer.
func (d *decision) mute(i int) bool {
	return d.members[i].running && !d.members[i].cloning && !d.answers(i)
}

func (d *decision) sound(i int) bool { return d.record.sound[i] != "" }

// votes reports whether a replica's holdings are evidence of what was acknowledged.
func (d *decision) votes(i int) bool { return i < d.record.size && d.answers(i) && d.sound(i) }

// linked reports whether a replica receives from the primary, and acknowledges
// if and only if it should.
func (d *decision) linked(i int) bool {
	s := d.members[i].server
	return s != nil && !d.record.errant[i] && !d.ahead[i] &&
		s.Hears(d.primary().address) && !s.Channel.NoRoom && s.Channel.Acknowledges == d.acknowledges(i)
}

// good reports whether a replica does all that it should.
func (d *decision) good(i int) bool {
	m := d.members[i]
	return d.linked(i) && d.sound(i) && m.server.Channel.Applying && quiet(m.server) && !m.terminating
}

// quiet reports whether a server can commit nothing of its own.
func quiet(s *mysqld.Status) bool { return s.ReadOnly && !s.SemiSync }

func (d *decision) do(i int, ops ...operation) {
	for _, op := range ops {
		t := task{member: i, op: op}
		switch op {
		case repoint:
			t.source = d.source(i, d.primary().address)
		case clone:
			t.source = d.source(i, d.primary().donor)
		case startReceiver:
			t.acknowledge = d.acknowledges(i)
			if d.members[i].server.Channel.Overflowed() {
				d.do(i, checkRoom)
			}
		case stopReceiver:
			if d.members[i].server.Channel.NoRoom {
				d.do(i, interruptReceiver)
			}
		}
		d.tasks = append(d.tasks, t)
	}
}

// source says how a member is to reach the primary. It can verify it only if both have the same authority.
func (d *decision) source(i int, host string) mysqld.Source {
	source := mysqld.Source{Host: host, Encrypted: d.primary().encrypts}
	if d.primary().certified && d.members[i].certified {
		source.AuthorityFile = d.members[i].server.AuthorityFile
	}
	return source
}

// quieten plans what makes a server quiet.
func (d *decision) quieten(i int) {
	if d.members[i].server.SemiSync {
		d.do(i, demote)
	} else {
		d.do(i, makeReadOnly)
	}
}

// retire ends the server of a terminating pod, which would otherwise sit out its preStop delay.
func (d *decision) retire(i int) {
	if !quiet(d.members[i].server) {
		d.quieten(i)
	}
	d.do(i, shutdown)
}

// mayRetry rations attempts at what has failed on a member, and counts this one.
func (d *decision) mayRetry(i int) bool {
	if d.seen.now.Sub(d.seen.memory.retriedAt[i]) < d.seen.failureTimeout {
		return false
	}
	d.memory.retriedAt[i] = d.seen.now
	return true
}

// lasted starts or continues the clock of some trouble, and reports whether it has become a failure.
func (d *decision) lasted(clock *time.Time, since time.Time) bool {
	if since.IsZero() {
		since = d.seen.now
	}
	*clock = since
	return d.seen.now.Sub(since) >= d.seen.failureTimeout
}

func (d *decision) say(state v1.ClusterState, reason, format string, args ...any) {
	d.report = report{state: state, available: metav1.ConditionFalse, reason: reason, message: fmt.Sprintf(format, args...)}
}

func (d *decision) announce(reason, format string, args ...any) {
	d.events = append(d.events, event{reason, fmt.Sprintf(format, args...)})
}

func (d *decision) names(members []int) string {
	var names []string
	for _, i := range members {
		names = append(names, d.members[i].name)
	}
	return strings.Join(names, ", ")
}
