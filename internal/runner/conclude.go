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
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// conclude judges a run whose steps have all passed. Failures come before errors.
func (r *Run) conclude() error {
	r.env.Objects.AwaitRequests(r.ctx)
	if err := r.faults.FinishUpgrades(r.ctx); err != nil {
		return err
	}
	revision, err := r.env.Objects.CatchUp(r.ctx)
	if err != nil {
		return err
	}
	if err := r.monitor.Close(); err != nil {
		return err
	}
	r.warnIfStillWriting(revision)
	if err := r.env.Traffic.Stop(r.ctx); err != nil {
		return err
	}
	for _, silent := range r.silentControllers() {
		r.warn(silent.Spec.Position(), neverAsked(silent))
	}
	for _, stuck := range r.stuck.List() {
		r.warn(source.Position{}, stuck)
	}
	if err := r.faults.JudgeFired(r.ctx); err != nil {
		return err
	}
	if err := r.monitor.Vacuous(r.warn); err != nil {
		return err
	}
	return r.fabric.Err()
}

// warnIfStillWriting catches a run whose last check passed on the way to some other state.
func (r *Run) warnIfStillWriting(end int64) {
	// A Chainsaw or KUTTL test ends where its tool would end it.
	if steps := r.scenario.Steps; len(r.scenario.Controllers) == 0 || len(steps) > 0 && steps[len(steps)-1].Operation() != nil {
		return
	}
	if late := r.env.Objects.LateWrite(r.ctx, end); late != nil {
		r.warn(r.position(), fmt.Sprintf("the run ended while %s was still writing (%s); end with `settle` to judge what it ends up with", late.Party, apiproxy.Describe(late)))
	}
}

// Verdict says how the run stands: it passes until something decides otherwise.
func (r *Run) Verdict() verdict.Run {
	r.warning.Lock()
	warnings := slices.Clone(r.warnings)
	r.warning.Unlock()
	run := verdict.Run{
		Name: r.options.Name, File: r.scenario.File, Description: r.scenario.Description,
		Verdict: verdict.Pass, Started: r.started, Seconds: time.Since(r.started).Seconds(), Seed: r.options.Seed,
		Warnings: append(warnings, r.mysql.warnings()...), MySQL: r.mysql.runtimeName(), Network: r.network,
	}
	if r.env != nil {
		run.Traffic = r.env.Traffic.Summaries()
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
	case errors.As(cause, &inconclusive):
		at, failure.Details = inconclusive.Position, inconclusive.Details
	case errors.As(cause, &invalid):
		at, failure.Message, failure.Invalid = invalid.Position, invalid.Cause.Error(), true
	case r.interrupted():
		failure.Message = "interrupted: " + cause.Error()
	}
	if at.File == "" {
		at = r.position()
	}
	failure.File, failure.Line = at.File, at.Line
	lines := strings.Split(strings.TrimSpace(failure.Message), "\n")
	failure.Message, failure.Details = lines[0], append(lines[1:], failure.Details...)
	if !failure.Invalid {
		for _, note := range r.notes(outcome, append(lines[:1:1], failure.Details...)) {
			failure.Details = append(failure.Details, "note: "+note)
		}
	}
	return outcome, failure
}
