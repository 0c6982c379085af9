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
	staleKindPlanner{},
	readPlanner{},
	refusalPlanner{},
	conflictPlanner{},
	outagePlanner{},
	startupPlanner{},
	deposedPlanner{},
	execPlanner{},
	connectionPlanner{},
	podPlanner{},
	hastePlanner{},
	driftPlanner{},
	specPlanner{},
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
	return append(families, pair)
}

// DefaultFamilies are those that are tried unless others are named.
func DefaultFamilies() []string { return slices.DeleteFunc(Families(), isOnRequest) }

func isOnRequest(family string) bool {
	return family == upgrade || slices.Contains(machinePlanner{}.families(), family)
}

// plans derives every plan from the baselines. It has learned from them already.
func (s *exploredScenario) plans(baselines []*baseline) []*plan {
	traces := make([]*trace, len(baselines))
	for i, b := range baselines {
		traces[i] = s.read(b)
	}
	s.usual, s.watchers, s.spell = usualWrites(traces), map[string]bool{}, traces[0].spell
	for _, client := range traces[0].watchers() {
		s.watchers[client] = true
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
		p := slices.MinFunc(versions[o], func(a, b *plan) int { return cmp.Compare(a.selector().Nth, b.selector().Nth) })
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
