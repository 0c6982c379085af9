package clustering

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Timing holds the loops' intervals and timeouts.
type Timing struct {
	// PasswordGrace is how long the old passwords are taken once the Secret has new ones.
	PasswordGrace time.Duration
	// Interval is the longest pause between two passes.
	Interval time.Duration
	// FailureTimeout is how long a server may be silent, to the operator or to a replica.
	FailureTimeout time.Duration
	// SwitchoverTimeout is how long a primary may refuse writes for a successor's sake.
	SwitchoverTimeout time.Duration
	// APITimeout bounds one request to the API server.
	APITimeout time.Duration
}

// Config is what the loops work with.
type Config struct {
	Timing
	// Cache may be behind. Client reads from the API server.
	Cache   client.Reader
	Client  client.Client
	Events  Recorder
	Metrics *Metrics
}

// A Recorder publishes Kubernetes events.
type Recorder interface {
	Event(object runtime.Object, eventType, reason, message string)
}

// ErrStopped is the answer to an update after StopAll.
var ErrStopped = errors.New("the clustering manager has stopped")

// A Manager runs at most one loop for each cluster.
type Manager struct {
	ctx     context.Context
	metrics *Metrics
	run     func(context.Context, types.NamespacedName, *triggers)

	mu      sync.Mutex
	loops   map[types.NamespacedName]*handle
	stopped bool
	running sync.WaitGroup
}

// A handle is a loop that has not returned yet. The manager's mutex guards its flags.
type handle struct {
	triggers *triggers
	cancel   context.CancelFunc
	done     chan struct{}
	// ending is set once the loop is cancelled, and forget if its metrics go with it.
	ending, forget bool
}

// NewManager returns a manager whose loops end with ctx, and check their lease against it.
func NewManager(ctx context.Context, config Config) *Manager {
	return newManager(ctx, config.Metrics, func(ctx context.Context, key types.NamespacedName, wake *triggers) {
		newLoop(config, connect, key, wake).run(ctx)
	})
}

func newManager(ctx context.Context, metrics *Metrics, run func(context.Context, types.NamespacedName, *triggers)) *Manager {
	return &Manager{ctx: ctx, metrics: metrics, run: run, loops: map[types.NamespacedName]*handle{}}
}

// Update starts a cluster's loop or wakes it. It never waits for a loop.
func (m *Manager) Update(key types.NamespacedName, origin string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped {
		return ErrStopped
	}
	h := m.loops[key]
	if h == nil || h.ending {
		h = m.start(key, h)
	}
	h.triggers.add(origin)
	return nil
}

// UpdateNoStart wakes a cluster's loop if it has one.
func (m *Manager) UpdateNoStart(key types.NamespacedName, origin string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h := m.loops[key]; h != nil {
		h.triggers.add(origin)
	}
}

// start begins a loop once its predecessor, if any, has returned.
func (m *Manager) start(key types.NamespacedName, predecessor *handle) *handle {
	ctx, cancel := context.WithCancel(m.ctx)
	h := &handle{triggers: newTriggers(), cancel: cancel, done: make(chan struct{})}
	m.loops[key] = h
	m.running.Go(func() {
		if predecessor != nil {
			<-predecessor.done
		}
		m.run(ctx, key, h.triggers)

		m.mu.Lock()
		defer m.mu.Unlock()
		if h.forget {
			m.metrics.forget(key)
		}
		if m.loops[key] == h {
			delete(m.loops, key)
		}
		close(h.done)
	})
	return h
}

// Stop ends a cluster's loop, waits for it and deletes its metric series.
func (m *Manager) Stop(key types.NamespacedName) { <-m.end(key, true) }

// Pause ends a cluster's loop and waits for it. Its metric series stay.
func (m *Manager) Pause(key types.NamespacedName) { <-m.end(key, false) }

func (m *Manager) end(key types.NamespacedName, forget bool) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := m.loops[key]
	if h == nil {
		if forget {
			m.metrics.forget(key)
		}
		done := make(chan struct{})
		close(done)
		return done
	}
	h.ending, h.forget = true, h.forget || forget
	h.cancel()
	return h.done
}

// StopAll ends every loop, waits for them and refuses later updates. It deletes
// all metric series, as they are now another replica's to report.
func (m *Manager) StopAll() {
	m.mu.Lock()
	m.stopped = true
	for _, h := range m.loops {
		h.cancel()
	}
	m.mu.Unlock()
	m.running.Wait()
	m.metrics.forgetAll()
}

// triggers are the reasons for a loop's next pass. Any number of them make one pass.
type triggers struct {
	pending chan struct{}

	mu      sync.Mutex
	origins []string
}

func newTriggers() *triggers { return &triggers{pending: make(chan struct{}, 1)} }

func (t *triggers) add(origin string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.origins, origin) {
		t.origins = append(t.origins, origin)
	}
	select {
	case t.pending <- struct{}{}:
	default:
	}
}

// take returns the origins so far, in the order of their arrival, and forgets them.
func (t *triggers) take() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.pending:
	default:
	}
	origins := t.origins
	t.origins = nil
	return origins
}
