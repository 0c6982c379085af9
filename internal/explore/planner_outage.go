package explore

import (
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
)

// outagePlanner takes the API server away for a moment: as each stage begins, and in the middle of it.
type outagePlanner struct{}

func (outagePlanner) families() []string { return []string{apiproxy.Outage} }

func (outagePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		for _, controller := range s.Scenario.Controllers {
			if recorded.reacts(controller.Name, 0) {
				plans = append(plans, &plan{scenario: s, fault: outageFault{}, client: controller.Name, stage: stage, priority: medium})
			}
		}
		moments := s.moments(r, stage)
		for i, a := range moments {
			if momentPriority(i, len(moments)) == high {
				plans = append(plans, a.plan(s, stage, outageFault{at: a.moment()}, medium))
			}
		}
	}
	return plans
}

// outageFault begins with the stage, unless it has a moment.
type outageFault struct{ at moment }

func (outageFault) kind() string { return apiproxy.Outage }

func (outageFault) family() string { return apiproxy.Outage }

func (outageFault) effects() effects { return failsRequest | breaksWatch }

func (f outageFault) selector() outcome.Selector { return f.at.when }

func (outageFault) describe(p *plan) string { return p.midway(apiproxy.Outage) }

func (outageFault) tell(p *plan) string {
	return p.during() + " the API server went away for a moment" + p.justBefore()
}

// duration is short, since clients back off ever further.
func (outageFault) duration(*plan) time.Duration { return time.Second }

func (f outageFault) write(w *scriptWriter) {
	step := w.injectStep(apiproxy.Outage, outcome.Selector{})
	step.For = w.lasts.String()
	w.plantAt(f.at, step)
}
