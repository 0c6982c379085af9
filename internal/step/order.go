package step

import (
	"context"
	"errors"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runOrder(ctx context.Context, env *Env, _ *Step, action *scenario.Order) error {
	start, err := env.Objects.since(action.Since)
	if err != nil {
		return err
	}
	replay := env.Objects.newView()
	for _, entry := range env.Objects.history.Entries() {
		if entry.Change != nil && entry.Change.Revision > start.revision {
			break
		}
		replay.state.Apply(entry)
		replay.next++
	}
	order, err := check.NewOrder(replay.state, action.Conditions, env.Objects.context)
	if err != nil {
		return err
	}
	within := env.Objects.within(action.Within)
	err = env.Objects.follow(ctx, replay, within, func(entry history.Entry) (bool, error) {
		err := order.Observe(env.Objects.history.Entries(), entry.Seq)
		return order.Done(), err
	})
	if errors.Is(err, errExpired) {
		return order.Unfinished(env.Objects.history.Entries(), time.Now(), within)
	}
	return err
}
