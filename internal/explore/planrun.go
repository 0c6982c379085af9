package explore

import (
	"context"
	"fmt"
	"sync"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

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
}

// stuckTrial is a trial that seems stuck.
type stuckTrial struct {
	// ctx ends if the trial goes on after all.
	ctx     context.Context
	symptom *symptom
}

// runPlan calls release once it needs its slot no more.
func (e *explorer) runPlan(ctx context.Context, p *plan, release func()) {
	defer func() { release() }()
	var counted sync.Once
	r := &planRun{
		explorer: e, plan: p, omit: map[int]bool{},
		park: sync.OnceFunc(func() {
			if parked, ok := e.parking.await(ctx); ok {
				release()
				release = parked
			}
		}),
		count: func(fired bool) { counted.Do(func() { e.ran(p, fired) }) },
	}
	for attempt := 1; ; attempt++ {
		found, result := r.attempt(ctx)
		switch {
		case found == nil || result == confirmed:
		case ctx.Err() != nil:
			e.keepUnconfirmed(p, found, " (interrupted before it was confirmed)")
		case result == unconfirmed:
			e.keepUnconfirmed(p, found, "")
		case attempt < mostAttempts:
			continue
		default:
			e.keepUnconfirmed(p, found, " (it goes wrong without the fault too)")
		}
		return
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
	var end trialResult
	go func() {
		defer close(stuckTrials)
		end = t.perform(trialCtx, r.plan)
	}()

	var last stuckTrial
	triaged := false
	for next := range stuckTrials {
		if result == confirmed || last.symptom != nil && last.symptom.missedTransient {
			continue
		}
		last = next
		r.count(true)
		switch {
		case next.symptom.missedTransient:
			result = notTheFault
		case !r.serial:
			r.park()
			result = r.triage(next.ctx, r.plan, next.symptom, r.omit)
			triaged = next.ctx.Err() == nil
		case r.joinFinding(r.groupOf(r.plan, next.symptom), r.plan, next.symptom):
			result = confirmed
		}
		if result == confirmed || next.symptom.missedTransient {
			abandon()
		}
	}

	switch found = end.symptom; {
	case found == nil && trialCtx.Err() != nil && last.symptom != nil && last.symptom.at == t.at:
		found = last.symptom
	case ctx.Err() != nil && found == nil:
		return nil, unconfirmed
	}
	r.count(end.fired)
	switch {
	case result == confirmed:
		return found, confirmed
	case found == nil:
		r.noteInconclusive(end)
		return nil, unconfirmed
	case found.missedTransient:
		r.omit[ops[found.at].own] = true
		return found, notTheFault
	case !end.fired:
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
	if end.Verdict != verdict.Pass && !premature && !end.Interrupted {
		r.warn(r.plan, fmt.Sprintf("could not be judged: %s", r.plan.scenario.Redactor(end.History).String(end.Failure.Message)))
	}
}
