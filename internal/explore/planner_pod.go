package explore

import (
	"bytes"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// podPlanner kills the application's pods: at rest, and between the controller's writes.
type podPlanner struct{}

const podFamily, killPod = "pod", "kill"

func (podPlanner) families() []string { return []string{podFamily} }

func (podPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	if s.forbidsRestarts() {
		s.leaveOut("a resource asks that its pods are never restarted", "the death of a pod")
		return nil
	}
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

// forbidsRestarts reports whether the scenario applies a custom resource with `restartPolicy: Never`.
func (s *exploredScenario) forbidsRestarts() bool {
	return slices.ContainsFunc(s.Scenario.Steps, func(step scenario.Step) bool {
		return slices.ContainsFunc(appliedBy(step), func(object manifest.Object) bool {
			text, err := object.MarshalJSON()
			return err == nil && s.defines(object.GroupVersionKind().GroupKind()) != nil && bytes.Contains(text, []byte(`"restartPolicy":"Never"`))
		})
	})
}
