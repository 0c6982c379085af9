package explore

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// downtimePlanner keeps a controller down through each stage that it reacted to, so
// that it finds the result and hears of no event.
type downtimePlanner struct{}

func (downtimePlanner) families() []string { return []string{crash} }

func (downtimePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for _, controller := range s.Scenario.Controllers {
		for stage, recorded := range r.stages {
			if !recorded.reacts(controller.Name, 0) {
				continue
			}
			p := plan{scenario: s, fault: downtimeFault{}, client: controller.Name, stage: stage, priority: high}
			if stage == 0 {
				p.priority = low
			}
			if plans = append(plans, new(p)); s.canSpan(r, stage) {
				p.spans, p.priority = true, max(p.priority, medium)
				plans = append(plans, &p)
			}
		}
	}
	return plans
}

// downtimeFault kills a controller, and keeps it down while the plan's stages run.
type downtimeFault struct{}

func (downtimeFault) kind() string { return "kill" }

func (downtimeFault) family() string { return crash }

func (downtimeFault) effects() effects { return restartsClient | startsController }

func (downtimeFault) selector() outcome.Selector { return outcome.Selector{} }

func (downtimeFault) describe(p *plan) string { return "crash and stay down, " + p.atStages() }

func (downtimeFault) duration(p *plan) time.Duration { return p.stagesDuration() }

func (downtimeFault) edits(p *plan, duration time.Duration) []edit {
	step := added{Kill: "controller/" + p.client, Down: duration.String(), Name: plantedName}
	return []edit{{stage: p.stage, step: step, planted: true}}
}

// fires is true from the first event on, since a kill waits for no request.
func (downtimeFault) fires(*history.Fault) bool { return true }

func (downtimeFault) brokenWatch() (schema.GroupResource, bool) { return schema.GroupResource{}, false }

func (downtimeFault) narrate(event *history.Fault) string {
	if event.Phase == history.Ended {
		return faultEnds
	}
	return "> " + clientOf(event.Parties[0]) + " is killed, and stays down"
}
