package step

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
)

// runChaos picks a fault at every interval. Which it picks, and what later steps do, depends on the
// seed alone. How many it gets to may not: once its time is up, it leaves out the rest.
func runChaos(ctx context.Context, env *Env, s *Step, chaos *scenario.Chaos) error {
	var picked, active []*Step
	began, at := time.Now(), time.Duration(0)
	for ; at < chaos.For && (at == 0 || time.Since(began) < chaos.For); at += chaos.Every {
		if err := sleep.For(ctx, time.Until(began.Add(at))); err != nil {
			return err
		}
		active = slices.DeleteFunc(active, func(pick *Step) bool {
			return !slices.ContainsFunc(env.Faults.faultsOf(pick), func(f *fault) bool { return !f.over() })
		})
		if len(active) >= chaos.AtOnce {
			if err := env.Faults.endOf(ctx, active[0]); err != nil {
				return err
			}
		}
		pick, err := env.Begin(ctx, chaos.Faults[env.Parties.random.IntN(len(chaos.Faults))])
		if err != nil {
			return err
		}
		pick.scheduled = true
		picked, active = append(picked, pick), append(active, pick)
		// An earlier pick may well have left this one nothing to hit for the moment.
		if err := env.dispatch(ctx, pick); err != nil && !foundNothingToHit(err) {
			return Locate(err, pick.Position, pick.action.String())
		}
	}
	env.Parties.skipPicks(chaos.Faults, int((chaos.For-at+chaos.Every-1)/chaos.Every))
	if err := sleep.For(ctx, time.Until(began.Add(chaos.For))); err != nil {
		return err
	}
	if err := env.Faults.endOf(ctx, active...); err != nil {
		return err
	}
	if fired, err := anyFired(env.Faults.faultsOf(picked...)); fired || err != nil {
		return err
	}
	const missed = "none of its faults took effect"
	if slices.ContainsFunc(picked, func(pick *Step) bool { return !scenario.MayNotFire(pick.action) }) {
		return errors.New(missed)
	}
	env.Owner.Warn(s.Position, s.String()+": "+missed+", "+showsNothing)
	return nil
}

// skipPicks draws the random numbers that so many more picks would have.
func (ps *Parties) skipPicks(faults []scenario.Step, count int) {
	draws := make([]bool, len(faults))
	for i, f := range faults {
		draws[i] = f.Traits().IsRandom()
	}
	for range count {
		if draws[ps.random.IntN(len(faults))] {
			ps.random.Uint64()
		}
	}
}

// endOf ends the faults that steps have begun.
func (l *Ledger) endOf(ctx context.Context, steps ...*Step) error {
	for _, f := range l.faultsOf(steps...) {
		if err := l.end(ctx, f); err != nil {
			return err
		}
	}
	return nil
}
