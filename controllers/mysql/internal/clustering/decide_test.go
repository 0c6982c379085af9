package clustering

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestAHealthyClusterComesToRestAfter(t *testing.T) {
	crash := func(members ...int) func(*rehearsal) {
		return func(r *rehearsal) {
			for _, i := range members {
				r.servers[i].crash()
			}
		}
	}
	wipe := func(r *rehearsal, i int) { r.servers[i].wipe(); r.servers[i].up = true }
	stray := func(r *rehearsal, i int) {
		r.servers[i].binlog = append(r.servers[i].binlog, transaction{r.servers[i].uuid, 1})
	}
	lock := func(r *rehearsal) {
		r.servers[1].locked, r.servers[2].locked = true, true
		r.servers[0].write()
		r.flow()
	}
	fill := func(r *rehearsal, i int) { r.servers[i].full = true; r.servers[0].write(); r.flow() }
	for _, c := range []struct {
		name    string
		size    int
		fault   func(*rehearsal)
		state   v1.ClusterState
		primary int
		errant  []int
	}{
		{"a replica's crash", 3, crash(2), v1.StateDegraded, 0, nil},
		{"two replicas' of five members", 5, crash(1, 2), v1.StateDegraded, 0, nil},
		{"both replicas'", 3, crash(1, 2), v1.StateLost, 0, nil},
		{"the primary's", 3, crash(0), v1.StateDegraded, 1, nil},
		{"a lone primary's", 1, crash(0), v1.StateLost, 0, nil},
		{"the primary's and a replica's", 3, crash(0, 1), v1.StateLost, 0, nil},
		{"the same of five members", 5, crash(0, 1), v1.StateDegraded, 2, nil},
		{"three of seven members'", 7, crash(0, 1, 2), v1.StateDegraded, 3, nil},
		{"a restart of the primary", 3, func(r *rehearsal) { crash(0)(r); r.servers[0].up = true }, v1.StateHealthy, 0, nil},
		{"the operator's losing the primary", 3, func(r *rehearsal) { r.hidden[0] = true }, v1.StateIncomplete, 0, nil},
		{"the replicas' losing it", 3, func(r *rehearsal) { r.sever(0, 1, 2) }, v1.StateDegraded, 1, nil},
		{"that, with a commit waiting", 3, func(r *rehearsal) { r.sever(0, 1, 2); r.servers[0].write() }, v1.StateDegraded, 1, []int{0}},
		{"the emptying of the primary", 3, func(r *rehearsal) { wipe(r, 0) }, v1.StateHealthy, 1, nil},
		{"the emptying of both replicas", 3, func(r *rehearsal) { wipe(r, 1); wipe(r, 2); r.servers[0].write() }, v1.StateHealthy, 0, nil},
		{"the emptying of a replica as the primary dies", 3, func(r *rehearsal) { wipe(r, 1); crash(0)(r) }, v1.StateLost, 0, nil},
		{"a primary's return from an old snapshot", 3, func(r *rehearsal) {
			crash(0)(r)
			r.servers[0].binlog, r.servers[0].up = nil, true
		}, v1.StateHealthy, 1, nil},
		{"the filling of the primary's disk", 3, func(r *rehearsal) { fill(r, 0) }, v1.StateDegraded, 1, nil},
		{"that, for a moment", 3, func(r *rehearsal) { fill(r, 0); r.servers[0].full = false }, v1.StateDegraded, 1, nil},
		{"that, with nobody to take over", 3, func(r *rehearsal) { fill(r, 0); crash(1)(r) }, v1.StateIncomplete, 0, nil},
		{"the filling of a replica's, for a moment", 3, func(r *rehearsal) { fill(r, 1); r.servers[1].full = false }, v1.StateHealthy, 0, nil},
		{"that, as the primary dies", 3, func(r *rehearsal) { fill(r, 2); r.servers[2].full = false; crash(0)(r) }, v1.StateDegraded, 1, nil},
		{"a crash of the primary while clients lock the replicas", 3, func(r *rehearsal) { lock(r); crash(0)(r) }, v1.StateDegraded, 1, nil},
		{"a switchover while they do", 3, func(r *rehearsal) { lock(r); r.next.members[0].marks.demote = true }, v1.StateHealthy, 1, nil},
		{"shrinking to one", 7, func(r *rehearsal) { r.wanted = 1 }, v1.StateHealthy, 0, nil},
		{"that, with the replicas dead", 3, func(r *rehearsal) { crash(1, 2)(r); r.wanted = 1 }, v1.StateHealthy, 0, nil},
		{"shrinking by two dead members", 5, func(r *rehearsal) { crash(3, 4)(r); r.wanted = 3 }, v1.StateHealthy, 0, nil},
		{"that, by one that may still acknowledge", 5, func(r *rehearsal) { r.hidden[4], r.wanted = true, 3 }, v1.StateDegraded, 0, nil},
		{"that, by one that is cut from the primary", 5, func(r *rehearsal) { r.sever(4, 0); r.wanted = 3 }, v1.StateHealthy, 0, nil},
		{"shrinking past the primary", 3, func(r *rehearsal) { crash(0)(r); r.settle(); r.servers[0].up, r.wanted = true, 1 }, v1.StateHealthy, 0, nil},
		{"a write on a replica", 3, func(r *rehearsal) { stray(r, 1) }, v1.StateDegraded, 0, []int{1}},
		{"that, under Reclone", 3, func(r *rehearsal) { r.next.reclone = true; stray(r, 1) }, v1.StateHealthy, 0, nil},
		{"writes on both replicas as the primary dies", 3, func(r *rehearsal) { stray(r, 1); stray(r, 2); crash(0)(r) }, v1.StateLost, 0, nil},
		{"a failure during a block", 3, func(r *rehearsal) { r.next.blockedUntil = r.next.now.Add(time.Hour); crash(0)(r) }, v1.StateFailed, 0, nil},
		{"one that outlasts the block", 3, func(r *rehearsal) { r.next.blockedUntil = r.next.now.Add(9 * time.Second); crash(0)(r) }, v1.StateDegraded, 1, nil},
		{"a request to demote", 3, func(r *rehearsal) { r.next.members[0].marks.demote = true }, v1.StateHealthy, 1, nil},
		{"one to a lone primary", 1, func(r *rehearsal) { r.next.members[0].marks.demote = true }, v1.StateHealthy, 0, nil},
		{"the deletion of the primary's pod", 3, func(r *rehearsal) { r.next.members[0].terminating = true }, v1.StateDegraded, 1, nil},
		{"growth from one member to seven", 1, func(r *rehearsal) { r.grow(6) }, v1.StateHealthy, 0, nil},
		{"going offline", 3, func(r *rehearsal) { r.next.offline = true }, v1.StateOffline, 0, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := healthy(t, c.size)
			c.fault(r)
			r.settle()
			r.want(c.state, c.primary)
			for i, errant := range r.last.record.errant {
				if errant != slices.Contains(c.errant, i) {
					r.failf("want the errant members %v, got %v", c.errant, r.last.record.errant)
				}
			}
			if len(r.last.tasks) > 0 || len(r.last.events) > 0 {
				r.failf("it does not rest")
			}
		})
	}
}

