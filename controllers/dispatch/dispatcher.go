package dispatch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Options tune a dispatcher. The zero value is usable.
type Options struct {
	// Workers is how many objects are handled at once. The default is 1.
	Workers int
	// RetryMin and RetryMax bound the delay before a failed item is tried
	// again, which doubles with each failure. The defaults are 10 ms and 30 s.
	RetryMin, RetryMax time.Duration
}

// A Handler does the work for some items.
type Handler interface {
	// Accepts reports whether the item is this handler's.
	Accepts(Item) bool
	// Handle may ask, with a positive delay, to be given the item again. An
	// error is retried with back-off, or after that delay if it is sooner.
	Handle(ctx context.Context, item Item) (again time.Duration, err error)
}

// A Dispatcher joins informers to handlers. It is a Prometheus collector, whose
// series carry its name.
type Dispatcher struct {
	name    string
	workers int
	limiter workqueue.TypedRateLimiter[Item]
	metrics metrics

	mu       sync.Mutex
	started  bool
	hooks    []named[func(context.Context) error]
	starters []named[func(context.Context) error]
	sources  []named[Source]
	handlers []named[Handler]
	// queue is made by Run, since it starts a goroutine. Until then items wait in early.
	queue workqueue.TypedDelayingInterface[Item]
	early []Item
	busy  map[object]*claim
}

type named[T any] struct {
	name  string
	value T
}

// New returns a dispatcher with nothing registered.
func New(name string, options Options) *Dispatcher {
	if options.RetryMin <= 0 {
		options.RetryMin = 10 * time.Millisecond
	}
	if options.RetryMax <= 0 {
		options.RetryMax = 30 * time.Second
	}
	return &Dispatcher{
		name:    name,
		workers: max(options.Workers, 1),
		limiter: workqueue.NewTypedItemExponentialFailureRateLimiter[Item](options.RetryMin, max(options.RetryMin, options.RetryMax)),
		metrics: newMetrics(name),
		busy:    map[object]*claim{},
	}
}

// RegisterHook adds a function that runs before anything starts. Hooks run in
// the order of registration, and the first that fails stops the start.
func (d *Dispatcher) RegisterHook(name string, hook func(context.Context) error) error {
	return register(d, &d.hooks, "hook", name, hook, hook != nil)
}

// RegisterStarter adds a function that runs beside the workers, such as the one
// that runs the informers. It returns when its context ends, if not before, and
// Run waits for it. Its error or panic stops the dispatcher.
func (d *Dispatcher) RegisterStarter(name string, starter func(context.Context) error) error {
	return register(d, &d.starters, "starter", name, starter, starter != nil)
}

// RegisterInformer adds a source of items, at most one for each kind. No item
// is taken from the queue until every informer has synced.
func (d *Dispatcher) RegisterInformer(source Source) error {
	if source.Kind.Kind == "" || source.Kind.Version == "" {
		return errors.New("register informer: its kind and version may not be empty")
	}
	return register(d, &d.sources, "informer", source.Kind.String(), source, source.Informer != nil)
}

// RegisterHandler adds a handler. Earlier handlers are offered an item first.
func (d *Dispatcher) RegisterHandler(name string, handler Handler) error {
	return register(d, &d.handlers, "handler", name, handler, handler != nil)
}

func register[T any](d *Dispatcher, list *[]named[T], role, name string, value T, present bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case !present:
		return fmt.Errorf("register %s %q: it is nil", role, name)
	case d.started:
		return fmt.Errorf("register %s %q: dispatcher %s has already started", role, name, d.name)
	case slices.ContainsFunc(*list, func(n named[T]) bool { return n.name == name }):
		return fmt.Errorf("register %s %q: it is registered already", role, name)
	}
	*list = append(*list, named[T]{name, value})
	return nil
}

// Run runs the hooks, starts the starters, waits for the informers to sync and
// then handles items until ctx ends or a starter fails. It returns once the
// handlers and starters have; items still waiting are dropped.
func (d *Dispatcher) Run(ctx context.Context) error {
	if err := d.start(); err != nil {
		return err
	}
	defer d.queue.ShutDown()

	for _, hook := range d.hooks {
		if err := protect(func() error { return hook.value(ctx) }); err != nil {
			return fmt.Errorf("hook %s: %w", hook.name, err)
		}
	}
	var synced []cache.DoneChecker
	for _, source := range d.sources {
		registration, err := source.value.Informer.AddEventHandler(listener{source.value, d.Enqueue})
		if err != nil {
			return fmt.Errorf("informer %s: %w", source.name, err)
		}
		synced = append(synced, registration.HasSyncedChecker())
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, starter := range d.starters {
		group.Go(func() error {
			if err := protect(func() error { return starter.value(ctx) }); err != nil && ctx.Err() == nil {
				return fmt.Errorf("starter %s: %w", starter.name, err)
			}
			return nil
		})
	}
	var workers sync.WaitGroup
	if cache.WaitFor(ctx, "", synced...) {
		for range d.workers {
			workers.Go(func() { d.work(ctx) })
		}
	}
	<-ctx.Done()
	d.queue.ShutDown()
	workers.Wait()
	return group.Wait()
}

func (d *Dispatcher) start() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.started {
		return fmt.Errorf("dispatcher %s has already started", d.name)
	}
	d.started = true
	d.queue = workqueue.NewTypedDelayingQueue[Item]()
	for _, item := range d.early {
		d.queue.Add(item)
	}
	d.early = nil
	return nil
}

// protect turns a panic into an error.
func protect(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}
