package step

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runAwait(ctx context.Context, env *Env, s *Step, await *scenario.Await) error {
	faults := env.Faults.latestNamed(await.Name)
	if len(faults) == 0 || faults[0].firing == nil {
		return invalidf("no earlier `inject` step has the name %q", await.Name)
	}
	f, within := faults[0], env.Objects.within(await.Within)
	select {
	case <-f.firing:
	case <-f.ended:
	case <-time.After(within):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if fired, err := f.fired(); fired || err != nil || scenario.MayNotFire(f.step.action) {
		return err
	}
	_, details := f.whyNot()
	return &check.Inconclusive{Position: s.Position, Message: fmt.Sprintf("%s: %s did not fire within %s", await, f, within), Details: details}
}
