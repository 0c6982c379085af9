package step

import (
	"context"
	"errors"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

// errExpired ends a wait whose time is up.
var errExpired = errors.New("the time is up")

// view is a state that is moved through a run's history, entry by entry.
type view struct {
	log   *history.Log
	state *check.State
	// next is the first entry that the state has not seen.
	next int
}

func (o *Objects) newView() *view {
	return &view{log: o.history, state: check.NewState(o.namespace, o.kinds)}
}

// observer is shown each entry once the state has taken it in.
type observer func(entry history.Entry) (done bool, err error)

// advance moves through the entries that are there, until observe, if any, is done.
func (v *view) advance(observe observer) (done bool, grown <-chan struct{}, err error) {
	entries, grown := v.log.Since(v.next)
	for _, entry := range entries {
		v.state.Apply(entry)
		v.next++
		if observe == nil {
			continue
		}
		if done, err := observe(entry); done || err != nil {
			return done, grown, err
		}
	}
	return false, grown, nil
}

// follow moves v on until observe is done, or returns errExpired once it has
// seen all that etcd held when the time was up. The time that an upgrade takes does not count.
func (o *Objects) follow(ctx context.Context, v *view, within time.Duration, observe observer) error {
	timer := time.NewTimer(within)
	defer timer.Stop()
	upgrading := o.installed.timeTaken()
	for expired := false; ; {
		done, grown, err := v.advance(observe)
		switch {
		case done || err != nil:
			return err
		case expired:
			return errExpired
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timer.C:
			if lost := o.installed.timeTaken() - upgrading; lost > 0 {
				upgrading += lost
				timer.Reset(min(lost, within))
				continue
			}
			if _, err := o.plane.Flush(ctx); err != nil {
				return err
			}
			expired = true
		}
	}
}

// CatchUp brings the steps' view to etcd's current revision, and returns that.
func (o *Objects) CatchUp(ctx context.Context) (int64, error) {
	revision, err := o.plane.Sync(ctx)
	if err != nil {
		return 0, err
	}
	_, _, err = o.view.advance(nil)
	return revision, err
}

// pollInterval is for what sends no events: SQL, metrics and a webhook that is down.
const pollInterval = 20 * time.Millisecond

// poll calls try until it is done, or returns errExpired.
func poll(ctx context.Context, within time.Duration, try func(context.Context) (done bool, err error)) error {
	return pollEvery(ctx, pollInterval, within, try)
}

func pollEvery(ctx context.Context, interval, within time.Duration, try func(context.Context) (done bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, within, errExpired)
	defer cancel()
	for {
		done, err := try(ctx)
		if done || err != nil && ctx.Err() == nil {
			return err
		}
		if err := sleep.For(ctx, interval); err != nil {
			return err
		}
	}
}
