package step

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/scenario"
)

// handlers has a row for each type of action. It is a function because `chaos` runs other steps.
func handlers() []handler {
	return []handler{
		handle(runWait),

		handle(runApply),
		handle(runPatch),
		handle(runDelete),
		handle(runSettle),
		handle(runMark),
		handle(runAwait),
		handle(runOrder),
		handle(runUnchanged),
		handle(runNoRestart),
		handle(runRequests),
		handle(runMetric),
		handle(runLog),
		handle(runSQL),
		handle(runTraffic),
		handle(runHelm),
		handle(runCommand),
		handle(runSleep),
		handle(runChainsaw),
		handle(runKUTTL),

		handle(runKill),
		handle(runStop),
		handle(runFreeze),
		handle(runUnready),
		handle(runDisk),
		handle(runLink),
		handle(runDrain),
		handle(runLose),
		handle(runReboot),
		handle(runPacketLoss),
		handle(runReset),
		handle(runDNSFault),
		handle(runInject),
		handle(runUpgrade),

		handle(runStart),
		handle(runResume),
		handle(runHeal),
		handle(runChaos),
	}
}

type handler struct {
	accepts func(scenario.Action) bool
	run     func(context.Context, *Env, *Step) error
}

func handle[A scenario.Action](run func(context.Context, *Env, *Step, A) error) handler {
	return handler{
		accepts: func(action scenario.Action) bool {
			_, accepted := action.(A)
			return accepted
		},
		run: func(ctx context.Context, env *Env, s *Step) error { return run(ctx, env, s, s.action.(A)) },
	}
}

func (e *Env) dispatch(ctx context.Context, s *Step) error {
	for _, h := range handlers() {
		if h.accepts(s.action) {
			return h.run(ctx, e, s)
		}
	}
	return fmt.Errorf("no handler for the verb %q", s.Verb)
}
