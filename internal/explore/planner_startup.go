package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// startupPlanner disturbs a controller as it starts: its writes the first time, and its reads when it
// comes back to objects that are there. To exit then is fair, since it is started again.
type startupPlanner struct{}

const startup = "startup"

func (startupPlanner) families() []string { return []string{startup} }

func (startupPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for _, a := range r.writesIn(r.startup) {
		plans = append(plans,
			a.plan(s, 0, startupFault{requestFault: crashAfter(a.nth(a.successes)), first: true}, high),
			a.plan(s, 0, startupFault{requestFault: failingOnce(a.nth(a.attempts)), first: true}, high))
	}
	fullest := r.fullest(s)
	reads := slices.DeleteFunc(slices.Clone(r.startup.reads), func(w write) bool { return w.Verb == "exec" })
	for _, a := range r.aimsAt(distinct(reads), reads) {
		if a.repeated {
			continue
		}
		// An informer tries again by itself. What is listed and not watched is read by the controller's own code.
		rank := high
		if a.Verb != "get" && slices.Contains(r.watched[a.client], resourceOf(a.Request)) {
			rank = low
		}
		if isOwn := s.definesResource(resourceOf(a.Request)); a.Verb != "watch" || isOwn {
			p := a.plan(s, fullest, startupFault{requestFault: failingOnce(a.when)}, rank)
			p.atRest, plans = true, append(plans, p)
		}
	}
	return slices.DeleteFunc(plans, func(p *plan) bool { return !s.controller(p.client).Autostart })
}

func failingOnce(when outcome.Selector) requestFault {
	return requestFault{name: startup, apiFault: apiproxy.Error, when: when}
}

// startupFault is a fault on a request that a controller makes as it starts.
type startupFault struct {
	requestFault
	// first is for the start before the first step, and not for a restart.
	first bool
}

func (startupFault) kind() string { return startup }

func (startupFault) family() string { return startup }

func (startupFault) effects() effects { return failsRequest | restartsClient | startsController }

func (f startupFault) launch() scenario.Launch {
	return scenario.Launch{Deferred: f.first, MayExit: true}
}

func (f startupFault) describe(p *plan) string {
	if f.first {
		return fmt.Sprintf("%s on %s, at the first start", f.apiFault, p.countedTarget())
	}
	return fmt.Sprintf("%s on %s, at a restart %s", f.apiFault, p.countedTarget(), p.atStages())
}

func (f startupFault) tell(p *plan) string {
	if f.first {
		return "at its first start, " + f.happening(p.who(), p.target)
	}
	return p.during() + " at a restart, " + f.happening(p.who(), p.target)
}

func (startupFault) duration(*plan) time.Duration { return 0 }

func (f startupFault) write(w *scriptWriter) {
	const starting = "10s"
	start, await := added{Verb: "start", Target: "controller/" + w.client}, added{Await: plantedName, Step: outcome.Step{Within: starting}}
	if f.first {
		w.plant(f.step(w), start, await)
		w.rest()
		return
	}
	w.plant(added{Kill: start.Target, Down: starting}, f.step(w), start, await)
	w.judgeAgain(nil)
}