func TestAPrimaryThatHearsNoAcknowledgementFailsThoughItsWritesKeepArriving(t *testing.T) {
	r := healthy(t, 3)
	r.cut[1][0], r.cut[2][0] = true, true
	for range 20 {
		r.servers[0].write()
		r.flow()
		r.pass()
	}
	if r.last.record.primary == 0 {
		r.failf("the primary stays")
	}
}

func TestALostClusterStaysSoWhileReplicasAreFirstToReachAnEmptiedPrimary(t *testing.T) {
	r := healthy(t, 3)
	r.servers[0].wipe()
	r.servers[1].wipe()
	r.settle()
	r.servers[0].up, r.hidden[0] = true, true
	r.pass()
	r.want(v1.StateLost, 0)
	r.hidden[0] = false
	r.settle()
	r.want(v1.StateLost, 0)
}

func TestAReplicaBecomesSoundThoughItOnlyKeepsPaceWithTheClients(t *testing.T) {
	r := healthy(t, 3)
	r.grow(2)
	late := r.servers[3]
	write := func() {
		r.servers[0].write()
		r.servers[1].receive()
		r.servers[2].receive()
	}
	for range 40 {
		write()
		late.receive()
		if r.pass(); !late.receiving {
			write()
			write()
		}
	}
	if behind := len(r.servers[0].binlog) - len(late.binlog) - len(late.relay); behind < 2 || r.last.record.sound[3] == "" {
		r.failf("it is %d transactions behind, and sound as %q", behind, r.last.record.sound[3])
	}
}

