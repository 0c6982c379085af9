package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// conclude judges a run whose steps have all passed. Failures come before errors.
func (r *Run) conclude() error {
	r.awaitRequests(r.ctx)
	revision, err := r.catchUp(r.ctx)
	if err != nil {
		return err
	}
	if err := r.monitor.close(); err != nil {
		return err
	}
	r.warnIfStillWriting(revision)
	if err := r.stopTraffic(r.ctx); err != nil {
		return err
	}
	if err := r.warnOfIdleLinks(); err != nil {
		return err
	}
	for _, stuck := range r.stuck.List() {
		r.warn(source.Position{}, stuck)
	}
	// A stalled watch counts as fired only once the event has reached it.
	if _, err := r.endFaults(r.ctx, func(f *fault) bool { return f.armed != nil && f.armed.Fired() == 0 }); err != nil {
		return err
	}
	if unfired := r.unfired(); unfired != nil {
		return unfired
	}
	r.warnIfUnfired()
	if err := r.monitor.vacuous(r.warn); err != nil {
		return err
	}
	return r.fabric.Err()
}

// afterglow is how long a controller that has only just written is watched for another write.
const afterglow = 15 * time.Millisecond

// warnIfStillWriting catches a run whose last check passed on the way to some other state.
func (r *Run) warnIfStillWriting(end int64) {
	entries := r.history.Entries()
	recent := len(entries)
	for recent > 0 && time.Since(entries[recent-1].At) < afterglow {
		recent--
	}
	if !slices.ContainsFunc(entries[recent:], func(e history.Entry) bool { return check.Stirs(e) || isControllerWrite(e) }) || len(r.scenario.Controllers) == 0 {
		return
	}
	replay := &view{log: r.history, state: check.NewState(r.namespace, r.site.kinds), next: recent}
	// Running out of time is the good outcome, and any other error is the run's cause by now.
	_ = r.follow(r.ctx, replay, afterglow, func(entry history.Entry) (bool, error) {
		late := isControllerWrite(entry) && entry.Request.Revision > end
		if late {
			r.warn(r.position(), fmt.Sprintf("the run ended while %s was still writing (%s); end with `settle` to judge what it ends up with", entry.Request.Party, apiproxy.Describe(entry.Request)))
		}
		return late, nil
	})
}

// Verdict says how the run stands: it passes until something decides otherwise.
func (r *Run) Verdict() verdict.Run {
	run := verdict.Run{
		Name: r.options.Name, File: r.scenario.File, Description: r.scenario.Description,
		Verdict: verdict.Pass, Started: r.started, Seconds: time.Since(r.started).Seconds(), Seed: r.options.Seed,
		Warnings: slices.Concat(r.warnings, r.mysql.warnings()), MySQL: r.mysql.runtimeName(), Network: r.network,
	}
	for _, t := range r.traffic {
		run.Traffic = append(run.Traffic, t.summary(r.history.Entries()))
	}
	if cause := r.Err(); cause != nil && !errors.Is(cause, errPassed) {
		run.Verdict, run.Failure = r.failure(cause)
	}
	return run
}

func (r *Run) failure(cause error) (verdict.Verdict, *verdict.Failure) {
	outcome, at, failure := verdict.Error, r.position(), &verdict.Failure{Message: cause.Error()}
	if decided := r.decided.Load(); decided != nil {
		failure.Seq, failure.Faults = decided.seq, decided.faults
	}
	var violation *check.Violation
	var inconclusive *check.Inconclusive
	var invalid *source.Error
	switch {
	case errors.As(cause, &violation):
		outcome, at, failure.Details = verdict.Fail, violation.Position, violation.Details
		if violation.Seq > 0 {
			failure.Seq = violation.Seq
		}
		for _, refused := range apiproxy.StillRefused(r.history.Entries()) {
			failure.Details = append(slices.Clone(failure.Details), "note: "+refused)
		}
		if unfired := r.unfired(); unfired != nil {
			failure.Details = append(slices.Clone(failure.Details), fmt.Sprintf("note: line %d: %s", unfired.Position.Line, unfired.Message))
		}
	case errors.As(cause, &inconclusive):
		at, failure.Details = inconclusive.Position, inconclusive.Details
	case errors.As(cause, &invalid):
		at, failure.Message, failure.Invalid = invalid.Position, invalid.Cause.Error(), true
	case r.interrupted():
		failure.Message = "interrupted: " + cause.Error()
	}
	if decided := r.decided.Load(); decided != nil && !failure.Invalid {
		for _, stuck := range decided.stuck {
			failure.Details = append(slices.Clone(failure.Details), "note: "+stuck)
		}
	}
	if at.File == "" {
		at = r.position()
	}
	failure.File, failure.Line = at.File, at.Line
	lines := strings.Split(strings.TrimSpace(failure.Message), "\n")
	failure.Message, failure.Details = lines[0], append(lines[1:], failure.Details...)
	return outcome, failure
}
