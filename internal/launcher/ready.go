package launcher

import (
	"context"
	"time"
)

// A controller does not say when it has started, so that is read off its requests.
// Steps that began earlier would race with its first lists: whether it saw a change
// in a list or as an event, and so whether a fault fired, would be chance.
const (
	// watchingQuiet is how long after its last new sort of read a controller with a watch has started.
	watchingQuiet = 40 * time.Millisecond
	// pollingQuiet is the same for one that has no watch, or none yet.
	pollingQuiet = 500 * time.Millisecond
	// silenceLimit is waited out for a program that has made no request at all.
	silenceLimit = 3 * time.Second
	// startLimit is waited out for one that never runs out of new requests.
	startLimit = 15 * time.Second

	progressPoll = 5 * time.Millisecond
)

// awaitReady waits until the controller's webhooks answer and it has opened its watches.
func (c *controller) awaitReady(ctx context.Context) error {
	for _, r := range c.replicas {
		if err := r.awaitWebhook(ctx); err != nil {
			return err
		}
	}
	began := c.replicas[0].current.Load().running
	tick := time.NewTicker(progressPoll)
	defer tick.Stop()
	for {
		for _, r := range c.replicas {
			if i := r.current.Load(); !i.alive() && i.failure != nil {
				return i.failure
			}
		}
		if c.hasStarted(time.Since(began)) {
			return nil
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *controller) hasStarted(age time.Duration) bool {
	// Only the leader need watch anything.
	quiet := pollingQuiet
	var latest time.Time
	for _, r := range c.replicas {
		progress := r.proxy.Progress()
		if progress.Waiting > 0 || progress.Latest.IsZero() && age < silenceLimit {
			return age > startLimit
		}
		if progress.Watching {
			quiet = watchingQuiet
		}
		if progress.Latest.After(latest) {
			latest = progress.Latest
		}
	}
	return time.Since(latest) >= quiet || age > startLimit
}
