package explore

import (
	"net/http"
)

// refusalPlanner answers writes with the statuses that ask for another try, and that code often tells from other failures.
type refusalPlanner struct{}

const throttle, timeout = "throttle", "timeout"

func (refusalPlanner) families() []string { return []string{throttle, timeout} }

func (refusalPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		for _, a := range r.writesIn(recorded) {
			if a.repeated {
				continue
			}
			timedOut := failing(timeout, a.nth(a.attempts))
			timedOut.code = http.StatusGatewayTimeout
			plans = append(plans, a.plan(s, stage, timedOut, low))
			// Most clients wait and try again by themselves, so only the write that nothing follows is worth the time.
			if a.last || a.Subresource == "eviction" {
				throttled := failing(throttle, a.nth(a.attempts))
				throttled.code = http.StatusTooManyRequests
				plans = append(plans, a.plan(s, stage, throttled, low))
			}
		}
	}
	return plans
}
