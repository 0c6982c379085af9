package runner

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Options configure a Pool.
type Options struct {
	Tools tools.Options
	// Network, from ChooseNetwork, overrides the scenarios' choice.
	Network string
	// Linger is how long a control plane is kept once no run uses it; zero keeps it until Close.
	Linger time.Duration
	// Coverage, if set, gathers that of every run. Its profile can be had until Close.
	Coverage *coverage.Collector
}

// RunOptions configure one run.
type RunOptions struct {
	// Name defaults to the scenario's.
	Name string
	Seed int64
	// Namespace, for a run with `isolation: cluster`, is one that is there already. By default the run gets a new one.
	Namespace string
	// MySQL defaults to a local mysqld.
	MySQL *MySQL
	// Funcs are the controllers that `func` can name.
	Funcs map[string]launcher.Func
	// OnStep is told when a step begins and ends.
	OnStep func(history.Step)
	// OnFailure is called before a run that did not pass is torn down.
	OnFailure func(*Run, verdict.Run)
}

// Result is all that is left of a run. Nothing in it is redacted.
type Result struct {
	verdict.Run
	// Namespace is empty if the run did not get as far as having one.
	Namespace string
	// History ends with the last step: it has nothing of the teardown. Of an object that
	// was there before, outside the run's namespace, and never changed, it has only the name.
	History []history.Entry
	Logs    *logbook.Book
	// Interrupted is true if it was the caller's context that ended the run.
	Interrupted bool
}

// maxIdle bounds the control planes that are kept for runs that may come, at some 350 MB each.
const maxIdle = 2

// Pool starts control planes as runs need them, and shares each among the runs
// whose CRDs, installed cluster-scoped objects and network are the same. It is safe for concurrent use.
type Pool struct {
	options Options
	builder launcher.Builder
	local   *MySQL
	engine  *container.Engine
	crds    crdCache
	spares  spares

	mu sync.Mutex
	// shared is ordered by last use.
	shared []*loan
	// stopping counts the clusters that are being stopped.
	stopping sync.WaitGroup
	errs     []error
}

// loan is a cluster and the runs that use it.
type loan struct {
	key   string
	users int
	// ready is closed once cluster or err is set.
	ready   chan struct{}
	cluster *cluster
	err     error
	// abandoned says that the run which was starting the cluster ended meanwhile.
	abandoned bool
	linger    *time.Timer
}

// New returns a pool that has started nothing yet.
func New(options Options) *Pool {
	return &Pool{options: options, local: LocalMySQL(options.Tools), engine: container.NewEngine(options.Tools)}
}

// Run runs a scenario to its end. If ctx ends first, the verdict is Error.
func (p *Pool) Run(ctx context.Context, s *scenario.Scenario, options RunOptions) Result {
	r := p.Open(ctx, s, options)
	r.DoSteps()
	return r.Finish()
}

// Rebuild has later runs build their Go controllers afresh. No run may be open.
func (p *Pool) Rebuild() error { return p.builder.Close() }

// Close stops every control plane. No run may be open.
func (p *Pool) Close() error {
	p.mu.Lock()
	for len(p.shared) > 0 {
		p.retire(p.shared[0])
	}
	p.mu.Unlock()
	p.stopping.Wait()
	p.engine.Close()
	return errors.Join(append(p.errs, p.spares.close(), p.builder.Close())...)
}

// borrow returns a cluster for the needs, and the function that gives it back.
func (p *Pool) borrow(ctx context.Context, needs *needs) (*cluster, func() error, error) {
	if needs.isolated {
		if spare := p.spares.take(ctx, needs.planeKey()); spare != nil {
			return spare, spare.close, nil
		}
		s, err := startCluster(ctx, p.options.Tools, needs)
		if err != nil {
			return nil, nil, err
		}
		return s, s.close, nil
	}
	l, first := p.join(needs.planeKey())
	giveBack := func() error {
		p.leave(l)
		return nil
	}
	if first {
		l.cluster, l.err = startCluster(ctx, p.options.Tools, needs)
		l.abandoned = ctx.Err() != nil
		close(l.ready)
	}
	select {
	case <-l.ready:
	case <-ctx.Done():
		return nil, nil, errors.Join(context.Cause(ctx), giveBack())
	}
	if l.err == nil {
		return l.cluster, giveBack, nil
	}
	p.leave(l)
	// The run that was starting it gave up, which is no reason for this one to.
	if l.abandoned && ctx.Err() == nil {
		return p.borrow(ctx, needs)
	}
	return nil, nil, l.err
}

func (p *Pool) join(key string) (l *loan, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.shared, func(l *loan) bool { return l.key == key && !l.spent() })
	if i < 0 {
		l = &loan{key: key, ready: make(chan struct{})}
	} else {
		l = p.shared[i]
		p.shared = slices.Delete(p.shared, i, i+1)
	}
	p.shared = append(p.shared, l)
	l.users++
	if l.linger != nil {
		l.linger.Stop()
	}
	return l, i < 0
}

func (p *Pool) leave(l *loan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users--; l.users > 0 {
		return
	}
	if l.spent() {
		p.retire(l)
		return
	}
	if p.options.Linger > 0 {
		l.linger = time.AfterFunc(p.options.Linger, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if l.users == 0 {
				p.retire(l)
			}
		})
	}
	if idle := slices.DeleteFunc(slices.Clone(p.shared), func(l *loan) bool { return l.users > 0 }); len(idle) > maxIdle {
		p.retire(idle[0])
	}
}

// retire stops a loan's cluster, unless that has been done. The caller holds mu.
func (p *Pool) retire(l *loan) {
	i := slices.Index(p.shared, l)
	if i < 0 {
		return
	}
	p.shared = slices.Delete(p.shared, i, i+1)
	if l.cluster == nil {
		return
	}
	p.stopping.Go(func() {
		err := l.cluster.close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.errs = append(p.errs, err)
	})
}

// spent is true of a cluster that takes no more runs: it failed to start, a part of it has died, or it is worn.
func (l *loan) spent() bool {
	select {
	case <-l.ready:
		return l.err != nil || l.cluster.plane.Err() != nil || l.cluster.plane.Worn()
	default:
		return false
	}
}
