package explore

import (
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
)

// failures is how often in a row a request is made to fail. An event that is on
// its way makes up for the first, and so hides a controller that does not retry.
const failures = 3

// writePlanner crashes after, fails, and loses the reply to each write that changed something.
type writePlanner struct{}

func (writePlanner) families() []string { return []string{crash, apiproxy.Error, apiproxy.LoseReply} }

func (writePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		for _, a := range r.writesIn(recorded) {
			afterCrash, afterError, afterLostReply := writePriorities(a.write, a.repeated, a.last)
			plans = append(plans,
				a.plan(s, stage, crashAfter(a.nth(a.successes)), afterCrash),
				a.plan(s, stage, failing(apiproxy.Error, a.nth(a.attempts)), afterError),
				a.plan(s, stage, requestFault{name: apiproxy.LoseReply, apiFault: apiproxy.LoseReply, when: a.nth(a.attempts)}, afterLostReply))
		}
	}
	return plans
}

func (a aim) plan(s *exploredScenario, stage int, f fault, rank priority) *plan {
	return &plan{scenario: s, fault: f, client: a.client, stage: stage, target: a.target, priority: rank}
}

// writePriorities goes by where bugs are found: in what a create or a delete leaves half
// done, and in a last write, whose failure no later event makes up for.
func writePriorities(w write, repeated, last bool) (afterCrash, afterError, afterLostReply priority) {
	switch {
	case repeated && last:
		return low, medium, low
	case repeated:
		return low, low, low
	case w.Subresource == "status":
		return medium, medium, low
	case w.Verb == "create":
		return high, high, medium
	}
	return high, high, low
}

// requestFault is an API fault on one request.
type requestFault struct {
	// name is its family.
	name, apiFault string
	when           outcome.Selector
	// code and times are for an error; zero for the defaults.
	code, times int
}

func crashAfter(when outcome.Selector) requestFault {
	return requestFault{name: crash, apiFault: apiproxy.CrashAfter, when: when}
}

func failing(family string, when outcome.Selector) requestFault {
	return requestFault{name: family, apiFault: apiproxy.Error, when: when, times: failures}
}

func (f requestFault) kind() string {
	if f.code != 0 {
		return f.name
	}
	return f.apiFault
}

func (f requestFault) family() string { return f.name }

func (f requestFault) effects() effects {
	if f.apiFault == apiproxy.CrashAfter {
		return restartsClient
	}
	return failsRequest
}

func (f requestFault) selector() outcome.Selector { return f.when }

func (requestFault) describe(p *plan) string { return p.onTarget() + ", " + p.atStages() }

func (f requestFault) tell(p *plan) string {
	return fmt.Sprintf("%s %s", p.during(), f.happening(p.who(), p.target))
}

// happening is a clause.
func (f requestFault) happening(who, target string) string {
	switch {
	case f.apiFault == apiproxy.CrashAfter:
		return fmt.Sprintf("%s was killed just after its request to %s", who, target)
	case f.apiFault == apiproxy.LoseReply:
		return fmt.Sprintf("the request of %s to %s was carried out, but the reply was lost", who, target)
	case f.apiFault == apiproxy.Delay:
		return fmt.Sprintf("the request of %s to %s was held up for %s", who, target, callDelay)
	case f.code != 0:
		return fmt.Sprintf("the request of %s to %s was answered with %d", who, target, f.code)
	}
	return fmt.Sprintf("the request of %s to %s failed", who, target)
}

func (f requestFault) duration(p *plan) time.Duration {
	if f.times > 1 {
		return p.stagesDuration()
	}
	return 0
}

func (f requestFault) step(w *scriptWriter) added {
	step := w.injectStep(f.apiFault, f.when)
	if step.Code = f.code; f.times > 1 {
		// The time counts from the first failure, since a controller may take its time before it.
		step.Times, step.Lasts = f.times, w.lasts.String()
	}
	if f.apiFault == apiproxy.Delay {
		step.By = callDelay.String()
	}
	return step
}

func (f requestFault) write(w *scriptWriter) { w.plant(f.step(w)) }
