package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// ErrNoHandler reports an item that no handler accepts. From the queue, such an
// item is dropped.
var ErrNoHandler = errors.New("no handler accepts it")

// Enqueue adds an item to the queue, before or while the dispatcher runs. It
// never blocks.
func (d *Dispatcher) Enqueue(item Item) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue != nil {
		d.queue.Add(item)
	} else if !slices.Contains(d.early, item) {
		d.early = append(d.early, item)
	}
}

// Process handles an item on the caller's goroutine, once nobody else is
// handling its object, and returns what the handler did. Nothing is retried or
// scheduled. A handler must not process its own object, as it would wait for itself.
func (d *Dispatcher) Process(ctx context.Context, item Item) (again time.Duration, err error) {
	for {
		released := d.acquire(item, false)
		if released == nil {
			defer d.release(item)
			again, accepted, err := d.handle(ctx, item)
			if !accepted && err == nil {
				err = fmt.Errorf("item %s: %w", item, ErrNoHandler)
			}
			return again, err
		}
		select {
		case <-released:
		case <-ctx.Done():
			return 0, fmt.Errorf("item %s: %w", item, context.Cause(ctx))
		}
	}
}

func (d *Dispatcher) work(ctx context.Context) {
	for {
		item, shutDown := d.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if d.acquire(item, true) == nil {
			again, _, err := d.handle(ctx, item)
			d.release(item)
			d.reschedule(ctx, item, again, err)
		}
		d.queue.Done(item)
	}
}

func (d *Dispatcher) reschedule(ctx context.Context, item Item, again time.Duration, err error) {
	if err == nil {
		d.limiter.Forget(item)
	} else if ctx.Err() == nil {
		if backoff := d.limiter.When(item); again <= 0 || backoff < again {
			again = backoff
		}
		klog.FromContext(ctx).Error(err, "Item failed", "retryIn", again.String())
	}
	if again > 0 {
		d.queue.AddAfter(item, again)
	}
}

func (d *Dispatcher) handle(ctx context.Context, item Item) (again time.Duration, accepted bool, err error) {
	d.mu.Lock()
	handlers := d.handlers
	d.mu.Unlock()

	ctx = logr.NewContext(ctx, klog.FromContext(ctx).WithValues("item", item.String()))
	err = protect(func() (err error) {
		for _, handler := range handlers {
			if accepted = handler.value.Accepts(item); accepted {
				again, err = handler.value.Handle(ctx, item)
				return err
			}
		}
		return nil
	})
	if err == nil && !accepted {
		return 0, false, nil
	}
	d.metrics.processed.Inc()
	if err != nil {
		d.metrics.failures.Inc()
		return again, accepted, fmt.Errorf("item %s: %w", item, err)
	}
	return again, true, nil
}

// A claim marks an object as being handled.
type claim struct {
	released chan struct{}
	// parked are items that came up meanwhile. They go back to the queue on
	// release, so that a slow object holds one worker and not several.
	parked []Item
}

// acquire claims the item's object and returns nil. If it is taken, acquire
// parks the item if asked to, and returns a channel that closes on release.
func (d *Dispatcher) acquire(item Item, park bool) <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	held := d.busy[item.object()]
	if held == nil {
		d.busy[item.object()] = &claim{released: make(chan struct{})}
		return nil
	}
	if park && !slices.Contains(held.parked, item) {
		held.parked = append(held.parked, item)
	}
	return held.released
}

func (d *Dispatcher) release(item Item) {
	d.mu.Lock()
	defer d.mu.Unlock()
	held := d.busy[item.object()]
	delete(d.busy, item.object())
	close(held.released)
	for _, parked := range held.parked {
		d.queue.Add(parked)
	}
}
