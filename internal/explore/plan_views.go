package explore

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// mostEchoes is how many of a client's own writes to one object a lag is begun at.
const mostEchoes = 3

// watchPlans stalls each watch at the changes that its client reacted to.
func (s *subject) watchPlans(r *record) (plans []*plan) {
	for _, client := range r.watchers() {
		for stage := range r.stages {
			for _, resource := range r.watched[client] {
				plans = append(plans, s.stalls(r, client, stage, resource)...)
			}
		}
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return int(a.yield - b.yield) })
	return plans
}

func (s *subject) stalls(r *record, client string, stage int, resource schema.GroupResource) (plans []*plan) {
	of := func(stage int) []change {
		return slices.DeleteFunc(slices.Clone(r.stages[stage].changes), func(c change) bool { return c.resource() != resource || !r.seen[client][c.Key] })
	}
	changes := of(stage)
	if !slices.ContainsFunc(changes, func(c change) bool { return !c.idle }) {
		return nil
	}
	whole := plan{subject: s, client: client, stage: stage, resource: resource, target: r.spell(resource)}
	whole.when.Resource = whole.target
	add := func(p plan, fault string, y yield) {
		p.fault, p.yield = fault, y
		plans = append(plans, &p)
	}
	// from begins the stall at one change, and lets those before it through.
	from := func(i int) plan {
		p, glob := whole, r.glob(resource, changes[i].Name)
		if i == 0 {
			return p
		}
		p.when.Name, p.target = glob, p.target+" from "+glob
		for _, earlier := range changes[:i] {
			if r.glob(resource, earlier.Name) == glob {
				p.when.Nth = max(p.when.Nth, 1) + 1
			}
		}
		return p
	}

	if first := changes[0]; first.client != client && r.stages[stage].reacts(client, first.seq) {
		// A client that misses what others did has only the state to go by.
		add(whole, apiproxy.Skip, likely)
		add(whole, apiproxy.Lag, possible)
	}
	echoes, ended := map[string]int{}, false
	for _, i := range distinctChanges(r, changes) {
		c, glob := changes[i], r.glob(resource, changes[i].Name)
		switch {
		case c.idle:
		case c.client == client && echoes[glob] < mostEchoes:
			// A client that does not see its own write may make it again.
			y := unlikely
			if echoes[glob]++; echoes[glob] == 1 {
				y = possible
			}
			if add(from(i), apiproxy.Lag, y); c.verb == "create" || c.verb == "delete" {
				plans[len(plans)-1].yield = likely
			}
			if i == 0 {
				add(whole, apiproxy.Skip, unlikely)
			}
		case c.client != client && i > 0 && !ended && isEnding(c) && r.stages[stage].reacts(client, c.seq):
			ended = true
			add(from(i), apiproxy.Skip, possible)
		}
	}
	if s.canSpan(r, stage) && len(of(stage+1)) > 0 && changes[0].client != client && r.stages[stage+1].reacts(client, 0) {
		whole.spans = true
		add(whole, apiproxy.Skip, likely)
		add(whole, apiproxy.Lag, possible)
	}
	return plans
}

// distinctChanges gives the indexes of the changes, without those to the middle of a series of alike objects.
func distinctChanges(r *record, changes []change) []int {
	indexes := make([]int, len(changes))
	for i := range indexes {
		indexes[i] = i
	}
	glob := func(i int) string { return r.glob(changes[i].resource(), changes[i].Name) }
	return thin(indexes, mostSiblings, func(i int) string { return number.ReplaceAllString(glob(i), "#") }, glob)
}

func isEnding(c change) bool { return c.Type == history.Deleted || isTerminating(c.Change) }

// canSpan reports whether the next stage's steps could run while the controller
// knows nothing of this one's: the stage only pauses or deletes, and no finalizer
// of the controller's holds anything up.
func (s *subject) canSpan(r *record, stage int) bool {
	if stage+1 == len(s.stages) || !slices.ContainsFunc(s.stepsOf(stage+1), disturbs) {
		return false
	}
	finalized := func(c change) bool { return c.Type == history.Deleted && c.client != "" && isTerminating(c.Change) }
	needsController := func(step scenario.Step) bool {
		return waits(step) && !pauses(step) && step.Verb != "delete" && step.Verb != "absent"
	}
	// There is no telling what a command counts on.
	isCommand := func(step scenario.Step) bool { return step.Verb == "run" }
	return !slices.ContainsFunc(r.stages[stage].changes, finalized) &&
		!slices.ContainsFunc(s.stepsOf(stage), needsController) && !slices.ContainsFunc(s.stepsOf(stage+1), isCommand)
}

func (s *subject) stepsOf(stage int) []scenario.Step {
	return s.Scenario.Steps[s.stages[stage].from:s.stages[stage].to]
}

// rewindPlans restarts a controller on a view from before something was deleted or replaced.
func (s *subject) rewindPlans(r *record) (plans []*plan) {
	for _, client := range r.watchers() {
		for since, recorded := range r.stages {
			add := func(stage int, beforeDeleting, target string, y yield) {
				for s.stages[stage].checkpoint == 0 {
					stage++
				}
				plans = append(plans, &plan{subject: s, fault: apiproxy.Rewind, client: client, stage: stage, since: since, beforeDeleting: beforeDeleting, target: target, yield: y})
			}
			deletions := slices.DeleteFunc(slices.Clone(recorded.changes), func(c change) bool { return c.client != client || c.Type != history.Deleted && c.verb != "delete" })
			for _, i := range distinctChanges(r, deletions) {
				c := deletions[i]
				target := fmt.Sprintf("%s was deleted", history.Key{Kind: c.Kind, Name: r.glob(c.resource(), c.Name)})
				if again := r.createdAgain(since, c); again >= 0 {
					add(again, r.ref(c.Change), target, likely)
				} else {
					add(since, r.ref(c.Change), target, unlikely)
				}
			}
			if since == 0 || !recorded.reacts(client, 0) {
				continue
			}
			// The view is of a cluster at rest, with the specs that this stage replaces.
			again := since
			for _, c := range recorded.changes {
				if c.Type == history.Deleted {
					again = max(again, r.createdAgain(since, c))
				}
			}
			add(again, "", s.place(since), possible)
		}
	}
	return plans
}

// createdAgain returns the first stage in which a deleted object's name is taken again, or -1.
func (r *record) createdAgain(from int, deleted change) int {
	for stage := from; stage < len(r.stages); stage++ {
		if slices.ContainsFunc(r.stages[stage].changes, func(c change) bool {
			return c.Type == history.Created && c.Key == deleted.Key && c.Revision > deleted.Revision
		}) {
			return stage
		}
	}
	return -1
}
