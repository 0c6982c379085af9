package explore

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/report"
)

// inTurn gives plans in the order in which a queue gives them out.
func inTurn(plans []*plan) (ordered []*plan) {
	q := queueOf(plans)
	for p := q.take(true); p != nil; p = q.take(true) {
		ordered = append(ordered, p)
	}
	return ordered
}

func queueOf(plans []*plan) *queue {
	q := newQueue()
	for _, p := range plans {
		q.add(p)
	}
	return q
}

func everyPlan(t *testing.T) (plans []*plan) {
	s, r := plannedFrom(t, everything, recreating...)
	for _, planner := range planners {
		plans = append(plans, planner.plans(s, r)...)
	}
	return slices.DeleteFunc(plans, func(p *plan) bool { return !(Options{}).wants(p) })
}

func TestEveryFamilyHasATurnBeforeAnyKindOfFaultHasItsSecond(t *testing.T) {
	waiting := slices.DeleteFunc(DefaultFamilies(), func(family string) bool { return family == pair })
	served := map[lane]bool{}
	for _, p := range inTurn(everyPlan(t)) {
		if served[p.lane()] {
			break
		}
		served[p.lane()], waiting = true, slices.DeleteFunc(waiting, func(family string) bool { return family == p.family() })
	}
	if len(waiting) > 0 {
		t.Errorf("%q are still waiting", waiting)
	}
}

func TestARequestAtWhichAFaultLedToNewBehaviourComesFirst(t *testing.T) {
	s := everyPlan(t)[0].scenario
	at := func(f requestFault, target string) *plan {
		return &plan{scenario: s, fault: f, target: target, priority: high}
	}
	crashing, fails := requestFault{name: crash}, requestFault{name: "error"}
	for _, lively := range []string{"p", "q"} {
		q := queueOf([]*plan{at(fails, "first"), at(fails, "p"), at(fails, "q")})
		q.take(true)
		for _, target := range []string{"p", "q"} {
			q.note(at(crashing, target), target == lively)
		}
		if next := q.take(true); next.target != lively {
			t.Errorf("%s comes before %s", next.target, lively)
		}
	}
}

func TestARunIsHandedOnlyToAPlanThatBeginsWhereItIsOrLater(t *testing.T) {
	plans := everyPlan(t)
	for _, first := range plans {
		if !first.shares() {
			continue
		}
		first.scenario.alike = nil
		c, q := &course{checkpoint: first.stage + 1, earlier: []*plan{first}}, queueOf(plans)
		for next := q.takeFor(c, false); next != nil; next = q.takeFor(c, false) {
			if next.firstStage() < c.checkpoint || next.launch() != first.launch() || first.has(byUser) && !next.has(byUser) {
				t.Fatalf("%s goes on with the run of %s", next, first)
			}
		}
		if first.stage == 0 && first.family() == crash && len(q.waiting) == len(plans) {
			t.Errorf("nothing goes on with the run of %s", first)
		}
	}
}

func TestARunThatIsBackInAnEarlierStateServesThePlansFromThere(t *testing.T) {
	plans := everyPlan(t)
	s, last := plans[0].scenario, len(plans[0].scenario.stages)
	at := func(stage int) *plan {
		return &plan{scenario: s, fault: crashAfter(outcome.Selector{}), stage: stage}
	}
	c := &course{checkpoint: last, earlier: []*plan{at(last - 1)}}
	if s.alike = nil; c.distance(at(1)) >= 0 {
		t.Error("a run goes back to a state that it is not in")
	}
	s.alike = map[int][]int{last: {1}}
	if got := []int{c.distance(at(0)), c.distance(at(1)), c.distance(at(2))}; !slices.Equal(got, []int{-1, 0, 1}) {
		t.Errorf("the distances are %v", got)
	}
}

func TestNoProcessHasAWatchBrokenTwice(t *testing.T) {
	s := everyPlan(t)[0].scenario
	outage, restart := &plan{scenario: s, fault: outageFault{}, stage: 1}, &plan{scenario: s, fault: downtimeFault{}, stage: 1}
	if (&course{checkpoint: 1, earlier: []*plan{restart, outage}}).distance(outage) >= 0 {
		t.Error("a second outage would wait out the back-off from the first")
	}
	if (&course{checkpoint: 1, earlier: []*plan{outage, restart}}).distance(outage) != 0 {
		t.Error("a new process has no back-off, and can have another")
	}
}

func TestAResumedSearchRunsAgainOnlyWhatLedToPlansThatAreLeft(t *testing.T) {
	plans := everyPlan(t)
	fresh := func() *explorer {
		return &explorer{queue: newQueue(), planned: map[string]*plan{}, done: map[string]bool{}, left: map[string]int{}}
	}
	first := fresh()
	first.enqueue(plans[0], plans[1], plans[2], plans[1].sibling(downtimeFault{}, high))
	first.finished(plans[0], true)
	first.finished(plans[1], true)
	first.forgetUnfinishedLines()
	second := fresh()
	second.resume(&report.Exploration{Done: first.done})
	second.enqueue(plans[:3]...)
	if !slices.Equal(second.queue.waiting, plans[1:3]) || second.progress != (report.ExplorationProgress{Planned: 3, Ran: 1, Fired: 1}) {
		t.Errorf("it has %v, and counts %+v", second.queue.waiting, second.progress)
	}
}
