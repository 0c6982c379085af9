package node

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrNotRunning is the cause when a pod does not exist, is on no node, or runs
// no container, so that there is nothing for a fault to hit.
var ErrNotRunning = errors.New("is not running")

// KillOptions refine Kill.
type KillOptions struct {
	// Down keeps the pod's containers from running until Start. It holds for the
	// name, so it goes on to hold a pod that takes this one's place.
	Down bool
	// Wipe empties the pod's volumes before anything restarts.
	Wipe bool
	// PowerCut drops what was written to the pod's volumes and not synced. For several pods
	// to lose power at one instant, give them all to CutPower of [Tenant.Disks] first.
	PowerCut bool
}

// Kill ends a pod's containers as SIGKILL does. Like the other faults, it
// returns once the pod's status shows it, or the API server has failed to take that.
func (t *Tenant) Kill(ctx context.Context, pod string, options KillOptions) error {
	return t.inject(ctx, pod, func(w *worker) error {
		cut := options.PowerCut && t.Disks().Serves(w.volumes.diskUser())
		if cut {
			if err := t.Disks().CutPower(w.volumes.diskUser()); err != nil {
				return err
			}
		}
		if options.Down {
			t.kubelet.setDown(w.key, true)
		} else if err := w.containers.requireRunning(); err != nil && !options.Wipe && !cut {
			return err
		}
		w.containers.killAll()
		if cut {
			if err := w.volumes.restorePower(); err != nil {
				return err
			}
			defer w.containers.reinitialise()
		}
		if options.Wipe {
			if err := w.volumes.wipe(); err != nil {
				return err
			}
			defer w.containers.reinitialise()
		}
		w.status.report()
		if options.Down {
			w.sync()
		}
		return nil
	})
}

// Stop ends a pod's containers as SIGTERM does, within their grace period, and
// keeps them down as Kill can. The signal is not a kubelet's, so no preStop hook runs.
func (t *Tenant) Stop(ctx context.Context, pod string) error {
	var stopping []*instance
	err := t.inject(ctx, pod, func(w *worker) error {
		t.kubelet.setDown(w.key, true)
		for _, c := range w.containers.all {
			if c.running != nil {
				stopping = append(stopping, c.running)
				w.containers.terminate(c)
				w.containers.stop(c, time.Now().Add(w.grace()), true)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, i := range stopping {
		select {
		case <-i.collected:
		case <-ctx.Done():
			return fmt.Errorf("wait for pod/%s to stop: %w", pod, context.Cause(ctx))
		}
	}
	return t.heal(ctx, pod, func(*worker) error { return nil })
}

// Start lets a pod that is down run again at once. It returns once the containers
// have started, which is before they are ready.
func (t *Tenant) Start(ctx context.Context, pod string) error {
	key := t.podName(pod)
	// The worker may be about to arrive, or to leave.
	defer t.kubelet.setDown(key, false)
	return t.heal(ctx, pod, func(w *worker) error {
		if t.kubelet.isDown(key) {
			for _, c := range w.containers.all {
				c.resetBackOff()
			}
		}
		t.kubelet.setDown(key, false)
		w.sync()
		return nil
	})
}

// Freeze stops a pod's running containers as SIGSTOP does. Only their probes show it.
func (t *Tenant) Freeze(pod string) error {
	return t.inject(t.ctx, pod, func(w *worker) error {
		if err := w.containers.requireRunning(); err != nil {
			return err
		}
		return w.containers.setFrozen(true)
	})
}

// Resume undoes Freeze.
func (t *Tenant) Resume(pod string) error {
	return t.heal(t.ctx, pod, func(w *worker) error { return w.containers.setFrozen(false) })
}

// SetUnready fails a pod's readiness, or lets it pass again. It outlasts restarts, but not the pod.
func (t *Tenant) SetUnready(ctx context.Context, pod string, unready bool) error {
	apply := t.heal
	if unready {
		apply = t.inject
	}
	return apply(ctx, pod, func(w *worker) error {
		w.status.unready = unready
		w.status.report()
		return nil
	})
}

// heal is inject for the end of a fault, which a pod that has gone is free of already.
func (t *Tenant) heal(ctx context.Context, pod string, change func(*worker) error) error {
	if err := t.inject(ctx, pod, change); !errors.Is(err, ErrNotRunning) {
		return err
	}
	return nil
}

// inject runs change on a pod's worker, and waits for the statuses that it has reported.
func (t *Tenant) inject(ctx context.Context, pod string, change func(*worker) error) error {
	w, err := t.awaitWorker(ctx, t.podName(pod))
	if err != nil {
		return err
	}
	var flushed <-chan struct{}
	result := make(chan error, 1)
	call := func() {
		var err error
		switch {
		case w.status.last.Phase == "" && w.away.Load():
			err = fmt.Errorf("%s %w: its node is away", w.party, ErrNotRunning)
		case w.status.last.Phase == "":
			err = fmt.Errorf("%s %w: there is no node %q", w.party, ErrNotRunning, w.pod.Spec.NodeName)
		case w.containers.over:
			err = fmt.Errorf("%s %w: it has finished", w.party, ErrNotRunning)
		default:
			err = change(w)
		}
		flushed = w.status.outbox.flushed()
		result <- err
	}
	interrupted := func() error { return fmt.Errorf("wait for %s: %w", w.party, context.Cause(ctx)) }
	select {
	case w.calls <- call:
	case <-w.ctx.Done():
		return fmt.Errorf("%s %w: it has been deleted", w.party, ErrNotRunning)
	case <-ctx.Done():
		return interrupted()
	}
	select {
	case err = <-result:
	case <-ctx.Done():
		return interrupted()
	}
	select {
	case <-flushed:
	case <-w.ctx.Done():
	case <-ctx.Done():
		return interrupted()
	}
	return errors.Join(err, t.mirror.catchUp(ctx))
}

// awaitWorker waits out the moment between a pod's creation and its binding.
func (t *Tenant) awaitWorker(ctx context.Context, key objectName) (*worker, error) {
	if err := t.mirror.catchUp(ctx); err != nil {
		return nil, err
	}
	for {
		t.mirror.mu.Lock()
		w, pod, changed := t.kubelet.workers[key], t.mirror.pods[key], t.mirror.changed
		made, scheduling := t.placer.decisions[key]
		t.mirror.mu.Unlock()
		switch {
		case w != nil:
			return w, nil
		case pod == nil:
			return nil, fmt.Errorf("%s %w: it does not exist", t.party(key), ErrNotRunning)
		case !scheduling || made.refusal != "":
			return nil, fmt.Errorf("%s %w: it is on no node", t.party(key), ErrNotRunning)
		}
		select {
		case <-changed:
		case <-t.ctx.Done():
			return nil, fmt.Errorf("%s %w: the run has ended", t.party(key), ErrNotRunning)
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for %s to be scheduled: %w", t.party(key), context.Cause(ctx))
		}
	}
}
