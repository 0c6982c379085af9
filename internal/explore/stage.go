package explore

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// stage is a run of steps that disturbs the cluster and then waits for the controller.
type stage struct {
	// from and to are indexes of steps; to is that of the next stage's first.
	from, to int
	// checkpoint numbers, from 1, the stages after which the run is left to come to rest. It is 0 for the others.
	checkpoint int
}

// cut divides steps into stages. One ends only where the scenario itself has
// waited, so that steps which are written back to back stay so.
func cut(steps []scenario.Step) []stage {
	stages := []stage{{}}
	disturbed, waited := false, false
	for i, step := range steps {
		// What follows a pause takes it that the controller is done, which after a fault it may not be.
		afterPause := i > 0 && pauses(steps[i-1]) && !pauses(step)
		if disturbed && waited && (disturbs(step) || afterPause) {
			at := i
			for at-1 > stages[len(stages)-1].from && steps[at-1].Verb == "mark" {
				at--
			}
			stages = append(stages, stage{from: at})
			disturbed, waited = false, false
		}
		disturbed = disturbed || disturbs(step)
		waited = waits(step) || waited && !disturbs(step)
		// Checks that follow a pause are a stage of their own, which the next disturbance ends.
		disturbed = disturbed || len(stages) > 1 && waited
	}
	for i := range stages {
		stages[i].checkpoint, stages[i].to = i+1, len(steps)
		if i > 0 {
			stages[i-1].to = stages[i].from
		}
	}
	return stages
}

// withoutRests keeps only the last checkpoint, for a scenario that depends on not being held up.
func withoutRests(stages []stage) []stage {
	stages = slices.Clone(stages)
	for i := range stages {
		stages[i].checkpoint = 0
	}
	stages[len(stages)-1].checkpoint = 1
	return stages
}

func disturbs(step scenario.Step) bool { return isDisturbing(step.Verb) }

func isDisturbing(verb string) bool {
	return scenario.IsFault(verb) || slices.Contains([]string{"apply", "patch", "delete", "run", "traffic", "start", "resume", "heal", "chaos"}, verb)
}

func pauses(step scenario.Step) bool { return step.Verb == "settle" || step.Verb == "sleep" }

func waits(step scenario.Step) bool {
	switch action := step.Action.Preview().(type) {
	case *scenario.Delete:
		return action.Wait
	case *scenario.Run:
		return true
	}
	return !disturbs(step) && step.Verb != "mark"
}

// describesCleanRun is true of a check on how the controller went about its work,
// which a fault rightly changes: it retries, and forgets its counters and the events that it had yet to send.
func describesCleanRun(step scenario.Step) bool {
	switch action := step.Action.Preview().(type) {
	case *scenario.Metric:
		return true
	case *scenario.Wait:
		kind, _, _ := strings.Cut(strings.ToLower(action.Ref.Kind), ".")
		return slices.Contains([]string{"event", "events", "ev"}, kind) && !action.Absent && action.Binding == scenario.Binding{}
	case *scenario.Log:
		return action.Ref.Kind == scenario.KindController
	case *scenario.Requests:
		return action.Max == nil || *action.Max > 0
	}
	return false
}

// mayBeMissed is true of a step that waits for states which need not last, and that no later step depends on.
func mayBeMissed(step scenario.Step) bool {
	wait, isWait := step.Action.Preview().(*scenario.Wait)
	return step.Verb == "order" || isWait && wait.Binding == scenario.Binding{}
}
