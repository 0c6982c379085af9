package explore

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// What the scenario's own steps allow a plan to do with them.

func (s *exploredScenario) stepsOf(stage int) []scenario.Step {
	return s.Scenario.Steps[s.stages[stage].from:s.stages[stage].to]
}

func (s *exploredScenario) disturbancesOf(stage int) []scenario.Step {
	return slices.DeleteFunc(slices.Clone(s.stepsOf(stage)), func(step scenario.Step) bool { return !disturbs(step) })
}

// canSpan reports whether the next stage's steps could run while the controller
// knows nothing of this one's: no finalizer of the controller's holds anything
// up, and they do not depend on what this one waits for.
func (s *exploredScenario) canSpan(r *trace, stage int) bool {
	if stage+1 == len(s.stages) || !slices.ContainsFunc(s.stepsOf(stage+1), disturbs) {
		return false
	}
	finalized := func(c change) bool { return c.Type == history.Deleted && c.client != "" && isTerminating(c.Change) }
	// There is no telling what a command counts on.
	isCommand := func(step scenario.Step) bool { return step.Like() == "run" }
	return !slices.ContainsFunc(r.stages[stage].changes, finalized) && !slices.ContainsFunc(s.stepsOf(stage+1), isCommand) &&
		(!slices.ContainsFunc(s.stepsOf(stage), needsController) || stage > 0 && s.canHurry(stage))
}

func needsController(step scenario.Step) bool {
	return waits(step) && !pauses(step) && step.Like() != "delete" && step.Like() != "absent"
}

// canHurry reports whether a stage's waits can be left out, since the next only writes the user's own objects.
func (s *exploredScenario) canHurry(stage int) bool {
	return stage+1 < len(s.stages) && s.canInterrupt(stage) && s.canInterrupt(stage+1) && !slices.ContainsFunc(s.stepsOf(stage), leavesSomething) &&
		!slices.ContainsFunc(s.stepsOf(stage+1), func(step scenario.Step) bool {
			ref, has := refOf(step)
			return has && s.applied(ref) == nil
		})
}

// canInterrupt is true of a stage whose disturbances are writes, all of which can be made before the controller has answered the first.
func (s *exploredScenario) canInterrupt(stage int) bool {
	steps := s.disturbancesOf(stage)
	return len(steps) > 0 && s.stages[stage].checkpoint > 0 && !slices.ContainsFunc(steps, func(step scenario.Step) bool {
		switch action := step.Action.Preview().(type) {
		case *scenario.Apply, *scenario.Patch:
			return false
		case *scenario.Delete:
			return action.Ref.Name == "" || action.Ref.Namespace != "" || action.Rejected != nil || expr.HasTemplate(action.Ref.String())
		}
		return true
	})
}

// leavesSomething is true of a step that observes, and that a later one may rely on.
func leavesSomething(step scenario.Step) bool {
	switch action := step.Action.Preview().(type) {
	case *scenario.Wait:
		return action.Binding != scenario.Binding{}
	case *scenario.Settle, *scenario.Sleep:
		return false
	}
	return !disturbs(step) && !describesCleanRun(step)
}

// refOf gives the objects that a patch or a delete is about.
func refOf(step scenario.Step) (_ scenario.Ref, has bool) {
	switch action := step.Action.Preview().(type) {
	case *scenario.Patch:
		return action.Ref, true
	case *scenario.Delete:
		return action.Ref, true
	}
	return scenario.Ref{}, false
}

func appliedBy(step scenario.Step) scenario.Manifests {
	if action, isApply := step.Action.Preview().(*scenario.Apply); isApply && action.Rejected == nil {
		return action.Objects
	}
	return nil
}

// applied returns the first of the scenario's own objects that a reference names, or nil.
func (s *exploredScenario) applied(ref scenario.Ref) *manifest.Object {
	for _, step := range s.Scenario.Steps {
		for _, object := range appliedBy(step) {
			if s.names(ref, object) {
				return &object
			}
		}
	}
	return nil
}

