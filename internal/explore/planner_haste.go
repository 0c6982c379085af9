package explore

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// hastePlanner has the user not wait: in the middle of a stage the resource is edited, deleted, or deleted and
// made again. It takes those changes from the scenario's later stages, so the baselines say where each must end.
type hastePlanner struct{}

const haste = "haste"

func (hastePlanner) families() []string { return []string{haste} }

func (hastePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage := range r.stages {
		var faults []hasteFault
		deletion, ref := s.nextDeletion(stage)
		if deletion >= 0 {
			faults = append(faults, hasteFault{to: deletion, deletion: deletion})
			if again := deletion + 1; again < len(s.stages) && s.canInterrupt(again) && s.applies(again, ref) {
				faults = append(faults, hasteFault{to: again, deletion: deletion, finalized: r.isFinalized(deletion)})
			}
		}
		if deletion != stage+1 && s.canHurry(stage) && s.deletedBy(stage) == nil && s.deletedBy(stage+1) == nil {
			faults = append(faults, hasteFault{to: stage + 1})
		}
		moments := s.moments(r, stage)
		for i, a := range moments {
			for n, f := range faults {
				f.at = a.moment()
				p := a.plan(s, stage, f, momentPriority(i, len(moments)))
				p.variant, plans = n, append(plans, p)
			}
		}
	}
	return plans
}

// isFinalized reports whether a deletion in a stage had to wait for a finalizer.
func (r *trace) isFinalized(stage int) bool {
	return slices.ContainsFunc(r.stages[stage].changes, func(c change) bool {
		return c.Type == history.Updated && c.resource() != podResource && c.Group != "" && isTerminating(c.Change) && bytes.Contains(c.Object, []byte(`"finalizers"`))
	})
}

// hasteFault goes on from a moment to the writes of a later stage.
type hasteFault struct {
	at moment
	// to is the stage at whose checkpoint the run is judged, and deletion one on the way that deletes the resource, or 0.
	to, deletion int
	// finalized is set if the resource does not go while the controller is held.
	finalized bool
}

func (f hasteFault) kind() string {
	switch f.deletion {
	case 0:
		return "edit"
	case f.to:
		return "delete"
	}
	return "delete and create"
}

func (hasteFault) family() string { return haste }

func (hasteFault) effects() effects { return byUser }

func (f hasteFault) selector() outcome.Selector { return f.at.when }

func (f hasteFault) describe(p *plan) string { return p.midway(f.kind()) }

func (f hasteFault) tell(p *plan) string {
	what := p.scenario.place(f.to)
	if f.deletion > 0 && f.deletion < f.to {
		what = p.scenario.place(f.deletion) + " and " + what
	}
	return fmt.Sprintf("%s the user went on to %s%s", p.during(), what, p.justBefore())
}

func (hasteFault) duration(*plan) time.Duration { return 0 }

func (f hasteFault) write(w *scriptWriter) {
	every := func(scenario.Step) bool { return true }
	release := added{Heal: plantedName}
	w.interrupt(f.at, plantedName)
	for w.skip(every); w.current < f.deletion; {
		w.skip(every)
	}
	if f.deletion > 0 {
		w.span.Skipped, w.span.Gone = 0, w.scenario.stages[f.deletion].checkpoint
	}
	w.writes()
	switch {
	case f.deletion == f.to:
		// What the scenario expects to be left may never have been made.
		w.plant(release)
		w.steps(w.scenario.stages[f.to].to, controlOnly)
	case f.deletion > 0 && f.finalized:
		w.plant(release)
		w.skip(every)
		w.span.Skipped = 0
	case f.deletion > 0:
		w.skip(every)
		w.span.Skipped = 0
		w.writes()
		w.plant(release)
	default:
		w.plant(release)
	}
	w.upTo(f.to + 1)
	w.end()
}
