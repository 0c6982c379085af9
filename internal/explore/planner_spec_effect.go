package explore

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// references is how often a resource is created with a value before a difference from that is believed.
const references = 3

// changeFault sets a value, and asks for what creating the resource with that value comes to. Its control does create it so.
type changeFault struct {
	specFault specFault
	// changed is the state after an earlier trial had set the value.
	changed *outcome.Snapshot

	// These are set by prepare. Ignored says that the value has no effect either way, though its name promises one.
	effect  outcome.Effect
	ignored bool
}

func (*changeFault) kind() string { return "change" }

func (*changeFault) family() string { return spec }

func (*changeFault) effects() effects { return byUser }

func (*changeFault) describe(p *plan) string {
	return p.target + " by an edit, after " + p.scenario.place(p.stage)
}

func (f *changeFault) tell(p *plan) string {
	text := "after " + p.scenario.place(p.stage) + ", the user " + f.specFault.Action()
	if f.ignored {
		return text + ", and nothing refused that"
	}
	return text + ", which nothing refused, and which has an effect when the resource is created with it"
}

func (*changeFault) duration(*plan) time.Duration { return 0 }

// failsAtCreationToo is true of a plan whose control could not meet its finding's expectations.
func (p *plan) failsAtCreationToo() bool {
	f, isChange := p.fault.(*changeFault)
	return isChange && f.ignored
}

func (f *changeFault) write(w *scriptWriter) {
	s, apply := w.scenario, f.specFault.apply
	w.steps(apply, both)
	created := s.Scenario.Steps[apply]
	created.Action = created.Action.Map(func(action scenario.Action) scenario.Action { return f.withValue(s, action) })
	w.ops = append(w.ops, scriptOp{stage: w.stage, step: created, own: apply, cast: controlOnly})
	w.steps(apply+1, faultyOnly)
	for w.next < s.stages[w.stage].to {
		// The scenario's waits are for the value that it has.
		if disturbs(s.Scenario.Steps[w.next]) {
			w.steps(w.next+1, both)
		} else {
			w.steps(w.next+1, faultyOnly)
		}
	}
	w.checkpoint(w.stage, faultyOnly)
	w.current++
	if w.plant(f.specFault.patch(f.specFault.Do)); f.ignored {
		// Any difference would satisfy the judge, even a status that is yet to catch up.
		w.rest()
	}
	w.judgeAgain(f.judge)
	w.end()
}

// withValue returns an `apply` whose resource has the value.
func (f *changeFault) withValue(s *exploredScenario, action scenario.Action) scenario.Action {
	apply := *action.(*scenario.Apply)
	apply.Objects = slices.Clone(apply.Objects)
	ref, _ := scenario.ParseRef(f.specFault.ref) // It was put together from a CRD's name and an object's.
	for i, object := range apply.Objects {
		patched := &unstructured.Unstructured{}
		text, err := object.MarshalJSON()
		if err == nil {
			text, err = jsonpatch.MergePatch(text, []byte(f.specFault.Do))
		}
		if err == nil && s.names(ref, object) && patched.UnmarshalJSON(text) == nil {
			apply.Objects[i].Unstructured = patched
		}
	}
	return &apply
}

func (f *changeFault) judge(t *trial) []outcome.Difference {
	// A controller that says it cannot has not ignored the change.
	if t.disturbed && t.hasObjection() {
		t.scenario.leaveOut(objected, t.plan.target)
		return nil
	}
	if !f.ignored {
		return f.missed(t.plan, t.Snapshot())
	}
	if !f.specFault.breaksItsPromise(t.scenario.oracle.EffectOf(t.ops[t.at].span.To, []*outcome.Snapshot{t.Snapshot()})) {
		return nil
	}
	text := f.specFault.Field + " has no effect on any object"
	expect := outcome.Step{Expect: f.specFault.ShowsIn}
	if f.specFault.Shows != "" {
		expect.Match = json.RawMessage(f.specFault.Shows)
	}
	return []outcome.Difference{{Text: text, Cause: text, After: []outcome.Step{expect}}}
}

var inTemplate = regexp.MustCompile(`(?i)template\.spec\.`)

// missed gives the parts of the effect that a state lacks.
func (f *changeFault) missed(p *plan, state *outcome.Snapshot) []outcome.Difference {
	return slices.DeleteFunc(f.effect.Missed(state), func(d outcome.Difference) bool {
		later := inTemplate.MatchString(f.specFault.Field) && strings.HasPrefix(d.Cause, "pod/")
		if later {
			p.scenario.leaveOut("a template may be meant for later pods only, as a ReplicaSet's is", p.target)
		}
		return later
	})
}

// blame takes the edits that do not reach one object to fail for one reason.
func (f *changeFault) blame(found *symptom) string {
	if f.ignored || len(found.differences) == 0 || !found.differences[0].InField() {
		return ""
	}
	object, _, _ := strings.Cut(found.differences[0].Cause, " ")
	return "edits do not reach " + object
}

// breaksItsPromise is true of a field whose name says where it must show, and that shows nowhere.
func (f specFault) breaksItsPromise(effect outcome.Effect) bool {
	if strings.Contains(f.Shows, `"annotations"`) {
		return effect.IsNone(f.ref)
	}
	return f.ShowsIn != "" && effect.IsAStamp(f.ref)
}

// cameUp reports whether the API server has taken the controller's writes, and the resource is as the scenario's waits want it.
func (f *changeFault) cameUp(t *trial) bool {
	s, stage := t.scenario, t.scenario.stages[t.plan.stage]
	for index := f.specFault.apply; index < stage.to; index++ {
		step := s.Scenario.Steps[index]
		if wait, isWait := step.Action.Preview().(*scenario.Wait); isWait && !wait.Absent && !wait.Changed && s.applied(wait.Ref) != nil && !s.transient[index] && !t.run.Holds(step) {
			return false
		}
	}
	return len(apiproxy.StillRefused(t.run.History())) == 0
}

// prepare creates the resource with the value, and sets that beside the earlier trial.
func (f *changeFault) prepare(ctx context.Context, p *plan) (needsTrial bool) {
	s := p.scenario
	at := s.stages[p.stage].checkpoint
	var created []*outcome.Snapshot
	for range references {
		ops, err := p.script(0, nil)
		if err != nil {
			return true // The trial reports it.
		}
		ops = ops.control()
		ops[len(ops)-1].rest = true
		t, cameUp := &trial{ops: ops}, false
		t.atRest = func() { cameUp = f.cameUp(t) }
		if t.perform(ctx, p); ctx.Err() != nil {
			return false
		} else if !cameUp || !s.oracle.IsWell(at, t.rested) || !s.oracle.EffectOf(at, []*outcome.Snapshot{t.rested}).IsWhole() {
			s.leaveOut("the resource did not come up when it was created so, so its effect is not judged", p.target)
			return false
		}
		created = append(created, t.rested)
		f.effect = s.oracle.EffectOf(at, created)
		if f.ignored = t.rested.HasPods() && f.specFault.breaksItsPromise(f.effect); f.ignored {
			return true
		}
		if f.effect.IsNone(f.specFault.ref) {
			s.leaveOut("it had no effect on any object, and may be meant for the application or for another setting", p.target)
			return false
		}
		if len(f.missed(p, f.changed)) == 0 {
			return false
		}
	}
	return true
}
