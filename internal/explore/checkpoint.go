package explore

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// judgeCheckpoint waits for the expected state, and then decides what becomes of the run.
func (t *trial) judgeCheckpoint(ctx context.Context, op scriptOp, end *trialResult) (goesOn bool) {
	var passed bool
	if passed, end.symptom = t.awaitCheckpoint(ctx, op, quiet); !passed {
		return false
	}
	isLast, isDone := t.at == len(t.ops)-1, !t.armed.IsZero() && !t.hasPlanted(t.at)
	pristine := isDone && t.isPristine(op.span.To)
	// The next plan may end before a later check that sees more than objects do.
	mayLeave := pristine && (isLast || t.scenario.seesOnlyObjects())
	// A new process in the baselines' state has nothing left of the fault, so the rest would only be another baseline.
	forgotten := mayLeave && (t.plan.has(restartsClient) || !t.disturbed)
	// What a controller has rightly never seen, or has made for an old view, the later checkpoints would show too.
	departed := isDone && !pristine && (op.span.Skipped > 0 || op.span.Stale && op.span.Restarted)
	if mayLeave && !isLast && t.scenario.resync == 0 && t.handOver(op, end) {
		return false
	}
	if forgotten || departed || isLast {
		if passed, end.symptom = t.awaitCheckpoint(ctx, op, lastQuiet+t.scenario.resync); !passed {
			return false
		}
		if mayLeave && t.isPristine(op.span.To) && t.handOver(op, end) {
			return false
		}
		if departed && !isLast {
			t.scenario.leaveOut(string(outcome.Unseen), "the steps that follow "+t.plan.String())
		}
		end.judged = !isLast || op.stage < len(t.scenario.stages)-1 || t.plan.has(byUser)
	}
	t.noteExcuses(op)
	t.passCheckpoint()
	return !end.judged
}

// handOver offers the run to another plan.
func (t *trial) handOver(op scriptOp, end *trialResult) (taken bool) {
	if t.successor == nil || t.wasStuck || t.ignored != nil || !t.plan.shares() {
		return false
	}
	c := &course{driver: t.driver, checkpoint: op.span.To, earlier: []*plan{t.plan}}
	if t.course != nil {
		c.earlier = append(slices.Clone(t.course.earlier), t.plan)
	}
	if end.next = t.successor(c); end.next != nil {
		// If it is too late for that, the next plan finds the run ended.
		t.release()
		t.noteExcuses(op)
		end.course, end.judged = c, true
	}
	return end.next != nil
}

func (t *trial) passCheckpoint() {
	t.waited[t.at] = max(0, t.lastProgress.Sub(t.began))
	t.from, t.before = t.at, t.Snapshot()
}

func (t *trial) spanOf(checkpoint scriptOp) outcome.Span {
	span := *checkpoint.span
	span.Restarted = span.Restarted || t.course.restarted()
	if span.Upgrade != nil {
		span.Upgrade = &outcome.Upgrade{After: span.Upgrade.After, Inherited: cmp.Or(t.inherited, t.before)}
	}
	return span
}

// compare sets the run as it is beside the baselines at a checkpoint.
func (t *trial) compare(checkpoint scriptOp) (differences []outcome.Difference) {
	if t.compared = t.next; checkpoint.judge != nil {
		differences = checkpoint.judge(t)
	} else {
		differences = t.scenario.oracle.Compare(t.spanOf(checkpoint), t.before, t.Snapshot())
	}
	return slices.DeleteFunc(differences, func(d outcome.Difference) bool { return slices.Contains(t.ignored, d.Cause) })
}

// noteExcuses keeps, for the report, what the comparison at a checkpoint has let pass.
func (t *trial) noteExcuses(op scriptOp) {
	switch {
	case op.judge != nil:
	case t.disturbed:
		t.scenario.leaveOutAll(t.scenario.oracle.Excuses(t.spanOf(op), t.before, t.Snapshot()))
	case t.ignored == nil && t.course == nil:
		t.scenario.oracle.NoteAgreement(op.span.To)
	}
}