func (s *exploredScenario) names(ref scenario.Ref, object manifest.Object) bool {
	kind := strings.ToLower(object.GetKind())
	words := []string{kind, kind + "s"}
	if crd := s.defines(object.GroupVersionKind().GroupKind()); crd != nil {
		words = slices.Concat(words, crd.Spec.Names.ShortNames, []string{crd.Spec.Names.Plural})
	}
	word, _, _ := strings.Cut(strings.ToLower(ref.Kind), ".")
	return ref.Name == object.GetName() && slices.Contains(words, word)
}

// deletedBy returns the scenario's own object whose deletion is all that a stage does, or nil.
func (s *exploredScenario) deletedBy(stage int) *scenario.Ref {
	steps := s.disturbancesOf(stage)
	if !s.canInterrupt(stage) {
		return nil
	}
	if deletion, isDelete := steps[len(steps)-1].Action.Preview().(*scenario.Delete); isDelete && s.applied(deletion.Ref) != nil {
		return &deletion.Ref
	}
	return nil
}

// nextDeletion returns the first later stage that deletes a resource, if nothing on the way to it outlasts that; or -1.
func (s *exploredScenario) nextDeletion(stage int) (int, scenario.Ref) {
	for later := stage + 1; later < len(s.stages) && s.deletedBy(stage) == nil; later++ {
		ref := s.deletedBy(later)
		if ref == nil {
			continue
		}
		outlasts := func(step scenario.Step) bool {
			target, has := refOf(step)
			if query, isSQL := step.Action.Preview().(*scenario.SQL); isSQL && query.CEL != nil {
				return false
			}
			return leavesSomething(step) || disturbs(step) && !has && appliedBy(step) == nil || has && s.applied(target) != nil && target.Name != ref.Name
		}
		appliesOthers := func(step scenario.Step) bool {
			return slices.ContainsFunc(appliedBy(step), func(o manifest.Object) bool { return !s.names(*ref, o) })
		}
		all := s.Scenario.Steps
		if slices.ContainsFunc(all[s.stages[stage].from:s.stages[later].to], outlasts) || slices.ContainsFunc(all[s.stages[stage].to:s.stages[later].to], appliesOthers) ||
			!slices.ContainsFunc(all[:s.stages[stage].to], func(step scenario.Step) bool { return s.isApplyOf(step, *ref) }) {
			break
		}
		return later, *ref
	}
	return -1, scenario.Ref{}
}

func (s *exploredScenario) isApplyOf(step scenario.Step, ref scenario.Ref) bool {
	return slices.ContainsFunc(appliedBy(step), func(o manifest.Object) bool { return s.names(ref, o) })
}

func (s *exploredScenario) applies(stage int, ref scenario.Ref) bool {
	return slices.ContainsFunc(s.stepsOf(stage), func(step scenario.Step) bool { return s.isApplyOf(step, ref) })
}

// seesOnlyObjects is true of a scenario whose checks tell nothing that a comparison at a checkpoint does not.
func (s *exploredScenario) seesOnlyObjects() bool {
	return len(s.Scenario.Always)+len(s.Scenario.Never) == 0 && !slices.ContainsFunc(s.Scenario.Steps, func(step scenario.Step) bool {
		switch step.Action.Preview().(type) {
		case *scenario.Wait, *scenario.Apply, *scenario.Patch, *scenario.Delete, *scenario.Settle, *scenario.Sleep, *scenario.Mark:
			return false
		}
		return !describesCleanRun(step)
	})
}

func (s *exploredScenario) hasTraffic() bool {
	return slices.ContainsFunc(s.Scenario.Steps, func(step scenario.Step) bool {
		_, isTraffic := step.Action.Preview().(*scenario.Traffic)
		return isTraffic
	})
}

// controller is zero for a client that is a pod.
func (s *exploredScenario) controller(client string) (spec scenario.Controller) {
	for _, controller := range s.Scenario.Controllers {
		if controller.Name == client {
			spec = controller.Spec.Preview()
		}
	}
	return spec
}
