package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/runtime/cri"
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
}

// Kill ends a pod's containers as SIGKILL does. Like the other faults, it
// returns once the pod's status shows it, or the API server has failed to take that.
func (t *Tenant) Kill(ctx context.Context, pod string, options KillOptions) error {
	return t.inflict(ctx, pod, func(w *worker) error {
		if options.Down {
			t.setDown(w.key, true)
		} else if err := w.requireRunning(); err != nil && !options.Wipe {
			return err
		}
		w.killAll()
		if options.Wipe {
			if err := w.wipeVolumes(); err != nil {
				return err
			}
			defer w.reinitialise()
		}
		w.report()
		if options.Down {
			w.look()
		}
		return nil
	})
}

// requireRunning is for the faults that do nothing to a container that waits.
func (w *worker) requireRunning() error {
	if !slices.ContainsFunc(w.containers, func(c *container) bool { return c.running != nil }) {
		return fmt.Errorf("%s %w: all its containers are waiting", w.party, ErrNotRunning)
	}
	return nil
}

// reinitialise has the init containers run again, to fill the emptied volumes as
// they would after a machine's restart. The API server allows that only to a
// pod that always restarts.
func (w *worker) reinitialise() {
	if w.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || !w.ending.IsZero() {
		return
	}
	for _, c := range w.containers {
		if c.role == initial && c.finished {
			c.finished = false
			c.wait("PodInitializing", "")
		}
	}
}

// Stop ends a pod's containers as SIGTERM does, within their grace period, and
// keeps them down as Kill can.
func (t *Tenant) Stop(ctx context.Context, pod string) error {
	var stopping []*instance
	err := t.inflict(ctx, pod, func(w *worker) error {
		t.setDown(w.key, true)
		for _, c := range w.containers {
			if c.running != nil {
				stopping = append(stopping, c.running)
				w.terminate(c)
				w.stop(c, time.Now().Add(w.grace()))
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
	return t.relieve(ctx, pod, func(*worker) error { return nil })
}

// Start lets a pod that is down run again at once. It returns once the containers
// have started, which is before they are ready.
func (t *Tenant) Start(ctx context.Context, pod string) error {
	key := t.podName(pod)
	// The worker may be about to arrive, or to leave.
	defer t.setDown(key, false)
	return t.relieve(ctx, pod, func(w *worker) error {
		if w.isDown() {
			for _, c := range w.containers {
				c.resetBackOff()
			}
		}
		t.setDown(key, false)
		w.look()
		return nil
	})
}

func (t *Tenant) setDown(key objectName, down bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if down {
		t.down[key] = true
		return
	}
	delete(t.down, key)
	if w := t.workers[key]; w != nil {
		nudge(w.wake)
	}
}

// Freeze stops a pod's running containers as SIGSTOP does. The pod stays Ready.
func (t *Tenant) Freeze(pod string) error {
	return t.inflict(t.ctx, pod, func(w *worker) error {
		if err := w.requireRunning(); err != nil {
			return err
		}
		return w.eachRunning(cri.Container.Freeze)
	})
}

// Resume undoes Freeze.
func (t *Tenant) Resume(pod string) error {
	return t.relieve(t.ctx, pod, func(w *worker) error { return w.eachRunning(cri.Container.Resume) })
}

func (w *worker) eachRunning(do func(cri.Container) error) error {
	for _, c := range w.containers {
		if c.running == nil {
			continue
		}
		if err := do(c.running.Container); err != nil && !closed(c.running.Done()) {
			return fmt.Errorf("container %s of %s: %w", c.name, w.party, err)
		}
	}
	return nil
}

// SetUnready fails a pod's readiness, or lets it pass again. It outlasts restarts, but not the pod.
func (t *Tenant) SetUnready(ctx context.Context, pod string, unready bool) error {
	apply := t.relieve
	if unready {
		apply = t.inflict
	}
	return apply(ctx, pod, func(w *worker) error {
		w.unready = unready
		w.report()
		return nil
	})
}

// relieve is inflict for the end of a fault, which a pod that has gone is free of already.
func (t *Tenant) relieve(ctx context.Context, pod string, change func(*worker) error) error {
	if err := t.inflict(ctx, pod, change); !errors.Is(err, ErrNotRunning) {
		return err
	}
	return nil
}

// inflict runs change on a pod's worker, and waits for the statuses that it has reported.
func (t *Tenant) inflict(ctx context.Context, pod string, change func(*worker) error) error {
	w, err := t.awaitWorker(ctx, t.podName(pod))
	if err != nil {
		return err
	}
	var flushed <-chan struct{}
	result := make(chan error, 1)
	call := func() {
		var err error
		switch {
		case w.status.Phase == "":
			err = fmt.Errorf("%s %w: there is no node %q", w.party, ErrNotRunning, w.pod.Spec.NodeName)
		case w.over:
			err = fmt.Errorf("%s %w: it has finished", w.party, ErrNotRunning)
		default:
			err = change(w)
		}
		flushed = w.outbox.flushed()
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
	return errors.Join(err, t.catchUp(ctx))
}

// awaitWorker waits out the moment between a pod's creation and its binding.
func (t *Tenant) awaitWorker(ctx context.Context, key objectName) (*worker, error) {
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	for {
		t.mu.Lock()
		w, pod, changed := t.workers[key], t.mirror.pods[key], t.changed
		made, scheduling := t.decisions[key]
		t.mu.Unlock()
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