// awaitCheckpoint waits until the run has come to the expected state, and has stayed there for as long as is needed.
func (t *trial) awaitCheckpoint(ctx context.Context, op scriptOp, needed time.Duration) (passed bool, found *symptom) {
	usual := t.scenario.busy[op.stage]
	var differences []outcome.Difference
	var compared time.Time
	patientSince := t.began
	t.until(func(now time.Time) bool {
		needed := needed
		if t.plan.has(staleView) && t.holding() {
			// The state may be the expected one only because the controller has yet to act on what it sees.
			needed += t.scenario.pace
		}
		stuck := t.stuck(now, usual)
		calm := t.quietFor(now) >= needed && len(t.awaited) == 0
		if !calm && !stuck {
			return false
		}
		// Another run may have shown a difference to be chance meanwhile.
		if t.quietFor(now) <= now.Sub(compared) && calm || now.Sub(compared) > time.Second || stuck && !t.wasStuck {
			differences, compared = t.compare(op), now
		}
		t.poll()
		looping, inForce := t.looping(now, 4*loopGap), t.inForce()
		switch {
		case t.plan.has(hitsPods) && slices.ContainsFunc(inForce, func(p *planting) bool { return p.step.Name == plantedName }):
			patientSince = now
		case len(inForce) > 0:
			t.heal(inForce, len(differences) == 0 || stuck)
			patientSince = time.Now()
		case len(differences) == 0 && !looping:
			clear(t.awaited)
			found = t.panicked()
			passed = found == nil
		case !stuck:
		case t.recovered() != nil:
			// The differences follow from that.
			found = t.panicked()
		case !t.disturbed:
			t.ignore(op, differences)
			passed = true
		case now.Sub(patientSince) > t.scenario.patience+usual || !looping && differences[0].Irreversible:
			found = t.diverged(differences, looping)
		default:
			t.reportStuck(ctx, func() *symptom { return t.diverged(differences, looping) })
		}
		return passed || found != nil
	})
	return passed, found
}

// heal ends the faults that have fired, or, if none has and they have had their chance, the others.
func (t *trial) heal(inForce []*planting, unfiredToo bool) {
	holding := t.holding()
	for _, p := range inForce {
		if p.fired || unfiredToo && !holding {
			t.doAdded(t.scenario, added{Heal: p.step.Name})
		}
	}
}

// ignore takes differences that no fault of the plan's has caused.
func (t *trial) ignore(op scriptOp, differences []outcome.Difference) {
	if t.course != nil {
		// An earlier plan's may have.
		t.end(errInDoubt)
		return
	}
	for _, d := range differences {
		t.ignored = append(t.ignored, d.Cause)
	}
	if len(differences) > 0 && op.judge == nil {
		t.scenario.oracle.NoteWithoutFault(differences)
		t.scenario.leaveOut(string(outcome.SeenClean), differences[0].Cause)
	}
}

// awaitRest waits until the run is quiet, in whatever state.
func (t *trial) awaitRest(op scriptOp) (passed bool, found *symptom) {
	s := t.scenario
	passed = t.until(func(now time.Time) bool {
		// With no state to wait for, silence may also be that of a controller which has yet to begin, or is only reading.
		calm := t.quietFor(now) >= s.restQuiet() && len(t.awaited) == 0 && now.Sub(t.lastRequest) >= lastQuiet && t.hasReacted()
		return t.stuck(now, s.busy[op.stage]) || calm && (op.span.To == 0 || s.oracle.IsWell(op.span.To, t.Snapshot()))
	})
	t.waited[t.at], t.rested, t.objected = max(0, t.lastProgress.Sub(t.began)), t.Snapshot(), t.hasObjection()
	if t.atRest != nil && passed {
		t.atRest()
	}
	if found = t.panicked(); passed && found == nil && t.disturbed && t.looping(time.Now(), 2*stuckAfter) {
		found = t.diverged(nil, true)
	}
	return passed && found == nil, found
}

// restsBeforeUpgrade waits at a checkpoint until an older version has come to rest, in a
// state of which the baselines say nothing. It is false once that has been upgraded.
func (t *trial) restsBeforeUpgrade(op scriptOp) bool {
	t.until(func(now time.Time) bool {
		return t.disturbed || t.quietFor(now) >= t.scenario.steadyAfter(op.stage) || t.stuck(now, t.scenario.busy[op.stage])
	})
	if !t.disturbed {
		t.passCheckpoint()
	}
	return !t.disturbed
}

// hasReacted reports whether a controller has changed something since the plan's latest step.
func (t *trial) hasReacted() bool {
	entries, _ := t.run.Since(t.latest)
	changed := map[int64]bool{}
	for _, entry := range entries {
		if entry.Change != nil {
			changed[entry.Change.Revision] = true
		}
	}
	return slices.ContainsFunc(entries, func(entry history.Entry) bool { return isWrite(entry) && changed[entry.Request.Revision] })
}

// hasObjection reports whether a controller has raised a warning about a custom resource since the plan's latest step, or has an error in its status.
func (t *trial) hasObjection() bool {
	entries, _ := t.run.Since(t.latest)
	return t.scenario.oracle.ReportsFailure(t.ops[t.at].span.To, t.Snapshot()) || slices.ContainsFunc(entries, func(entry history.Entry) bool {
		var event corev1.Event
		c := entry.Change
		return c != nil && c.Kind == "Event" && c.Decode(&event) == nil && event.Type == corev1.EventTypeWarning &&
			t.scenario.defines(event.InvolvedObject.GroupVersionKind().GroupKind()) != nil && !routine.MatchString(event.Message)
	})
}

// routine finds the warnings that tell of a race which a retry settles.
var routine = regexp.MustCompile(`the object has been modified|already exists`)
