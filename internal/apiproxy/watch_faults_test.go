package apiproxy_test

import (
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func (b *bench) stall(fault string, when scenario.When) *apiproxy.Armed {
	when.Resource = "configmaps"
	return b.inject(scenario.Inject{Fault: fault, When: when})
}

func (b *bench) awaitFired(armed *apiproxy.Armed) {
	b.Helper()
	b.eventually("the fault to fire", func() bool { return armed.Fired() > 0 })
}

func TestAnInformerListsAndWatchesInItsOwnDialect(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		b.put("a", "1")
		o := b.observe(d)
		b.put("a", "2")
		b.remove("a")
		o.awaitCurrent()
		o.awaitEvents("add a=1", "update a=2", "delete a=2")
		// A streamed list is recorded as both, in one request.
		b.want("requests", b.requests(), "list configmaps 200", "watch configmaps 200")
	})
}

func TestLagHoldsEventsBackAndThenDeliversThemInOrder(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		o := b.observe(d)
		b.put("a", "1")
		armed := b.stall(apiproxy.Lag, scenario.When{})
		b.put("a", "2")
		b.put("b", "1")
		b.remove("a")
		b.awaitFired(armed)
		o.awaitEvents("add a=1")
		if current, err := b.configMaps(d).Get(b.Context(), "b", metav1.GetOptions{}); err != nil || describe(current) != "b=1" {
			b.Errorf("a read past the cache gave %v, %v", current, err)
		}
		armed.Heal()
		o.awaitEvents("add a=1", "update a=2", "add b=1", "delete a=2")
	})
}

func TestLagBeginsAtTheEventThatWhenChooses(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	one, two := b.observe(dialect{}), b.observe(dialect{protobuf: true})
	armed := b.stall(apiproxy.Lag, scenario.When{Name: "b", Nth: 2})
	for _, change := range [][2]string{{"b", "1"}, {"a", "1"}, {"b", "2"}, {"a", "2"}} {
		b.put(change[0], change[1])
	}
	b.eventually("both watches to stall", func() bool { return armed.Fired() == 2 })
	one.awaitEvents("add b=1", "add a=1")
	two.awaitEvents("add b=1", "add a=1")
}

func TestLagThatIsHealedAtOnceHasStillFired(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	o := b.observe(dialect{})
	unfired := b.stall(apiproxy.Lag, scenario.When{Name: "never"})
	for _, value := range []string{"1", "2", "3", "4", "5"} {
		armed := b.stall(apiproxy.Lag, scenario.When{})
		b.put("a", value)
		b.revision()
		if armed.Heal(); armed.Fired() != 1 {
			t.Errorf("it fired %d times", armed.Fired())
		}
	}
	if unfired.Heal(); unfired.Fired() != 0 {
		t.Error("a lag fired on another object")
	}
	o.awaitCurrent()
}

func TestSkipMakesAnInformerListAgainAndMissTheStatesBetween(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		o := b.observe(d)
		b.put("a", "1")
		b.put("b", "1")
		armed := b.stall(apiproxy.Skip, scenario.When{})
		b.put("a", "2")
		b.put("a", "3")
		b.put("fleeting", "1")
		b.remove("fleeting")
		b.put("b", "2")
		b.remove("b")
		b.awaitFired(armed)
		armed.Heal()
		b.eventually("four events", func() bool { return len(o.seen()) >= 4 })
		seen := o.seen()
		slices.Sort(seen[2:])
		b.want("events", seen, "add a=1", "add b=1", "delete b=1 (unseen)", "update a=3")
	})
}

func TestRewindServesAnOldViewOnlyToThoseWhoAskForAnyVersion(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		b.put("a", "1")
		then := b.revision()
		b.remove("a")
		b.put("b", "1")
		b.revision()
		armed := b.faults.Arm(apiproxy.Fault{Parties: []history.Party{party}, Inject: scenario.Inject{Fault: apiproxy.Rewind}, Revision: then})

		current, err := b.configMaps(d).List(b.Context(), ours)
		if b.must(err); len(current.Items) != 1 || current.Items[0].Name != "b" || armed.Fired() != 0 {
			b.Errorf("a consistent list gave %v, and the fault has fired %d times", current.Items, armed.Fired())
		}
		o := b.observe(d)
		b.put("b", "2")
		b.want("the cache", o.cached(), "a=1")
		if refused := slices.Contains(b.requests(), "watch configmaps 422 rewind"); refused == d.plainLists || armed.Fired() != 1 {
			b.Errorf("it fired %d times on %q", armed.Fired(), b.requests())
		}
		armed.Heal()
		o.awaitCurrent()
	})
}

func TestAnInformerGetsOverErrorsInItsListsAndWatches(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		b.put("a", "1")
		list := b.inject(scenario.Inject{Fault: apiproxy.Error, When: scenario.When{Verb: "list"}, Times: 1})
		b.observe(d).awaitCurrent()
		if list.Fired() != 1 {
			b.Errorf("an error on lists fired %d times", list.Fired())
		}
	})
}

func TestAnOutageBreaksWatchesAndRefusesEveryRequestUntilItIsHealed(t *testing.T) {
	eachDialect(t, func(b *bench, d dialect) {
		o := b.observe(d)
		b.put("a", "1")
		o.awaitEvents("add a=1")
		armed := b.inject(scenario.Inject{Fault: apiproxy.Outage})
		if armed.Fired() != 1 {
			b.Errorf("it broke %d watches", armed.Fired())
		}
		b.put("a", "2")
		if _, err := b.client(d).CoordinationV1().Leases("default").Get(b.Context(), "any", metav1.GetOptions{}); !apierrors.IsServiceUnavailable(err) {
			b.Errorf("a read of a lease gave %v", err)
		}
		b.want("the cache", o.cached(), "a=1")
		armed.Heal()
		o.awaitCurrent()
	})
}
