package explore

import (
	"fmt"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// conflictPlanner has somebody else write an object between the controller's read and its update.
// The conflict is a real one, with its events: a controller may rightly count on those to wake it.
type conflictPlanner struct{}

const conflict = "conflict"

func (conflictPlanner) families() []string { return []string{conflict} }

func (conflictPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage := range r.stages {
		for _, a := range s.moments(r, stage) {
			if a.Verb != "update" && a.Verb != "patch" || a.changed == nil || a.changed.Type == history.Created || a.Namespace != r.namespace || !strings.Contains(r.ref(a.changed), "/") {
				continue
			}
			// A patch conflicts only if it names a version, which the history does not say.
			rank := low
			if a.Verb == "update" && a.Subresource == "" {
				rank = high
			} else if a.Verb == "update" {
				rank = medium
			}
			plans = append(plans, a.plan(s, stage, conflictFault{at: a.moment(), ref: r.ref(a.changed)}, rank))
		}
	}
	return plans
}

// conflictFault annotates an object, and takes that back, while a write to it is held.
type conflictFault struct {
	at  moment
	ref string
}

func (conflictFault) kind() string { return conflict }

func (conflictFault) family() string { return conflict }

func (conflictFault) effects() effects { return failsRequest }

func (f conflictFault) selector() outcome.Selector { return f.at.when }

func (conflictFault) describe(p *plan) string { return p.onTarget() + ", " + p.atStages() }

func (f conflictFault) tell(p *plan) string {
	return fmt.Sprintf("%s somebody else wrote %s just before the request of %s to %s", p.during(), f.ref, p.who(), p.target)
}

func (conflictFault) duration(*plan) time.Duration { return 0 }

func (f conflictFault) write(w *scriptWriter) {
	annotate := func(value string) added {
		return added{Verb: "patch", Target: f.ref, Merge: rawJSON(`{"metadata":{"annotations":{"seatrial.dev/touched":` + value + `}}}`)}
	}
	w.interrupt(f.at, plantedName)
	w.plant(annotate(`"yes"`), annotate("null"), added{Heal: plantedName})
}
