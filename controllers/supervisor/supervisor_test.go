package supervisor_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/goleak"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

func TestMain(m *testing.M) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	goleak.VerifyTestMain(m)
}

// probe is a controller that counts its runs, and takes linger to stop.
type probe struct {
	linger        time.Duration
	runs, running atomic.Int32
}

func (p *probe) run(ctx context.Context) error {
	p.runs.Add(1)
	p.running.Add(1)
	defer p.running.Add(-1)
	<-ctx.Done()
	time.Sleep(p.linger)
	return ctx.Err()
}

func (p *probe) want(t *testing.T, when string, runs, running int32) {
	t.Helper()
	synctest.Wait()
	if gotRuns, gotRunning := p.runs.Load(), p.running.Load(); gotRuns != runs || gotRunning != running {
		t.Fatalf("%s: %d runs, %d running; want %d and %d", when, gotRuns, gotRunning, runs, running)
	}
}

func register(t *testing.T, s *supervisor.Supervisor, name string, placement supervisor.Placement, c supervisor.Controller) {
	t.Helper()
	if err := s.Register(name, placement, c); err != nil {
		t.Fatal(err)
	}
}

// background calls run until the test ends, or until the returned function, which waits for it, is called.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := supervisor.New(supervisor.Backoff{}), new(probe).run
		register(t, s, "a", supervisor.Singleton, c)
		wantError(t, s.Register("a", supervisor.EachReplica, c), `"a": the name is taken`)
		wantError(t, s.Register("", supervisor.Singleton, c), "the name is empty")
		wantError(t, s.Register("b", supervisor.Singleton, nil), `"b": it is nil`)
		wantError(t, s.Register("b", supervisor.Placement(7), c), "unknown placement")

		stop := background(t, s.Run)
		synctest.Wait()
		wantError(t, s.Register("late", supervisor.Singleton, c), "already started")
		wantError(t, s.Run(t.Context()), "already started")
		stop()
		wantError(t, s.Run(t.Context()), "already started")
	})
}

func TestOnlySingletonsFollowLeadership(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var byDefault supervisor.Placement
		s, singleton, everywhere := supervisor.New(supervisor.Backoff{}), new(probe), new(probe)
		register(t, s, "singleton", byDefault, singleton.run)
		register(t, s, "everywhere", supervisor.EachReplica, everywhere.run)
		background(t, s.Run)
		singleton.want(t, "before the election", 0, 0)
		everywhere.want(t, "before the election", 1, 1)

		s.SetLeader(true)
		singleton.want(t, "elected", 1, 1)
		s.SetLeader(true)
		singleton.want(t, "told so again", 1, 1)
		s.SetLeader(false)
		singleton.want(t, "deposed", 1, 0)
		s.SetLeader(true)
		singleton.want(t, "elected again", 2, 1)
		everywhere.want(t, "throughout", 1, 1)
	})
}

func TestANewRunWaitsForTheOldAndTheCallerDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, slow := supervisor.New(supervisor.Backoff{}), &probe{linger: time.Hour}
		register(t, s, "slow", supervisor.Singleton, slow.run)
		s.SetLeader(true)
		background(t, s.Run)
		slow.want(t, "elected before Run", 1, 1)

		began := time.Now()
		for range 100 {
			s.SetLeader(false)
			s.SetLeader(true)
		}
		if took := time.Since(began); took != 0 {
			t.Errorf("SetLeader blocked for %s", took)
		}
		time.Sleep(time.Hour - time.Second)
		slow.want(t, "while the old run ends", 1, 1)
		time.Sleep(time.Second)
		slow.want(t, "once it has", 2, 1)
	})
}

func TestRunReturnsWhenEveryControllerHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := supervisor.New(supervisor.Backoff{})
		register(t, s, "quick", supervisor.EachReplica, (&probe{linger: time.Second}).run)
		register(t, s, "slow", supervisor.Singleton, (&probe{linger: time.Minute}).run)
		s.SetLeader(true)
		stop := background(t, s.Run)
		synctest.Wait()
		began := time.Now()
		stop()
		if took := time.Since(began); took != time.Minute {
			t.Errorf("Run returned after %s, and its last controller after a minute", took)
		}
	})
}

func TestRunsNeverOverlapUnderTenThousandFlipsAndTheLastValueWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var current atomic.Pointer[context.Context]
		// runs has no lock, so the race detector objects to any two that are not ordered.
		runs := 0
		s := supervisor.New(supervisor.Backoff{})
		register(t, s, "singleton", supervisor.Singleton, func(ctx context.Context) error {
			if !current.CompareAndSwap(nil, &ctx) {
				t.Error("two runs overlap")
			}
			defer current.Store(nil)
			runs++
			<-ctx.Done()
			runtime.Gosched()
			return nil
		})
		stop := background(t, s.Run)

		random := rand.New(rand.NewPCG(1, 2))
		for flip := range 10_000 {
			leader := flip%2 == 0
			s.SetLeader(leader)
			if ctx := current.Load(); !leader && ctx != nil && !errors.Is(context.Cause(*ctx), supervisor.ErrNotLeader) {
				t.Fatalf("flip %d: SetLeader(false) left the run's context with the cause %v", flip, context.Cause(*ctx))
			}
			switch random.IntN(5) {
			case 0:
				synctest.Wait()
				if running := current.Load() != nil; running != leader {
					t.Fatalf("flip %d: running is %t and leader %t", flip, running, leader)
				}
			case 1, 2:
				runtime.Gosched()
			}
		}
		stop()
		if runs < 500 {
			t.Errorf("only %d runs, which shows little", runs)
		}
	})
}

func TestAFailureRestartsThatControllerAlone(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error":        func() error { return errors.New("broken") },
		"panic":        func() error { panic("broken") },
		"early return": func() error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, bystander, recovered := supervisor.New(supervisor.Backoff{}), new(probe), new(probe)
				var first context.Context
				register(t, s, "bystander", supervisor.Singleton, bystander.run)
				register(t, s, "fragile", supervisor.Singleton, func(ctx context.Context) error {
					if first == nil {
						first = ctx
						return fail()
					}
					if first.Err() == nil {
						t.Error("what the failed run started has not been told to stop")
					}
					return recovered.run(ctx)
				})
				s.SetLeader(true)
				background(t, s.Run)
				time.Sleep(time.Second)
				recovered.want(t, "after the back-off", 1, 1)
				bystander.want(t, "after the back-off", 1, 1)

				if err := testutil.CollectAndCompare(s, strings.NewReader(afterOneRestart)); err != nil {
					t.Error(err)
				}
				s.SetLeader(false)
				synctest.Wait()
				if err := testutil.CollectAndCompare(s, strings.NewReader(deposed.Replace(afterOneRestart))); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

const afterOneRestart = `
# HELP seatrial_supervisor_controller_restarts_total Restarts of the controller after an error or a panic.
# TYPE seatrial_supervisor_controller_restarts_total counter
seatrial_supervisor_controller_restarts_total{controller="bystander"} 0
seatrial_supervisor_controller_restarts_total{controller="fragile"} 1.0
# HELP seatrial_supervisor_controller_running Whether the controller is running on this replica.
# TYPE seatrial_supervisor_controller_running gauge
seatrial_supervisor_controller_running{controller="bystander"} 1
seatrial_supervisor_controller_running{controller="fragile"} 1
# HELP seatrial_supervisor_leader Whether this replica leads.
# TYPE seatrial_supervisor_leader gauge
seatrial_supervisor_leader 1
`

// deposed clears the gauges.
var deposed = strings.NewReplacer(" 1\n", " 0\n")
