package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
)

// interrupted ends the summary of a symptom whose plan has not been judged.
const interrupted = " (interrupted before it was confirmed)"

// mostAttempts bounds the trials of one plan, each of which has taught that something is not the fault's doing.
const mostAttempts = 3

// planRun is one plan, from its first trial until it is judged.
type planRun struct {
	*explorer
	plan *plan
	// omit holds the scenario's steps that wait for a state on the way to another.
	omit map[int]bool
	// park lets another plan begin, since this one only waits.
	park func()
	// count adds the plan to those that ran.
	count func(fired bool)

	// course is the run that the first trial is to go on with, or nil.
	course *course
	// alone keeps the plan from handing its run on.
	alone bool
	// last is how the latest trial came out.
	last trialResult
	// unjudged is set if it told nothing, so that a resumed search is to try it again.
	unjudged bool
	// wasSlow is set if that trial seemed stuck, and then went on.
	wasSlow bool
	// endedEarly is set if that trial did not come to its last op.
	endedEarly bool
}

// errInDoubt ends a shared run in which something is wrong that may be an earlier plan's doing.
var errInDoubt = errors.New("the run is not in the expected state")

// stuckTrial is a trial that seems stuck.
type stuckTrial struct {
	// ctx ends if the trial goes on after all.
	ctx     context.Context
	symptom *symptom
}

// work runs a plan, and those that go on with its run. It calls release once it needs its slot no more.
func (e *explorer) work(ctx context.Context, p *plan, release func()) {
	defer func() { release() }()
	park := sync.OnceFunc(func() {
		if parked, ok := e.parking.await(ctx); ok {
			release()
			release = parked
		}
	})
	for end := (trialResult{next: p}); end.next != nil; {
		p = end.next
		r := e.newPlanRun(p, park)
		r.course = end.course
		r.run(ctx)
		if end = r.last; ctx.Err() == nil && !r.unjudged {
			e.finished(p, end.fired)
		}
	}
}

func (e *explorer) newPlanRun(p *plan, park func()) *planRun {
	var counted sync.Once
	return &planRun{
		explorer: e, plan: p, omit: map[int]bool{}, park: park, alone: e.options.Unshared,
		count: func(fired bool) { counted.Do(func() { e.ran(p, fired) }) },
	}
}

func (r *planRun) run(ctx context.Context) {
	if f, ok := r.plan.fault.(preparing); ok && !f.prepare(ctx, r.plan) {
		if r.last.fired = true; ctx.Err() == nil {
			r.count(true)
		}
		return
	}
	if r.course == nil {
		r.judge(ctx)
		return
	}
	found, conclusive := r.goOn(ctx)
	if conclusive || ctx.Err() != nil {
		return
	}
	earlier := r.course.earlier
	r.course, r.alone = nil, true
	if r.judge(ctx) || r.last.ignored || r.wasSlow || !r.last.fired {
		return
	}
	// What an earlier fault left in the controller's memory may have shown only now.
	explained := false
	for _, p := range earlier {
		again := r.newPlanRun(p, r.park)
		again.alone, again.count = true, func(bool) {}
		explained = again.judge(ctx) || explained
	}
	if found != nil && !explained && ctx.Err() == nil {
		r.keepUnconfirmed(r.plan, found, fmt.Sprintf(" (only in a run that had also had %s)", earlier[len(earlier)-1]))
	}
}

// goOn makes a trial in the course's run. That is conclusive if it passes, or shows what is a finding already.
func (r *planRun) goOn(ctx context.Context) (found *symptom, conclusive bool) {
	ops, err := r.plan.script(r.plan.duration(), r.omit)
	if err != nil {
		r.course.finish()
		return nil, false
	}
	t := &trial{ops: ops, course: r.course, successor: r.successor}
	t.onStuck = func(_ context.Context, s *symptom) {
		found = s
		t.end(errInDoubt)
	}
	r.last = t.perform(ctx, r.plan)
	if found = cmp.Or(found, r.last.symptom); found != nil {
		conclusive = r.last.fired && r.joinFinding(r.groupOf(r.plan, found), r.plan, found)
	} else {
		// A request that does not come may show that an earlier fault has wedged the controller.
		conclusive = r.last.next != nil || r.last.fired && (r.last.judged || r.last.Verdict == verdict.Pass)
	}
	if conclusive {
		r.follow(r.plan, t, r.last)
		r.count(r.last.fired)
	}
	return found, conclusive
}

