package explore

// podPlanner kills the application's pods: at rest, and between the controller's writes.
type podPlanner struct{}

const podFamily, killPod = "pod", "kill"

func (podPlanner) families() []string { return []string{podFamily} }

func (podPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage := range r.stages {
		plans = append(plans, s.midOperation(r, stage, killPod, momentPriority)...)
	}
	fullest := r.fullest(s)
	for _, v := range r.stages[fullest].victims {
		if v.owned {
			plans = append(plans, &plan{scenario: s, fault: machineFault{verb: killPod, victim: v}, client: v.name, stage: fullest, atRest: true, priority: high})
		}
	}
	return plans
}
