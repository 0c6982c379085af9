package step

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runStop(ctx context.Context, env *Env, s *Step, stop *scenario.Stop) error {
	if stop.Ref.Kind == scenario.KindTraffic {
		if !slices.ContainsFunc(env.Traffic.steps, func(t *trafficStep) bool { return t.clients.Running() }) {
			return invalidf("no traffic is running")
		}
		return env.Traffic.Stop(ctx)
	}
	return hitEach(ctx, env, s, func(party history.Party, f *fault) error {
		victim, err := env.Parties.process(party)
		if err != nil {
			return err
		}
		// What is frozen cannot answer SIGTERM, and would sit out its whole grace period.
		if _, err := env.Faults.endWhere(ctx, func(earlier *fault) bool { return earlier.state == scenario.KeptFrozen && earlier.sharesParty(f) }); err != nil {
			return err
		}
		f.undo = victim.Start
		return victim.Stop(ctx)
	})
}

func runStart(ctx context.Context, env *Env, s *Step, start *scenario.Start) error {
	if start.Ref.Kind == scenario.KindTraffic {
		return env.Traffic.restart(ctx)
	}
	if env.Parties.isNodes(start.Ref) {
		return startNodes(ctx, env, start.Target)
	}
	return endOrElse(ctx, env, s, func(p process) error { return p.Start(ctx) })
}