func TestGrowthRaisesTheQuorumBeforeTheNewcomersCount(t *testing.T) {
	r := healthy(t, 3)
	r.grow(2)
	for range 40 {
		r.servers[0].write()
		r.flow()
		r.pass()
		size := r.last.record.size
		if quorum := r.servers[0].quorum; quorum < size/2 {
			r.failf("%d members wait for %d acknowledgements", size, quorum)
		}
		if size == 3 && (r.servers[3].acknowledges || r.servers[4].acknowledges) {
			r.failf("a newcomer acknowledges before it counts")
		}
	}
	r.want(v1.StateHealthy, 0)
}

func TestShrinkingWaitsUntilThoseWhoStayHoldWhatOnlyTheOthersAcknowledged(t *testing.T) {
	r := healthy(t, 5)
	for range 3 {
		r.servers[0].write()
		r.servers[3].receive()
		r.servers[4].receive()
	}
	r.wanted = 3
	for range 10 {
		r.pass()
	}
	if r.last.record.size != 5 || r.servers[0].quorum != 2 {
		r.failf("%d members wait for %d acknowledgements", r.last.record.size, r.servers[0].quorum)
	}
	r.settle()
	if r.last.record.size != 3 || r.servers[0].quorum != 1 || r.servers[3].acknowledges || r.servers[4].acknowledges {
		r.failf("%d members wait for %d acknowledgements, or one that has gone gives them", r.last.record.size, r.servers[0].quorum)
	}
}

func TestAMemberWithAnIPv6AddressIsClonedByName(t *testing.T) {
	for address, want := range map[string]string{"10.0.0.1": "10.0.0.1", "fd00::1": "db-0.db"} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Hostname: "db-0", Subdomain: "db"}, Status: corev1.PodStatus{PodIP: address}}
		if got := memberOf("db-0", pod).donor; got != want {
			t.Errorf("the donor at %s is %q", address, got)
		}
	}
}

func TestNoCommitOfALonePrimaryWaitsWhileItGrows(t *testing.T) {
	r := healthy(t, 1)
	r.grow(4)
	for range 40 {
		r.servers[0].write()
		r.flow()
		if len(r.servers[0].waiting) > 0 {
			r.failf("a commit waits for replicas that have it")
		}
		r.pass()
	}
	r.want(v1.StateHealthy, 0)
}

func TestOutdatedPodsGoOneAtATimeAndThePrimaryLast(t *testing.T) {
	r := healthy(t, 3)
	for i := range r.next.members {
		r.next.members[i].outdated = true
	}
	var replaced []int
	for range 60 {
		r.flow()
		r.pass()
		for _, i := range r.last.replace {
			if !r.last.report.isHealthy() || i == r.last.record.primary || len(r.last.replace) > 1 {
				r.failf("%v are replaced", r.last.replace)
			}
			replaced = append(replaced, i)
			r.servers[i].crash()
			r.servers[i].up, r.next.members[i].outdated, r.next.members[i].marks = true, false, marks{}
		}
	}
	if !slices.Equal(replaced, []int{2, 1, 0}) {
		r.failf("replaced %v", replaced)
	}
}

