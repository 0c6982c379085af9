package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runSettle(ctx context.Context, env *Env, _ *Step, settle *scenario.Settle) error {
	within := env.Objects.within(settle.Within)
	if settle.Within == 0 {
		within += settle.Quiet
	}
	from, deadline := env.Objects.view.next, time.Now().Add(within)
	for {
		err := env.Objects.follow(ctx, env.Objects.view, settle.Quiet, func(entry history.Entry) (bool, error) { return check.Stirs(entry), nil })
		switch {
		case errors.Is(err, errExpired) && env.Busy != nil && env.Busy():
		case errors.Is(err, errExpired):
			return nil
		case err != nil:
			return err
		case time.Now().After(deadline):
			to := len(env.Objects.history.Entries())
			env.Objects.AwaitRequests(ctx)
			return violated(fmt.Sprintf("did not settle within %s", within), check.Restless(env.Objects.history.Entries(), from, to)...)
		}
	}
}

// lateWriteWindow is how long a controller that has only just written is watched for another write.
const lateWriteWindow = 15 * time.Millisecond

// LateWrite returns a controller's write after the revision end, or nil if none comes at once.
func (o *Objects) LateWrite(ctx context.Context, end int64) (late *history.Request) {
	entries := o.history.Entries()
	recent := len(entries)
	for recent > 0 && time.Since(entries[recent-1].At) < lateWriteWindow {
		recent--
	}
	if !slices.ContainsFunc(entries[recent:], func(e history.Entry) bool { return check.Stirs(e) || isControllerWrite(e) }) {
		return nil
	}
	replay := o.newView()
	replay.next = recent
	// Running out of time is the good outcome, and any other error is the run's cause by now.
	_ = o.follow(ctx, replay, lateWriteWindow, func(entry history.Entry) (bool, error) {
		if isControllerWrite(entry) && entry.Request.Revision > end {
			late = entry.Request
		}
		return late != nil, nil
	})
	return late
}
