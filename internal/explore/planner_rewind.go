package explore

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// rewindPlanner restarts a controller on a view from before something was deleted or replaced.
type rewindPlanner struct{}

func (rewindPlanner) families() []string { return []string{apiproxy.Rewind} }

func (rewindPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for _, client := range r.watchers() {
		for since, recorded := range r.stages {
			add := func(stage int, beforeDeleting, target string, rank priority) {
				for s.stages[stage].checkpoint == 0 {
					stage++
				}
				f := rewindFault{since: since, beforeDeleting: beforeDeleting}
				plans = append(plans, &plan{scenario: s, fault: f, client: client, stage: stage, target: target, variant: since, priority: rank})
			}
			deletions := slices.DeleteFunc(slices.Clone(recorded.changes), func(c change) bool { return c.client != client || c.Type != history.Deleted && c.verb != "delete" })
			for _, i := range distinctChanges(r, deletions) {
				c := deletions[i]
				target := fmt.Sprintf("%s was deleted", history.Key{Kind: c.Kind, Name: r.glob(c.resource(), c.Name)})
				if again := r.createdAgain(since, c); again >= 0 {
					add(again, r.ref(c.Change), target, high)
				} else {
					add(since, r.ref(c.Change), target, low)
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
			add(again, "", s.place(since), medium)
		}
	}
	return plans
}

// createdAgain returns the first stage in which a deleted object's name is taken again, or -1.
func (r *trace) createdAgain(from int, deleted change) int {
	for stage := from; stage < len(r.stages); stage++ {
		if slices.ContainsFunc(r.stages[stage].changes, func(c change) bool {
			return c.Type == history.Created && c.Key == deleted.Key && c.Revision > deleted.Revision
		}) {
			return stage
		}
	}
	return -1
}

// rewindFault restarts a controller after the plan's stage, on an old view.
type rewindFault struct {
	// since is the stage whose start the view goes back to, or else beforeDeleting is in it.
	since          int
	beforeDeleting string
}

func (rewindFault) kind() string { return apiproxy.Rewind }

func (rewindFault) family() string { return apiproxy.Rewind }

func (rewindFault) effects() effects { return restartsClient | startsController | staleView }

func (rewindFault) selector() outcome.Selector { return outcome.Selector{} }

func (rewindFault) describe(p *plan) string {
	return "rewind to before " + p.target + ", after " + p.scenario.place(p.stage)
}

// duration is a limit: a trial ends the fault as soon as the controller has done with what it saw.
func (rewindFault) duration(*plan) time.Duration { return 4 * time.Second }

func (f rewindFault) edits(p *plan, duration time.Duration) []edit {
	const mark = "rewind-point"
	step := p.injectStep(duration)
	step.To, step.BeforeDeleting = mark, f.beforeDeleting
	return []edit{
		{stage: f.since, step: added{Step: outcome.Step{Mark: mark}}},
		{stage: p.stage, after: true, step: step, planted: true},
	}
}

func (rewindFault) fires(event *history.Fault) bool { return event.Phase == history.Fired }

func (rewindFault) brokenWatch() (schema.GroupResource, bool) { return schema.GroupResource{}, false }

func (rewindFault) narrate(event *history.Fault) string {
	switch event.Phase {
	case history.Fired:
		return "> " + clientOf(event.Parties[0]) + " restarts on the old view (this takes an API server without streamed lists, or a client that does not ask for them)"
	case history.Ended:
		return faultEnds
	}
	return ""
}
