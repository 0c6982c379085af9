package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

// connectionPlanner refuses, cuts off and delays each request that a controller sends to its application. The history
// does not have those, so it plans the first of each stage, and each one that fires leads to the next.
type connectionPlanner struct{}

const (
	connection = "connection"
	// mostCalls bounds the requests of a stage, since a controller that polls never runs out of them.
	mostCalls = 24
)

func (connectionPlanner) families() []string { return []string{connection} }

func (connectionPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	stubsAnswer := slices.ContainsFunc(s.Scenario.Pods, func(rule scenario.Lazy[scenario.PodRule]) bool { return len(rule.Preview().HTTP) > 0 })
	for stage, recorded := range r.stages {
		pods := slices.Concat(recorded.victims, r.stages[max(0, stage-1)].victims)
		for _, controller := range s.Scenario.Controllers {
			if slices.ContainsFunc(pods, byProgram) || len(pods) > 0 && stubsAnswer {
				plans = append(plans, &plan{scenario: s, fault: connectionFault{way: refused, nth: 1}, client: controller.Name, stage: stage, priority: high})
			}
		}
	}
	return plans
}

// The ways in which a call goes wrong.
const refused, cutOff, delayed = "refused", "cut", "delayed"

// connectionFault hits the nth request of a stage. A delay hits them all.
type connectionFault struct {
	way string
	nth int
}

func (f connectionFault) kind() string { return connection + " " + f.way }

func (connectionFault) family() string { return connection }

func (connectionFault) effects() effects { return failsRequest }

func (f connectionFault) describe(p *plan) string {
	if f.way == delayed {
		return "calls to pods delayed, " + p.atStages()
	}
	return fmt.Sprintf("call %d to a pod %s, %s", f.nth, f.way, p.atStages())
}

func (f connectionFault) tell(p *plan) string {
	switch f.way {
	case delayed:
		return fmt.Sprintf("%s all between %s and the pods took %s longer", p.during(), p.who(), callDelay)
	case refused:
		return fmt.Sprintf("%s request %d of %s to a pod was refused", p.during(), f.nth, p.who())
	}
	return fmt.Sprintf("%s request %d of %s to a pod arrived, but the connection broke before the reply", p.during(), f.nth, p.who())
}

func (f connectionFault) duration(p *plan) time.Duration {
	if f.way == delayed {
		return p.stagesDuration() + 2*callDelay
	}
	return 0
}

func (f connectionFault) write(w *scriptWriter) {
	step := added{Verb: "reset", Target: "controller/" + w.client, SpareAPI: true, Name: plantedName, MayNotFire: true}
	if f.way == delayed {
		step.Verb, step.By, step.For = "slow", callDelay.String(), w.lasts.String()
	} else {
		step.Refuse, step.Nth, step.Times = f.way == refused, f.nth, 1
	}
	w.plant(step)
}

func (f connectionFault) follow(p *plan, _ *trial) (next []*plan) {
	if f.way != refused {
		return nil
	}
	next = append(next, p.sibling(connectionFault{way: cutOff, nth: f.nth}, high))
	if f.nth == 1 {
		next = append(next, p.sibling(connectionFault{way: delayed}, medium))
	}
	if f.nth < mostCalls {
		return append(next, p.sibling(connectionFault{way: refused, nth: f.nth + 1}, high))
	}
	p.scenario.leaveOut("a search has its bounds", fmt.Sprintf("calls to pods beyond the first %d of a stage", mostCalls))
	return next
}
