package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/explore/values"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// specPlanner gives each field of a custom resource another value, drawn from its schema, and sets it back. The controller must
// not crash, and must leave no trace of the value. Unless it has refused the value, the change must also do what creating
// the resource with that value does.
type specPlanner struct{}

const (
	spec = "spec"
	// objected is a reason to leave a value out.
	objected = "the controller objected to it, or was not well with it, so its effect is not judged"
	// mostValues bounds the plans of one resource. Its likelier values come first.
	mostValues = 200
)

func (specPlanner) families() []string { return []string{spec} }

func (specPlanner) plans(s *exploredScenario, _ *trace) (plans []*plan) {
	seen := map[string]bool{}
	for stage := range s.stages {
		for index := s.stages[stage].from; index < s.stages[stage].to; index++ {
			for _, object := range appliedBy(s.Scenario.Steps[index]) {
				crd := s.defines(object.GroupVersionKind().GroupKind())
				if crd == nil || object.GetName() == "" || s.hasOwnNamespace(object) || seen[crd.Name] || !s.isAsApplied(stage, object) {
					continue
				}
				seen[crd.Name] = true
				ref := crd.Name + "/" + object.GetName()
				// A value that is made of a Secret's would show in the plan's name.
				drawn := slices.DeleteFunc(values.Draw(crd, object.Unstructured), func(v values.Value) bool { return s.secrets.Hide(v.To) != v.To })
				drawn = slices.DeleteFunc(drawn, func(v values.Value) bool { return s.masks.Cover(object.GetKind(), v.Field) })
				if len(drawn) > mostValues {
					s.leaveOut("a search has its bounds", fmt.Sprintf("%d of the %d values drawn for %s", len(drawn)-mostValues, len(drawn), object.GetKind()))
				}
				for _, value := range drawn[:min(len(drawn), mostValues)] {
					plans = append(plans, &plan{
						scenario: s, fault: specFault{Value: value, ref: ref, apply: index}, client: s.Scenario.Controllers[0].Name,
						stage: stage, atRest: true, target: object.GetKind() + " " + value.String(), priority: min(high+priority(value.Rank), low),
					})
				}
			}
		}
	}
	return plans
}

// hasOwnNamespace is true of an object that goes to a namespace which the scenario makes, and not to the run's.
func (s *exploredScenario) hasOwnNamespace(object manifest.Object) bool {
	elsewhere := object.GetNamespace() != "" && s.applied(scenario.Ref{Kind: "namespace", Name: object.GetNamespace()}) != nil
	if elsewhere {
		s.leaveOut("it is not in the run's own namespace", "the spec of "+object.GetKind())
	}
	return elsewhere
}

// isAsApplied reports whether a stage ends at a checkpoint with an object as it has applied it.
func (s *exploredScenario) isAsApplied(stage int, object manifest.Object) bool {
	return s.stages[stage].checkpoint > 0 && len(s.Scenario.Controllers) > 0 && !slices.ContainsFunc(s.stepsOf(stage), func(step scenario.Step) bool {
		ref, has := refOf(step)
		return has && s.names(ref, object)
	})
}

// specFault sets a value, and sets it back.
type specFault struct {
	values.Value
	ref string
	// apply is the step that creates the resource.
	apply int
}

func (specFault) kind() string { return "set back" }

func (specFault) family() string { return spec }

func (specFault) effects() effects { return byUser }

func (f specFault) describe(p *plan) string {
	if f.OneWay {
		return p.target + ", " + p.atStages()
	}
	return p.target + " and back, " + p.atStages()
}

func (f specFault) tell(p *plan) string {
	if f.OneWay {
		return p.during() + " the user " + f.Action()
	}
	return p.during() + " the user " + f.Action() + ", and undid that once the controller had come to rest"
}

func (specFault) duration(*plan) time.Duration { return 0 }

func (f specFault) patch(merge string) added {
	return added{Verb: "patch", Target: f.ref, Merge: rawJSON(merge)}
}

func (f specFault) write(w *scriptWriter) {
	w.plant(f.patch(f.Do))
	w.rest()
	if w.end(); f.OneWay {
		return
	}
	w.plant(f.patch(f.Undo))
	w.judgeAgain(func(t *trial) []outcome.Difference {
		at, oracle := t.ops[t.at].span.To, t.scenario.oracle
		span := outcome.Span{From: at, To: at, Undone: cmp.Or(t.rested, t.before), Edited: f.ref}
		differences := oracle.Compare(span, t.before, t.Snapshot())
		if len(differences) == 0 {
			t.scenario.leaveOutAll(oracle.Excuses(span, t.before, t.Snapshot()))
		}
		switch {
		case len(differences) == 0 || t.rested == nil || t.quietFor(time.Now()) < t.scenario.restQuiet():
		// A controller may refuse to go back from a value that works, as to fewer members, so long as it says so.
		case oracle.IsWell(at, t.rested) && (t.hasObjection() || outcome.IsRefusal(differences)):
			t.scenario.leaveOut("the controller refused to undo it", t.plan.target)
			return nil
		}
		return differences
	})
}

func isTooFewReady(d outcome.Difference) bool { return d.Cause == outcome.TooFewReady }

func isInTemplate(d outcome.Difference) bool { return strings.Contains(d.Cause, " spec.template.") }

var strayKey = regexp.MustCompile(`metadata\.(labels|annotations)\..* is left over$`)

// blame takes pods that stay broken after any bad value to have one reason, and so keys that stay.
func (f specFault) blame(found *symptom) string {
	if slices.ContainsFunc(found.differences, isTooFewReady) && !slices.ContainsFunc(found.differences, isInTemplate) {
		return "pods stay broken after a bad value"
	}
	if len(found.differences) > 0 && strayKey.MatchString(found.differences[0].Cause) {
		return "labels and annotations are never removed"
	}
	return ""
}

func (f specFault) follow(p *plan, t *trial) []*plan {
	at := p.scenario.stages[p.stage].checkpoint
	if t.rested == nil || f.Bad {
		return nil
	}
	if p.scenario.oracle.RestsUnready(at) {
		p.scenario.leaveOut(string(outcome.Unready), "the effect of any value")
		return nil
	}
	if f.OneWay && f.Removes() {
		p.scenario.leaveOut("a controller may rightly keep the storage that a resource has", p.target)
		return nil
	}
	if t.objected || !p.scenario.oracle.IsWell(at, t.rested) {
		p.scenario.leaveOut(objected, p.target)
		return nil
	}
	rank := low
	if p.scenario.oracle.EffectOf(at, []*outcome.Snapshot{t.rested}).IsAStamp(f.ref) {
		rank = high
	}
	next := p.sibling(&changeFault{specFault: f, changed: t.rested}, max(rank, p.priority))
	next.atRest = false
	return []*plan{next}
}
