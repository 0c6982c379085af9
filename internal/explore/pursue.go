package explore

import (
	"context"
	"fmt"
	"sync"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// mostAttempts bounds the trials of one plan, each of which has taught that something is not the fault's doing.
const mostAttempts = 3

// pursuit is one plan, from its first trial to the last word on it.
type pursuit struct {
	*explorer
	plan *plan
	// omit holds the scenario's steps that wait for a state on the way to another.
	omit map[int]bool
	// stepAside lets another plan begin, since this one only waits.
	stepAside func()
	// count adds the plan to those that ran.
	count func(fired bool)
}

// suspicion is a trial that seems stuck.
type suspicion struct {
	// ctx ends if the trial goes on after all.
	ctx     context.Context
	symptom *symptom
}

// pursue calls release once it needs its slot no more.
func (e *explorer) pursue(ctx context.Context, p *plan, release func()) {
	defer func() { release() }()
	var counted sync.Once
	u := &pursuit{
		explorer: e, plan: p, omit: map[int]bool{},
		stepAside: sync.OnceFunc(func() {
			if parked, ok := e.parking.await(ctx); ok {
				release()
				release = parked
			}
		}),
		count: func(fired bool) { counted.Do(func() { e.ran(p, fired) }) },
	}
	for attempt := 1; ; attempt++ {
		found, result := u.attempt(ctx)
		switch {
		case found == nil || result == explained:
		case ctx.Err() != nil:
			e.setAside(p, found, " (interrupted before it was confirmed)")
		case result == unproven:
			e.setAside(p, found, "")
		case attempt < mostAttempts:
			continue
		default:
			e.setAside(p, found, " (it goes wrong without the fault too)")
		}
		return
	}
}

// attempt makes one trial. If that seems stuck, it is left to wait out its patience
// while its symptom is run again, so that a finding costs that time once.
func (u *pursuit) attempt(ctx context.Context) (found *symptom, result ruling) {
	acts, err := u.plan.script(u.plan.hold(), u.omit)
	if err != nil {
		u.fail(err)
		return nil, unproven
	}
	trialCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	// A trial is a suspect at most once at each act, so it never waits to say so.
	suspicions := make(chan suspicion, len(acts))
	t := &trial{acts: acts, suspect: func(ctx context.Context, s *symptom) { suspicions <- suspicion{ctx, s} }}
	var end ending
	go func() {
		defer close(suspicions)
		end = t.perform(trialCtx, u.plan)
	}()

	var last suspicion
	investigated := false
	for next := range suspicions {
		if result == explained || last.symptom != nil && last.symptom.onTheWay {
			continue
		}
		last = next
		u.count(true)
		switch {
		case next.symptom.onTheWay:
			result = doubted
		case !u.frugal:
			u.stepAside()
			result = u.investigate(next.ctx, u.plan, next.symptom, u.omit)
			investigated = next.ctx.Err() == nil
		case u.explains(u.groupOf(u.plan, next.symptom), u.plan, next.symptom):
			result = explained
		}
		if result == explained || next.symptom.onTheWay {
			abandon()
		}
	}

	switch found = end.symptom; {
	case found == nil && trialCtx.Err() != nil && last.symptom != nil && last.symptom.at == t.at:
		found = last.symptom
	case ctx.Err() != nil && found == nil:
		return nil, unproven
	}
	u.count(end.fired)
	switch {
	case result == explained:
		return found, explained
	case found == nil:
		u.noteInconclusive(end)
		return nil, unproven
	case found.onTheWay:
		u.omit[acts[found.at].own] = true
		return found, doubted
	case !end.fired:
		u.warn(u.plan, "failed before its fault had fired: "+found.summary)
		return nil, unproven
	case ctx.Err() != nil || investigated && last.symptom.at == found.at:
		return found, result
	}
	if !u.frugal {
		u.stepAside()
	}
	return found, u.investigate(ctx, u.plan, found, u.omit)
}

// noteInconclusive tells of a trial that could not be judged.
func (u *pursuit) noteInconclusive(end ending) {
	// The second stage of a span may be about something that the controller has yet to make.
	premature := u.plan.spans && end.fired
	if end.Verdict != verdict.Pass && !premature && !end.Interrupted {
		u.warn(u.plan, fmt.Sprintf("could not be judged: %s", redact.For(end.History).String(end.Failure.Message)))
	}
}
