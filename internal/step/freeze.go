package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runFreeze(ctx context.Context, env *Env, s *Step, freeze *scenario.Freeze) error {
	return hitEach(ctx, env, s, func(party history.Party, f *fault) error {
		victim, err := env.Parties.process(party)
		if err != nil {
			return err
		}
		if err := victim.Freeze(); err != nil {
			return err
		}
		f.undo = func(context.Context) error { return victim.Resume() }
		env.Faults.endAfter(f, freeze.For)
		return nil
	})
}

func runResume(ctx context.Context, env *Env, s *Step, _ *scenario.Resume) error {
	return endOrElse(ctx, env, s, process.Resume)
}
