package explore

import "time"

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

func (downtimeFault) describe(p *plan) string { return "crash and stay down, " + p.atStages() }

func (downtimeFault) tell(p *plan) string { return p.during() + " " + p.who() + " was down" }

func (downtimeFault) duration(p *plan) time.Duration { return p.stagesDuration() }

func (downtimeFault) write(w *scriptWriter) {
	w.plant(added{Kill: "controller/" + w.client, Down: w.lasts.String(), Name: plantedName})
}
