package step

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
)

// runChaos picks a fault at every interval. The number of picks and their order
// depend on the seed alone, not on how long each takes.
func runChaos(ctx context.Context, env *Env, _ *Step, chaos *scenario.Chaos) error {
	var picked []*Step
	endOf := func(steps ...*Step) error {
		_, err := env.Faults.endWhere(ctx, func(f *fault) bool { return slices.Contains(steps, f.step) })
		return err
	}
	began := time.Now()
	for at := time.Duration(0); at < chaos.For; at += chaos.Every {
		if err := sleep.For(ctx, time.Until(began.Add(at))); err != nil {
			return err
		}
		if active := env.Faults.stillInForce(picked); len(active) >= chaos.AtOnce {
			if err := endOf(active[0]); err != nil {
				return err
			}
		}
		pick, err := env.Begin(ctx, chaos.Faults[env.Parties.random.IntN(len(chaos.Faults))])
		if err != nil {
			return err
		}
		pick.fromChaos = true
		picked = append(picked, pick)
		// An earlier pick may well have left this one nothing to hit for the moment.
		var nothing *nothingChosen
		if err := env.dispatch(ctx, pick); err != nil && !errors.As(err, &nothing) && !errors.Is(err, node.ErrNotRunning) {
			return Locate(err, pick.Position, pick.action.String())
		}
	}
	if err := sleep.For(ctx, time.Until(began.Add(chaos.For))); err != nil {
		return err
	}
	if err := endOf(picked...); err != nil {
		return err
	}
	if !slices.ContainsFunc(env.Faults.list(), func(f *fault) bool {
		return slices.Contains(picked, f.step) && !f.missed && (f.armed == nil || f.armed.Fired() > 0)
	}) {
		return errors.New("none of its faults took effect")
	}
	return nil
}

func (l *Ledger) stillInForce(steps []*Step) []*Step {
	faults := l.inForce()
	return slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool {
		return !slices.ContainsFunc(faults, func(f *fault) bool { return f.step == s })
	})
}
