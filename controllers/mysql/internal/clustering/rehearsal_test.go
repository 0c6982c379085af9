package clustering

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

const (
	testFailureTimeout    = 5 * time.Second
	testSwitchoverTimeout = 10 * time.Second
)

// A rehearsal runs decide against a model, with no API server and no clock. It
// fails its test as soon as a plan breaks a guarantee.
type rehearsal struct {
	*model
	t *testing.T
	// next is the coming observation, but for what the servers will say.
	next observation
	// wanted is spec.replicas.
	wanted int
	// hidden marks the servers that the operator cannot reach.
	hidden [maxMembers]bool
	last   plan
	// meanwhile runs between any two things that the operator does, and says whether it lives on.
	meanwhile func() bool
	story     []string
}

func newRehearsal(t *testing.T, size int) *rehearsal {
	r := &rehearsal{t: t, model: newModel(0), meanwhile: func() bool { return true }}
	r.next = observation{
		now: time.Unix(1e9, 0), failureTimeout: testFailureTimeout, switchoverTimeout: testSwitchoverTimeout, record: record{primary: nobody},
	}
	r.grow(size)
	return r
}

// healthy returns a cluster whose members all hold one write.
func healthy(t *testing.T, size int) *rehearsal {
	r := newRehearsal(t, size)
	r.settle()
	r.servers[0].write()
	r.settle()
	r.want(v1.StateHealthy, 0)
	return r
}

func (r *rehearsal) grow(by int) {
	r.wanted += by
	r.fit()
}

// fit gives the cluster as many members as the StatefulSet would. The server of one that
// has gone runs on, as while its pod terminates, and is there if the cluster grows again.
func (r *rehearsal) fit() {
	count := max(r.wanted, r.next.record.size)
	r.add(max(0, count-len(r.servers)))
	for i := len(r.next.members); i < count; i++ {
		r.next.members = append(r.next.members, member{name: fmt.Sprint("db-", i), exists: true, ready: true, address: addressOf(i), donor: addressOf(i)})
	}
	r.next.members, r.next.surplus = r.next.members[:count], count-r.wanted
	for i := count; i < maxMembers; i++ {
		r.next.record.sound[i], r.next.record.errant[i] = "", false
	}
}

func (r *rehearsal) tell(format string, args ...any) {
	r.story = append(r.story, fmt.Sprintf(format, args...))
}

func (r *rehearsal) failf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(slices.Compact(r.story), "\n"))
}

func (r *rehearsal) observe() observation {
	o := r.next
	o.members = slices.Clone(o.members)
	read := func(i int) {
		r.meanwhile()
		if o.members[i].running = r.servers[i].up; r.servers[i].up && !r.hidden[i] {
			o.members[i].server = r.servers[i].status()
		}
	}
	for i := range o.members {
		if i != o.record.primary {
			read(i)
		}
	}
	if o.record.primary != nobody {
		read(o.record.primary)
	}
	return o
}

func (r *rehearsal) pass() {
	r.t.Helper()
	r.next.now = r.next.now.Add(time.Second)
	r.fit()
	seen := r.observe()
	p := decide(seen)
	r.last = p
	r.tell("%s (%s) primary %d size %d %q", p.report.state, p.report.message, p.record.primary, p.record.size, p.describeTasks(seen.members))
	r.check(seen, p)

	r.next.record, r.next.memory, r.next.state = p.record, p.memory, p.report.state
	for i := range p.marks {
		r.next.members[i].marks = p.marks[i]
	}
	var failed [maxMembers]bool
	for _, task := range p.tasks {
		if !r.meanwhile() {
			r.tell("the operator dies before %s on %d", task.op, task.member)
			r.next.memory = memory{}
			return
		}
		s := r.servers[task.member]
		failed[task.member] = failed[task.member] || r.hidden[task.member] || s.uuid != seen.members[task.member].server.UUID ||
			task.perform(r.t.Context(), s, testFailureTimeout) != nil
	}
	if p.opens && !failed[p.record.primary] {
		if p.record.handover.kind != "" || p.record.errant[p.record.primary] {
			r.failf("member %d is labelled although it is deposed or errant", p.record.primary)
		}
		r.next.members[p.record.primary].marks.role = v1.RolePrimary
	}
}

func (r *rehearsal) check(seen observation, p plan) {
	r.t.Helper()
	if chosen := p.record.primary; chosen != seen.record.primary && !seen.members[chosen].server.Executed.Contains(r.acknowledged) {
		r.failf("member %d is promoted with %s, although %s are acknowledged", chosen, seen.members[chosen].server.Executed, r.acknowledged)
	}
	for i, mark := range p.marks {
		if mark.role == v1.RolePrimary && i != p.record.primary || mark.role != "" && p.record.errant[i] {
			r.failf("member %d is labelled %s", i, mark.role)
		}
	}
	if p.report.isAvailable() && !r.servers[p.record.primary].status().Holds().Contains(r.acknowledged) &&
		r.servers[p.record.primary].uuid == p.record.sound[p.record.primary] {
		r.failf("member %d serves without all of %s", p.record.primary, r.acknowledged)
	}
	for _, task := range p.tasks {
		if seen.members[task.member].server == nil {
			r.failf("%s is planned for member %d, which was not observed", task.op, task.member)
		}
	}
}

// settle lets every timeout run out.
func (r *rehearsal) settle() {
	r.t.Helper()
	for range 40 {
		r.flow()
		r.pass()
	}
}

func (r *rehearsal) want(state v1.ClusterState, primary int) {
	r.t.Helper()
	if r.last.report.state != state || r.last.record.primary != primary {
		r.failf("want %s with primary %d, got %s with %d", state, primary, r.last.report.state, r.last.record.primary)
	}
}

// sever cuts the links between a member and some others, both ways.
func (r *rehearsal) sever(member int, others ...int) {
	for _, other := range others {
		r.cut[member][other], r.cut[other][member] = true, true
	}
}
