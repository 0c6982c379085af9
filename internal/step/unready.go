package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runUnready(ctx context.Context, env *Env, s *Step, unready *scenario.Unready) error {
	return hitEach(ctx, env, s, func(party history.Party, f *fault) error {
		name, isPod := party.Pod()
		if !isPod {
			return invalidf("only a pod has readiness")
		}
		if err := env.Parties.tenant.SetUnready(ctx, name, true); err != nil {
			return err
		}
		f.undo = func(ctx context.Context) error { return env.Parties.tenant.SetUnready(ctx, name, false) }
		env.Faults.endAfter(f, unready.For)
		return nil
	})
}