// judge makes trials in runs of the plan's own, and reports whether they showed a symptom.
func (r *planRun) judge(ctx context.Context) (showed bool) {
	for attempt := 1; ; attempt++ {
		found, result := r.attempt(ctx)
		switch {
		case found == nil || result == confirmed:
		case ctx.Err() != nil:
			r.keepUnconfirmed(r.plan, found, interrupted)
		case result == unconfirmed && len(found.differences) > 0 && !slices.ContainsFunc(found.differences, func(d outcome.Difference) bool { return len(d.After) > 0 }):
			r.keepUnconfirmed(r.plan, found, " (no step of a scenario can say this, so it could not be replayed)")
		case result == unconfirmed:
			// A race that has ended the run early has kept the plan from being judged.
			if r.keepUnconfirmed(r.plan, found, ""); (found.panicked || r.endedEarly) && attempt == 1 {
				continue
			}
		case attempt < mostAttempts:
			continue
		default:
			r.keepUnconfirmed(r.plan, found, " (it goes wrong without the fault too)")
		}
		return found != nil || attempt > 1 || r.last.symptom != nil
	}
}

// attempt makes one trial. If that seems stuck, it is left to wait out its patience
// while its symptom is run again, so that a finding costs that time once.
func (r *planRun) attempt(ctx context.Context) (found *symptom, result triageResult) {
	ops, err := r.plan.script(r.plan.duration(), r.omit)
	if err != nil {
		r.fail(err)
		return nil, unconfirmed
	}
	trialCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	// A trial is stuck at most once at each op, so it never waits to say so.
	stuckTrials := make(chan stuckTrial, len(ops))
	t := &trial{ops: ops, onStuck: func(ctx context.Context, s *symptom) { stuckTrials <- stuckTrial{ctx, s} }}
	if !r.alone {
		t.successor = r.successor
	}
	var end trialResult
	go func() {
		defer close(stuckTrials)
		end = t.perform(trialCtx, r.plan)
	}()

	var last stuckTrial
	triaged := false
	for next := range stuckTrials {
		if result == confirmed || last.symptom != nil && last.symptom.needsAnotherScript() {
			continue
		}
		last = next
		r.count(true)
		switch {
		case next.symptom.needsAnotherScript():
			result = notTheFault
		case !r.serial:
			r.park()
			result = r.triage(next.ctx, r.plan, next.symptom, r.omit)
			triaged = next.ctx.Err() == nil
		case r.joinFinding(r.groupOf(r.plan, next.symptom), r.plan, next.symptom):
			result = confirmed
		}
		if result == confirmed || next.symptom.needsAnotherScript() {
			abandon()
		}
	}

	r.last, r.wasSlow, r.endedEarly = end, t.wasStuck, t.at < len(ops)-1
	switch found = end.symptom; {
	case found == nil && trialCtx.Err() != nil && last.symptom != nil && last.symptom.at == t.at:
		found = last.symptom
	case ctx.Err() != nil && found == nil:
		return nil, unconfirmed
	}
	r.count(end.fired)
	r.follow(r.plan, t, end)
	switch {
	case result == confirmed:
		return found, confirmed
	case found == nil:
		r.noteInconclusive(end)
		return nil, unconfirmed
	case found.missedTransient:
		r.omit[ops[found.at].own] = true
		return found, notTheFault
	case found.firstOnly && t.disturbed:
		// A finding is to name no fault that had no part in it.
		single := *r.plan
		single.second, r.plan = nil, &single
		return found, notTheFault
	case !t.disturbed:
		r.unjudged = true
		r.warn(r.plan, "failed before its fault had fired: "+found.summary)
		return nil, unconfirmed
	case ctx.Err() != nil || triaged && last.symptom.at == found.at:
		return found, result
	}
	if !r.serial {
		r.park()
	}
	return found, r.triage(ctx, r.plan, found, r.omit)
}

// noteInconclusive tells of a trial that could not be judged.
func (r *planRun) noteInconclusive(end trialResult) {
	// The second stage of a span may be about something that the controller has yet to make.
	premature := r.plan.spans && end.fired
	if end.Verdict != verdict.Pass && !end.judged && !premature && !end.Interrupted {
		r.unjudged = true
		r.warn(r.plan, fmt.Sprintf("could not be judged: %s", r.plan.scenario.Redactor(end.History).String(end.Failure.Message)))
	}
}
