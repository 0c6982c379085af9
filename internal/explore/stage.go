package explore

import (
	"slices"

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
			for at-1 > stages[len(stages)-1].from && steps[at-1].Traits().Effect == scenario.Labels {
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

func disturbs(step scenario.Step) bool { return step.Traits().Disturbs() }

func isDisturbing(verb string) bool { return scenario.TraitsOf(verb).Disturbs() }

func pauses(step scenario.Step) bool { return step.Traits().Timing == scenario.Pauses }

func waits(step scenario.Step) bool { return step.Traits().Timing != scenario.Immediate }

func describesCleanRun(step scenario.Step) bool { return step.Traits().CleanRunOnly }

func mayBeMissed(step scenario.Step) bool { return step.Traits().MayBeMissed }
