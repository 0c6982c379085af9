package explore

import (
	"cmp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// cast says which of a plan's two runs have an op: the one with the fault, and its control.
type cast int

const (
	both cast = iota
	faultyOnly
	controlOnly
)

// scriptOp is one thing that a trial does: a step, the wait at a checkpoint, or a rest.
type scriptOp struct {
	stage int
	cast  cast
	step  scenario.Step
	// own is the index of one of the scenario's own steps, or -1.
	own int
	// planted marks a step that is the plan's doing.
	planted bool
	// span is set for a checkpoint and for a rest.
	span *outcome.Span
	// rest waits until the run is quiet, in a state of which the baselines say nothing.
	rest bool
	// judge, if set, takes the place of the usual comparison at a checkpoint.
	judge func(*trial) []outcome.Difference
	// endsFault marks the checkpoint after which the fault is over.
	endsFault bool
}

func isCheckpoint(op scriptOp) bool { return op.span != nil && !op.rest }

// script is a plan's fault, laid into its scenario.
type script []scriptOp

// control gives the ops of the run without the fault, which has each checkpoint of the baselines.
func (ops script) control() (control script) {
	from := 0
	for _, op := range ops {
		if op.cast == faultyOnly {
			continue
		}
		if op.span != nil {
			op.span, from = &outcome.Span{From: from, To: op.span.To}, op.span.To
		}
		op.cast = both
		control = append(control, op)
	}
	return control
}

// heals reports whether the script itself ends the fault of that name.
func (ops script) heals(name string) bool {
	return slices.ContainsFunc(ops, func(op scriptOp) bool {
		heal, isHeal := op.step.Action.Preview().(*scenario.Heal)
		return isHeal && heal.Name == name
	})
}

// mentions reports whether a step of the script heals or awaits the one of that name.
func (ops script) mentions(name string) bool {
	return ops.heals(name) || slices.ContainsFunc(ops, func(op scriptOp) bool {
		await, isAwait := op.step.Action.Preview().(*scenario.Await)
		return isAwait && await.Name == name
	})
}

// scriptWriter goes through a scenario's steps once, and lets a fault add its own.
type scriptWriter struct {
	*plan
	// lasts is how long the fault is to last.
	lasts time.Duration
	// omit holds the scenario's steps that are to be left out.
	omit map[int]bool

	ops script
	err error
	// current is the stage under way, and next the first of the scenario's steps that has not been written.
	current, next int
	span          outcome.Span
	// going holds the deletions that have yet to be waited for.
	going []int
	// armed is set from the first planted step on, and pending until the checkpoint after the latest.
	armed, pending, ended bool
}

// script lays a plan's fault into its scenario, but for the steps in omit.
func (p *plan) script(duration time.Duration, omit map[int]bool) (script, error) {
	w := &scriptWriter{plan: p, lasts: duration, omit: omit}
	w.upTo(p.firstStage())
	if p.fault.write(w); !w.ended {
		w.upTo(len(p.scenario.stages))
	}
	return w.ops, w.err
}

// upTo writes what is left of the stages before one.
func (w *scriptWriter) upTo(stage int) {
	for w.current < stage {
		if w.spans && w.current == w.stage {
			w.skip(needsController)
			continue
		}
		w.steps(w.scenario.stages[w.current].to, both)
		w.checkpoint(w.current, both)
		w.current++
	}
}

// skip writes the rest of a stage so that only the control has its checkpoint, and the steps that are unwanted.
func (w *scriptWriter) skip(unwanted func(scenario.Step) bool) {
	stage := w.scenario.stages[w.current]
	for w.next < stage.to {
		who := both
		if unwanted(w.scenario.Scenario.Steps[w.next]) {
			who = controlOnly
		}
		w.steps(w.next+1, who)
	}
	w.checkpoint(w.current, controlOnly)
	w.span.Skipped = stage.checkpoint
	w.current++
}

// steps writes the scenario's own, up to an index.
func (w *scriptWriter) steps(to int, who cast) {
	if who != controlOnly {
		w.awaitDeletions()
	}
	for ; w.next < to; w.next++ {
		if step := w.scenario.Scenario.Steps[w.next]; !w.omit[w.next] && !describesCleanRun(step) {
			w.own(step, w.next, who)
		}
	}
}

func (w *scriptWriter) own(step scenario.Step, index int, who cast) {
	step, err := w.scenario.allowFor(step, w.lasts+2*w.scenario.took[index], w.armed)
	w.ops, w.err = append(w.ops, scriptOp{stage: w.current, step: step, own: index, cast: who}), cmp.Or(w.err, err)
}

// writes writes the current stage up to its last disturbance, and waits for no deletion.
func (w *scriptWriter) writes() {
	s, stage := w.scenario, w.scenario.stages[w.current]
	for slices.ContainsFunc(s.Scenario.Steps[w.next:stage.to], disturbs) {
		step := s.Scenario.Steps[w.next]
		if deletion, isDelete := step.Action.Preview().(*scenario.Delete); !isDelete || !deletion.Wait {
			w.steps(w.next+1, both)
			continue
		}
		hasty, err := s.Scenario.Amend(step, map[string]string{"wait": "false"})
		w.err = cmp.Or(w.err, err)
		w.own(hasty, w.next, faultyOnly)
		w.going = append(w.going, w.next)
		w.steps(w.next+1, controlOnly)
	}
}

func (w *scriptWriter) awaitDeletions() {
	for _, index := range w.going {
		deletion := w.scenario.Scenario.Steps[index]
		ref, _ := refOf(deletion)
		step, err := w.scenario.parse(added{Step: outcome.Step{Absent: ref.String()}})
		step.Position, w.err = deletion.Position, cmp.Or(w.err, err)
		w.own(step, index, faultyOnly)
	}
	w.going = nil
}

func (w *scriptWriter) checkpoint(stage int, who cast) {
	to := w.scenario.stages[stage].checkpoint
	if to == 0 {
		return
	}
	span := w.span
	span.To = to
	w.ops = append(w.ops, scriptOp{stage: stage, own: -1, cast: who, span: &span, endsFault: w.pending && who != controlOnly})
	if who != controlOnly {
		w.span, w.pending = outcome.Span{From: to, Restarted: span.Restarted, PodsFailed: span.PodsFailed, Upgrade: span.Upgrade}, false
	}
}

// judgeAgain repeats the latest checkpoint. A judge, unless it is nil, takes the place of its comparison.
func (w *scriptWriter) judgeAgain(judge func(*trial) []outcome.Difference) {
	w.checkpoint(w.current-1, both)
	w.ops[len(w.ops)-1].judge = judge
}

// rest waits for the run to be quiet, and if it can to be as well as the baselines at the latest checkpoint.
func (w *scriptWriter) rest() {
	w.ops = append(w.ops, scriptOp{stage: max(0, w.current-1), own: -1, cast: faultyOnly, rest: true, span: &outcome.Span{From: w.span.From, To: w.span.From}})
}

// end leaves out the rest of the scenario.
func (w *scriptWriter) end() { w.ended = true }

// add writes a step that the control has too.
func (w *scriptWriter) add(written added) {
	step, err := w.scenario.parse(written)
	w.ops, w.err = append(w.ops, scriptOp{stage: min(w.current, len(w.scenario.stages)-1), step: step, own: -1}), cmp.Or(w.err, err)
}

// plant writes steps that only the run with the fault has.
func (w *scriptWriter) plant(steps ...added) {
	if w.second != nil && !w.armed {
		w.armed = true
		w.second.write(w)
	}
	for _, step := range steps {
		w.add(step)
		op := &w.ops[len(w.ops)-1]
		op.cast, op.planted = faultyOnly, true
	}
	w.armed, w.pending = true, true
	w.span.Stale, w.span.Restarted, w.span.PodsFailed = w.has(staleView), w.has(restartsClient|changesVersion), w.has(hitsPods)
	if w.has(changesVersion) {
		w.span.Upgrade = &outcome.Upgrade{After: w.span.From}
	}
}

// interrupt begins the current stage, and holds the controller just before one of its writes until a step heals that name.
func (w *scriptWriter) interrupt(at moment, name string) {
	const untilHealed = "10m"
	hold := w.injectStep(apiproxy.Delay, at.when)
	hold.Controller, hold.By, hold.Name = w.scenario.controllerKey(at.client), untilHealed, name
	w.plant(hold)
	w.writes()
	within := (2*w.scenario.busy[w.current] + stuckAfter + w.scenario.resync).Round(time.Second)
	w.plant(added{Await: name, Step: outcome.Step{Within: within.String()}})
}

// plantAt plants a step at a moment of the current stage, or before the stage if the moment is zero.
func (w *scriptWriter) plantAt(at moment, step added) {
	if at == (moment{}) {
		w.plant(step)
		return
	}
	w.interrupt(at, heldName)
	w.plant(step, added{Heal: heldName})
}

// setting is the scenario with the controllers, the control plane and the network that the plan's steps need.
// Its steps are for opening a run, and not for running.
func (p *plan) setting(ops script) *scenario.Scenario {
	setting := *p.scenario.Scenario
	planted := slices.DeleteFunc(slices.Clone(ops), func(op scriptOp) bool { return !op.planted })
	if len(planted) > 0 {
		setting = *setting.Launching(p.client, p.launch())
		setting.StartAt = p.firstVersion()
	}
	for _, op := range planted {
		setting.Steps = append(slices.Clip(setting.Steps), op.step)
	}
	if p.has(byUser) {
		setting.Always, setting.Never = nil, nil
	}
	return &setting
}