func TestAStepThatIsInNoHurryWaitsForReplicasAsLongAsTheyGainOnThePrimary(t *testing.T) {
	for name, ask := range map[string]func(*rehearsal){
		"a replica's restart":   func(r *rehearsal) { r.next.members[2].outdated = true },
		"the primary's restart": func(r *rehearsal) { r.next.members[0].outdated = true },
		"its leaving": func(r *rehearsal) {
			r.next.members[0].marks.demote = true
			r.settle()
			r.wanted = 1
		},
	} {
		// In each pass clients write twice, and the replica that lags takes in so many transactions.
		for pace, gains := range map[int]bool{4: true, 2: false, 1: false} {
			t.Run(fmt.Sprint(name, " at a pace of ", pace), func(t *testing.T) {
				r := healthy(t, 3)
				ask(r)
				at := r.next.record.primary
				primary, late := r.servers[at], r.servers[1-at]
				write := func(times int) {
					for range times {
						primary.write()
						r.servers[2].receive()
					}
					r.servers[2].apply()
				}
				write(20)
				named := false
				for passes := 0; ; passes++ {
					if r.pass(); len(r.last.replace) > 0 || r.last.record.handover.kind != "" {
						break
					}
					if passes == 100 || !gains && passes == int(testFailureTimeout/time.Second) {
						r.failf("it waits in vain")
					}
					named = named || strings.HasSuffix(r.last.report.message, fmt.Sprintf("waiting for db-%d to catch up", late.ordinal))
					write(2)
					for range pace {
						late.receive()
					}
					late.apply()
				}
				if backlog := len(primary.binlog) - len(late.binlog); gains && backlog > 2 || !named {
					r.failf("it goes ahead at a backlog of %d; the status has named the replica: %t", backlog, named)
				}
			})
		}
	}
}

func TestAClientsLockHoldsUpNoRestartAndIsEndedOnlyForThePrimarys(t *testing.T) {
	for _, outdated := range []int{0, 2} {
		r := healthy(t, 3)
		r.servers[1].locked, r.next.members[outdated].outdated = true, true
		r.servers[0].write()
		r.settle()
		if !slices.Equal(r.last.replace, []int{outdated}) || r.servers[1].locked != (outdated != 0) {
			r.failf("%v are replaced, and the lock is held: %t", r.last.replace, r.servers[1].locked)
		}
	}
}

func TestNoCommitWaitsWhenAMemberIsEvictedAsAnotherReturns(t *testing.T) {
	r := healthy(t, 3)
	r.servers[1].crash()
	r.settle()
	r.servers[1].up, r.next.members[2].terminating = true, true
	for range 10 {
		r.pass()
		r.servers[0].write()
		if !r.servers[2].up && !r.servers[1].receiving {
			r.failf("the last replica that acknowledges is shut down")
		}
		r.flow()
	}
	if r.servers[2].up {
		r.failf("the terminating replica is never shut down")
	}
}

func TestATerminatingPrimaryServesUntilAReturningReplicaHasCaughtUpButNotForLong(t *testing.T) {
	for _, stuck := range []bool{false, true} {
		r := healthy(t, 3)
		r.servers[1].crash()
		r.servers[0].write()
		r.settle()
		r.servers[1].up, r.next.members[0].terminating = true, true
		r.cut[0][1] = stuck
		began := r.next.now
		for r.last.record.handover.kind == "" && r.last.record.primary == 0 && r.next.now.Sub(began) < time.Minute {
			r.flow()
			r.pass()
		}
		waited := r.next.now.Sub(began) - time.Second
		if caughtUp := r.servers[1].status().Executed.Contains(r.acknowledged); caughtUp == stuck || stuck != (waited == replicaPatience) {
			r.failf("the switchover begins after %s; the replica has caught up: %t", waited, caughtUp)
		}
	}
}

func TestDecideChangesNothingThatItIsGiven(t *testing.T) {
	r := healthy(t, 5)
	r.servers[0].crash()
	for range 10 {
		seen, again := r.observe(), r.observe()
		if first := decide(seen); !reflect.DeepEqual(seen, again) || !reflect.DeepEqual(first, decide(seen)) {
			r.failf("decide is not pure")
		}
		r.flow()
		r.pass()
	}
}
