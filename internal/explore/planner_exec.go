package explore

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
)

// execPlanner refuses, cuts off and delays each command that a controller runs in a pod.
type execPlanner struct{}

const (
	exec = "exec"
	// callDelay outlasts the shorter of the timeouts that controllers give their applications.
	callDelay = 3 * time.Second
)

func (execPlanner) families() []string { return []string{exec} }

func (execPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		execs := slices.DeleteFunc(slices.Clone(recorded.reads), func(w write) bool { return w.Verb != exec })
		for _, a := range r.aimsAt(distinct(execs), execs) {
			when := a.nth(a.attempts)
			plans = append(plans,
				a.plan(s, stage, failing(exec, when), high),
				a.plan(s, stage, requestFault{name: exec, apiFault: apiproxy.LoseReply, when: when}, high),
				a.plan(s, stage, requestFault{name: exec, apiFault: apiproxy.Delay, when: when}, low))
		}
	}
	return plans
}
