package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
)

// planner is one way to explore. It does no I/O.
type planner interface {
	// families are the values of --faults that select its plans.
	families() []string
	// plans derives plans from one baseline.
	plans(s *exploredScenario, r *trace) []*plan
}

// planners are all the ways to explore. Their order breaks ties between plans of one priority.
var planners = []planner{
	writePlanner{},
	downtimePlanner{},
	watchPlanner{},
	rewindPlanner{},
	machinePlanner{},
	upgradePlanner{},
}

// Families are the kinds of fault that can be planned.
func Families() (families []string) {
	for _, planner := range planners {
		for _, family := range planner.families() {
			families = appendNew(families, family)
		}
	}
	return families
}

// plans derives every plan from the baselines. It has learned from them already.
func (s *exploredScenario) plans(baselines []*baseline) []*plan {
	traces := make([]*trace, len(baselines))
	for i, b := range baselines {
		traces[i] = s.read(b)
	}
	var plans []*plan
	for _, planner := range planners {
		var each [][]*plan
		for _, r := range traces {
			each = append(each, planner.plans(s, r))
		}
		plans = append(plans, merge(each)...)
	}
	return slices.DeleteFunc(plans, func(p *plan) bool { return !s.canInject(p) || traces[0].conflicts(p) })
}

// merge joins the plans of several baselines. The first of a series of alike
// requests is planned if any baseline made it; a later one, only if all did.
func merge(each [][]*plan) (merged []*plan) {
	type occurrence struct {
		planID
		repeat int
	}
	var order []occurrence
	versions := map[occurrence][]*plan{}
	for _, plans := range each {
		repeats := map[planID]int{}
		for _, p := range plans {
			o := occurrence{p.id(), repeats[p.id()]}
			repeats[o.planID]++
			if versions[o] = append(versions[o], p); len(versions[o]) == 1 {
				order = append(order, o)
			}
		}
	}
	taken := map[plan]bool{}
	for _, o := range order {
		// The earliest is the surest to come again.
		p := slices.MinFunc(versions[o], func(a, b *plan) int { return cmp.Compare(a.fault.selector().Nth, b.fault.selector().Nth) })
		// Plans that differ only in these would make the same run.
		run := *p
		run.target, run.priority = "", 0
		if !taken[run] && (o.repeat == 0 || len(versions[o]) == len(each)) {
			taken[run], merged = true, append(merged, p)
		}
	}
	return merged
}

// canInject is false of a crash from which the client would not come back, and of one that cannot be aimed again.
func (s *exploredScenario) canInject(p *plan) bool {
	if name, isPod := history.Party(p.client).Pod(); isPod {
		return p.has(hitsPods) || !p.has(startsController) && !strings.Contains(name, "*")
	}
	for _, controller := range s.Scenario.Controllers {
		if controller.Name == p.client {
			return controller.Spec.Preview().Restart || !p.has(restartsClient)
		}
	}
	return false
}

// conflicts is true of a plan that would start a controller which the scenario itself keeps from running.
func (r *trace) conflicts(p *plan) bool {
	return p.has(startsController) && (r.stages[p.stage].faulted[p.client] || p.spans && r.stages[p.stage+1].faulted[p.client])
}

// prioritise puts likelier plans first, and among equals takes turns between the
// scenarios and the faults, so that a small budget tries some of everything.
func prioritise(plans []*plan) {
	type queue struct {
		scenario *exploredScenario
		kind     string
		priority priority
	}
	lengths, turn := map[queue]int{}, map[*plan]int{}
	for _, p := range plans {
		q := queue{p.scenario, p.fault.kind(), p.priority}
		turn[p] = lengths[q]
		lengths[q]++
	}
	slices.SortStableFunc(plans, func(a, b *plan) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(turn[a], turn[b]))
	})
}
