package explore

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// mostOwnWrites is how many of a client's own writes to one object a lag is begun at.
const mostOwnWrites = 3

// watchPlanner stalls each watch at the changes that its client reacted to.
type watchPlanner struct{}

func (watchPlanner) families() []string { return []string{apiproxy.Lag, apiproxy.Skip} }

func (watchPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for _, client := range r.watchers() {
		for stage := range r.stages {
			for _, resource := range r.watched[client] {
				plans = append(plans, watchPlans(s, r, client, stage, resource)...)
			}
		}
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return int(a.priority - b.priority) })
	return plans
}

// watchPlans are those for one watch in one stage.
func watchPlans(s *exploredScenario, r *trace, client string, stage int, resource schema.GroupResource) (plans []*plan) {
	of := func(stage int) []change {
		return slices.DeleteFunc(slices.Clone(r.stages[stage].changes), func(c change) bool { return c.resource() != resource || !r.seen[client][c.Key] })
	}
	changes := of(stage)
	if !slices.ContainsFunc(changes, func(c change) bool { return !c.idle }) {
		return nil
	}
	// add begins the stall at one change, and lets those before it through.
	add := func(kind string, from int, rank priority) *plan {
		f := watchFault{apiFault: kind, when: outcome.Selector{Resource: r.spell(resource)}}
		target := f.when.Resource
		if from > 0 {
			f.when.Name = r.glob(resource, changes[from].Name)
			target += " from " + f.when.Name
		}
		for _, earlier := range changes[:from] {
			if r.glob(resource, earlier.Name) == f.when.Name {
				f.when.Nth = max(f.when.Nth, 1) + 1
			}
		}
		p := &plan{scenario: s, fault: f, client: client, stage: stage, target: target, priority: rank}
		plans = append(plans, p)
		return p
	}

	if first := changes[0]; first.client != client && r.stages[stage].reacts(client, first.seq) {
		// A client that misses what others did has only the state to go by.
		add(apiproxy.Skip, 0, high)
		add(apiproxy.Lag, 0, medium)
	}
	ownWrites, ended := map[string]int{}, false
	for _, i := range distinctChanges(r, changes) {
		c, glob := changes[i], r.glob(resource, changes[i].Name)
		switch {
		case c.idle:
		case c.client == client && ownWrites[glob] < mostOwnWrites:
			// A client that does not see its own write may make it again.
			rank := low
			if ownWrites[glob]++; ownWrites[glob] == 1 {
				rank = medium
			}
			if c.verb == "create" || c.verb == "delete" {
				rank = high
			}
			add(apiproxy.Lag, i, rank)
			if i == 0 {
				add(apiproxy.Skip, 0, low)
			}
		case c.client != client && i > 0 && !ended && isEnding(c) && r.stages[stage].reacts(client, c.seq):
			ended = true
			add(apiproxy.Skip, i, medium)
		}
	}
	if s.canSpan(r, stage) && len(of(stage+1)) > 0 && changes[0].client != client && (r.stages[stage+1].reacts(client, 0) || r.stages[stage].reacts(client, 0)) {
		add(apiproxy.Skip, 0, high).spans = true
		add(apiproxy.Lag, 0, medium).spans = true
	}
	return plans
}

func isEnding(c change) bool { return c.Type == history.Deleted || isTerminating(c.Change) }

// watchFault holds back the events of one watch, and then delivers or drops them.
type watchFault struct {
	apiFault string
	when     outcome.Selector
}

func (f watchFault) kind() string { return f.apiFault }

func (f watchFault) family() string { return f.apiFault }

func (f watchFault) effects() effects {
	if f.apiFault == apiproxy.Skip {
		return staleView | breaksWatch
	}
	return staleView
}

func (f watchFault) selector() outcome.Selector { return f.when }

func (watchFault) describe(p *plan) string { return p.onTarget() + ", " + p.atStages() }

func (watchFault) duration(p *plan) time.Duration { return p.stagesDuration() }

func (f watchFault) tell(p *plan) string {
	if f.apiFault == apiproxy.Skip {
		return p.during() + " " + p.who() + " missed the events of " + p.target + ", and listed them again"
	}
	return p.during() + " the events of " + p.target + " were late in reaching " + p.who()
}

func (f watchFault) write(w *scriptWriter) {
	step := w.injectStep(f.apiFault, f.when)
	step.Lasts = w.lasts.String()
	w.plant(step)
}
