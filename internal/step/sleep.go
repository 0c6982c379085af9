package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runSleep(ctx context.Context, _ *Env, _ *Step, action *scenario.Sleep) error {
	return sleep.For(ctx, action.For)
}
