package explore

import (
	"fmt"
	"slices"
	"strings"
	"time"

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
			add := func(stage int, f rewindFault, target string, rank priority) {
				plans = append(plans, s.rewindPlan(client, since, stage, f, target, rank))
			}
			deletions := slices.DeleteFunc(slices.Clone(recorded.changes), func(c change) bool { return c.client != client || c.Type != history.Deleted && c.verb != "delete" })
			for _, i := range distinctChanges(r, deletions) {
				c := deletions[i]
				f, target := rewindFault{beforeDeleting: r.ref(c.Change)}, fmt.Sprintf("before %s was deleted", history.Key{Kind: c.Kind, Name: r.glob(c.resource(), c.Name)})
				if again := r.createdAgain(since, c); again >= 0 {
					add(again, f, target, high)
				} else {
					add(since, f, target, low)
				}
			}
			if since == 0 || !recorded.reacts(client, 0) {
				continue
			}
			// The view is of a cluster at rest, with the specs that this stage replaces.
			add(r.undoneBy(since), rewindFault{}, "before "+s.place(since), medium)
			if since+1 < len(r.stages) && s.canInterrupt(since) {
				// The view has a change that is yet to be acted on, and that a later one has overtaken.
				add(max(since+1, r.undoneBy(since)), rewindFault{afterWrites: true}, "just after "+s.place(since), medium)
			}
		}
	}
	return plans
}

// rewindPlan goes back to one stage from the checkpoint after another.
func (s *exploredScenario) rewindPlan(client string, since, stage int, f rewindFault, target string, rank priority) *plan {
	for s.stages[stage].checkpoint == 0 {
		stage++
	}
	return &plan{scenario: s, fault: f, client: client, stage: stage, atRest: true, reach: stage + 1 - since, target: target, variant: since, priority: rank}
}

// undoneBy returns the stage by which all that one has deleted, and that comes back, is there again.
func (r *trace) undoneBy(stage int) int {
	again := stage
	for _, c := range r.stages[stage].changes {
		if c.Type == history.Deleted {
			again = max(again, r.createdAgain(stage, c))
		}
	}
	return again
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

// rewindFault restarts a controller after the plan's stage, on a view of the plan's first.
type rewindFault struct {
	// The view is of that stage's start, unless one of these moves it on.
	beforeDeleting string
	afterWrites    bool
	// resource is the one kind that is stale, or empty for all.
	resource string
}

func (f rewindFault) kind() string { return f.family() }

func (f rewindFault) family() string {
	if f.resource != "" {
		return staleKind
	}
	return apiproxy.Rewind
}

func (rewindFault) effects() effects { return restartsClient | startsController | staleView }

func (f rewindFault) describe(p *plan) string {
	if f.resource != "" {
		return "rewind of " + p.target + ", " + p.atStages()
	}
	return "rewind to " + p.target + ", " + p.atStages()
}

func (f rewindFault) tell(p *plan) string {
	view := "the cluster"
	if f.resource != "" {
		view = f.resource + ", and of nothing else,"
	}
	return fmt.Sprintf("%s %s restarted with a view of %s from %s", p.during(), p.who(), view, strings.TrimPrefix(p.target, f.resource+" to "))
}

// duration is a limit: a trial ends the fault as soon as the controller has done with what it saw.
func (rewindFault) duration(p *plan) time.Duration {
	return 4*time.Second + p.scenario.pace.Round(time.Second)
}

func (f rewindFault) write(w *scriptWriter) {
	const mark = "rewind-point"
	if f.afterWrites {
		w.writes()
	}
	w.add(added{Step: outcome.Step{Mark: mark}})
	w.upTo(w.stage + 1)
	step := w.injectStep(apiproxy.Rewind, outcome.Selector{Resource: f.resource})
	step.To, step.BeforeDeleting, step.For = mark, f.beforeDeleting, w.lasts.String()
	w.plant(step)
	w.judgeAgain(nil)
}
