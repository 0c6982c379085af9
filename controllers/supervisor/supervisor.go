package supervisor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// A Controller works until ctx ends, and returns once all that it started has
// stopped. Returning earlier, even with nil, is a failure.
//
// It is called anew for every run. It builds its cache inside the call and
// fills it before acting, so that no run inherits the view of the one before.
// ctx carries a logger that names the controller.
type Controller func(ctx context.Context) error

// Placement says which replicas run a controller.
type Placement int

const (
	// Singleton runs the controller on the leader only.
	Singleton Placement = iota
	// EachReplica runs the controller whether or not this replica leads.
	EachReplica
)

// A Supervisor runs a fixed set of controllers. It is a Prometheus collector.
type Supervisor struct {
	backoff Backoff

	mu          sync.Mutex
	controllers []*supervised
	started     bool
	leader      bool
	// elected is closed while leader is true, and replaced when it turns false.
	elected chan struct{}
}

// supervised is one registered controller. The supervisor's mutex guards the
// fields that change.
type supervised struct {
	name      string
	placement Placement
	run       Controller

	depose   context.CancelCauseFunc
	running  bool
	restarts int
}

// New returns a supervisor that does not lead yet.
func New(backoff Backoff) *Supervisor {
	return &Supervisor{backoff: backoff.withDefaults(), elected: make(chan struct{})}
}

// Register adds a controller under a name of its own, before the supervisor runs.
func (s *Supervisor) Register(name string, placement Placement, controller Controller) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case name == "":
		return errors.New("register controller: the name is empty")
	case controller == nil:
		return fmt.Errorf("register controller %q: it is nil", name)
	case placement != Singleton && placement != EachReplica:
		return fmt.Errorf("register controller %q: unknown placement %d", name, placement)
	case s.started:
		return fmt.Errorf("register controller %q: the supervisor has already started", name)
	case slices.ContainsFunc(s.controllers, func(c *supervised) bool { return c.name == name }):
		return fmt.Errorf("register controller %q: the name is taken", name)
	}
	s.controllers = append(s.controllers, &supervised{name: name, placement: placement, run: controller})
	return nil
}

// SetLeader says whether this replica leads. It never waits for a controller.
// When it returns from a loss, the singletons' contexts are already cancelled:
// however brief the loss, another replica may have acted in it.
func (s *Supervisor) SetLeader(leader bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if leader == s.leader {
		return
	}
	s.leader = leader
	if leader {
		close(s.elected)
		return
	}
	s.elected = make(chan struct{})
	for _, c := range s.controllers {
		if c.depose != nil {
			c.depose(ErrNotLeader)
		}
	}
}

// Run runs the controllers until ctx ends, and returns when every one has.
// A supervisor runs once.
func (s *Supervisor) Run(ctx context.Context) error {
	if err := s.start(); err != nil {
		return err
	}
	s.supervise(ctx, nil)
	return nil
}

func (s *Supervisor) start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started {
		return errors.New("the supervisor has already started")
	}
	s.started = true
	return nil
}

// supervise gives each controller one goroutine for all its runs, which is why
// they cannot overlap. held is nil if the caller decides who leads.
func (s *Supervisor) supervise(ctx context.Context, held *tenure) {
	var wg sync.WaitGroup
	for _, c := range s.controllers {
		ctx := logr.NewContext(ctx, klog.FromContext(ctx).WithName(c.name))
		wg.Go(func() {
			if c.placement == EachReplica {
				s.keepRunning(ctx, c)
				return
			}
			ctx := context.WithValue(ctx, tenureKey{}, held)
			for ctx.Err() == nil {
				s.serveTerm(ctx, c)
			}
		})
	}
	wg.Wait()
}

// serveTerm keeps a singleton running for as long as this replica leads, or
// else waits for it to be elected.
func (s *Supervisor) serveTerm(ctx context.Context, c *supervised) {
	term, depose := context.WithCancelCause(ctx)
	defer depose(nil)

	s.mu.Lock()
	leader, elected := s.leader, s.elected
	c.depose = depose
	s.mu.Unlock()

	if leader {
		s.keepRunning(term, c)
		return
	}
	select {
	case <-elected:
	case <-ctx.Done():
	}
}

// keepRunning restarts a controller until ctx ends.
func (s *Supervisor) keepRunning(ctx context.Context, c *supervised) {
	log := klog.FromContext(ctx)
	for failures := 0; ctx.Err() == nil; {
		log.Info("Controller started")
		began := time.Now()
		err := s.runOnce(ctx, c)
		if ctx.Err() != nil {
			if err != nil && !errors.Is(err, ctx.Err()) && !errors.Is(err, ErrNotLeader) {
				log.Error(err, "Controller failed while stopping")
			}
			log.Info("Controller stopped", "cause", context.Cause(ctx).Error())
			return
		}
		if err == nil {
			err = errors.New("returned before it was told to stop")
		}

		failures++
		if time.Since(began) >= s.backoff.Max {
			failures = 0
		}
		delay := s.backoff.delay(failures)
		log.Error(err, "Controller failed", "restartIn", delay.String())
		select {
		case <-ctx.Done():
		case <-time.After(delay):
			s.mu.Lock()
			c.restarts++
			s.mu.Unlock()
		}
	}
}

// runOnce turns a panic into an error. The run has a context of its own, so
// that what a failed run left behind is told to stop.
func (s *Supervisor) runOnce(ctx context.Context, c *supervised) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	s.setRunning(c, true)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		cancel()
		s.setRunning(c, false)
	}()
	return c.run(ctx)
}

func (s *Supervisor) setRunning(c *supervised, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.running = running
}
