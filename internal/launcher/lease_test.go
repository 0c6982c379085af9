package launcher_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestTheLeaderIsTheReplicaThatWorks(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`, args: [-lease=1h], replicas: 3}}`)
		old := b.leader()
		if worker := b.works("a"); worker != old {
			t.Fatalf("the leader is %s, but %s works", old, worker)
		}
		b.must(b.Stop(t.Context(), old))
		successor := b.leader()
		if worker := b.works("b"); worker != successor || successor == old {
			t.Errorf("after %s the leader is %s, and %s works", old, successor, worker)
		}

		b.must(b.Kill(t.Context(), successor, false))
		lease, err := b.client.CoordinationV1().Leases(b.options.Namespace).Get(t.Context(), "lock", metav1.GetOptions{})
		b.must(err)
		if *lease.Spec.HolderIdentity == "" || *lease.Spec.LeaseDurationSeconds != 3600 {
			t.Errorf("the lease of a killed leader with rivals was cut short: %+v", lease.Spec)
		}
	})
}

func TestASoleReplicaNeedNotWaitForItsOwnLease(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`, args: [-lease=1h]}}`)
		b.works("a")
		b.must(b.Kill(t.Context(), first, false))
		b.works("b")
		b.inject(apiproxy.CrashAfter, scenario.When{Verb: "update", Resource: "leases"})
		b.awaitLives(first, "began 137 began 137 began")
		b.works("c")
	})
}

func TestASoleReplicaNeedNotWaitForItsOwnLockInAnAnnotation(t *testing.T) {
	t.Parallel()
	for _, resource := range []string{"configmaps", "endpoints"} {
		b := launch(t, `controllers: {op: {command: [OPERATOR], args: [-lock-in=`+resource+`]}}`)
		b.works("a")
		b.must(b.Kill(t.Context(), first, false))
		b.works("b")
	}
}

func TestALeaderThatIsFrozenPastItsLeaseMayExit(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {op: {command: [OPERATOR], args: [-lease=3s], replicas: 2}}`)
	old := b.leader()
	fault := history.Fault{ID: 1, Phase: history.Began, Kind: "freeze", Parties: []history.Party{old}, Summary: "freeze " + old.String()}
	b.options.History.Append(history.Entry{Fault: new(fault)})
	b.must(b.Freeze(old))
	if worker := b.works("a"); worker == old || worker != b.leader() {
		t.Fatalf("%s is frozen and %s leads, but %s works", old, b.leader(), worker)
	}
	b.must(b.Resume(old))
	fault.Phase = history.Ended
	b.options.History.Append(history.Entry{Fault: &fault})
	b.awaitLives(old, "began 1 began")
	b.awaitLine(old, "seatrial: it exited with status 1, which is put down to freeze")
}
