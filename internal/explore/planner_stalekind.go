package explore

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
)

// staleKindPlanner restarts a controller on an old view of one kind, beside a current one of the others.
type staleKindPlanner struct{}

const staleKind = "stale-kind"

func (staleKindPlanner) families() []string { return []string{staleKind} }

func (staleKindPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	add := func(client string, since, stage int, f rewindFault, resource schema.GroupResource, target string, rank priority) {
		if f.resource = r.spell(resource); len(r.watched[client]) > 1 {
			plans = append(plans, s.rewindPlan(client, since, stage, f, f.resource+" to "+target, rank))
		}
	}
	firstChange := func(client string, stage int, resource schema.GroupResource) *change {
		changes := r.stages[stage].changes
		if at := slices.IndexFunc(changes, func(c change) bool { return c.resource() == resource && !c.idle && r.seen[client][c.Key] }); at >= 0 {
			return &changes[at]
		}
		return nil
	}
	// With every kind stale, a write that is refused often keeps the controller from the one that does harm. So each
	// view that is in the middle of a stage is also tried for the kind alone with whose change that stage began.
	for _, p := range (rewindPlanner{}).plans(s, r) {
		f, since := p.fault.(rewindFault), p.firstStage()
		if changes := r.stages[since].changes; f != (rewindFault{}) && len(changes) > 0 && firstChange(p.client, since, changes[0].resource()) != nil {
			add(p.client, since, p.stage, f, changes[0].resource(), p.target, max(high, p.priority-1))
		}
	}
	for _, client := range r.watchers() {
		for since, recorded := range r.stages {
			for _, resource := range r.watched[client] {
				first := firstChange(client, since, resource)
				if first == nil || !recorded.reacts(client, 0) {
					continue
				}
				// A controller that sees the parts and not what the user asked for may take them for orphans.
				rank := low
				if first.client != client && s.definesResource(resource) {
					rank = high
				} else if first.Type != history.Updated {
					rank = medium
				}
				add(client, since, r.undoneBy(since), rewindFault{}, resource, "before "+s.place(since), rank)
			}
		}
	}
	return plans
}
