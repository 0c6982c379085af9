package step

import (
	"cmp"
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runUnchanged(ctx context.Context, env *Env, _ *Step, unchanged *scenario.Unchanged) error {
	period, err := env.watchPeriod(ctx, unchanged.Period)
	if err != nil {
		return err
	}
	return period.Unchanged(unchanged.Ref, check.NewMasks(unchanged.Ignore...))
}

func runNoRestart(ctx context.Context, env *Env, _ *Step, noRestart *scenario.NoRestart) error {
	period, err := env.watchPeriod(ctx, noRestart.Period)
	if err != nil {
		return err
	}
	return period.NoRestart(noRestart.Ref)
}

// watchPeriod returns once the period is over.
func (e *Env) watchPeriod(ctx context.Context, written scenario.Period) (check.Period, error) {
	o := e.Objects
	period := check.Period{Namespace: o.namespace, Kinds: o.kinds, Since: "the upgrade"}
	if written.Since != "" {
		mark, err := o.since(written.Since)
		if err != nil {
			return period, err
		}
		period.From, period.Since = mark.seq, "the mark "+written.Since
	} else if _, period.From = e.Objects.installed.state(); period.From == 0 {
		return period, invalidf("there has been no upgrade; name a `mark` in `since`")
	}
	if err := sleep.For(ctx, cmp.Or(written.For, time.Second+o.resync)); err != nil {
		return period, err
	}
	_, err := o.CatchUp(ctx)
	o.AwaitRequests(ctx)
	period.Entries = o.history.Entries()
	return period, err
}
