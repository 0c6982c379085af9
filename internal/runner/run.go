package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/disk"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/step"
)

// Run is one run of a scenario, from Open to Finish.
type Run struct {
	cleanup
	scenario *scenario.Scenario
	options  RunOptions
	started  time.Time
	caller   context.Context
	// ctx ends with the first thing that decides the run, which is its cause.
	ctx        context.Context
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
	// decided is taken at that cause.
	decided atomic.Pointer[snapshot]
	current atomic.Pointer[source.Position]

	cluster    *cluster
	isolated   bool
	namespace  string
	dir        string
	history    *history.Log
	logs       *logbook.Book
	network    string
	fabric     network.Fabric
	containers container.Runtime
	disks      *disk.Set
	tenant     *node.Tenant
	installed  *launcher.Installed
	launcher   *launcher.Launcher
	apiFaults  *apiproxy.Faults
	mysql      *servers
	ownProxy   func() (*apiproxy.Proxy, error)
	faults     *step.Ledger
	stuck      node.Stuck
	// unresolved holds the names beyond the run's network that were asked for.
	unresolved sync.Map
	// certManager is nil in a run that has no use for it.
	certManager *certmanager.Manager
	// scope is what the expressions of the set-up see.
	scope expr.Scope

	// warning guards warnings, to which an upgrade may add beside the steps.
	warning  sync.Mutex
	warnings []verdict.Warning

	// stepping guards the rest, which belongs to the step that is running.
	stepping sync.Mutex
	steps    int
	// env and monitor are nil if the set-up failed before it came to them.
	env     *step.Env
	monitor *step.Monitor
}

// snapshot is how things stood when a run was decided.
type snapshot struct {
	at     time.Time
	seq    int
	faults []string
	// stuck names the containers that could not start.
	stuck []string
	// causes are found when they are first asked for.
	finding sync.Once
	causes  []string
}

// Open sets a run up to its first step. If that fails, Err says so. The caller
// must call Finish in any case.
func (p *Pool) Open(ctx context.Context, s *scenario.Scenario, options RunOptions) *Run {
	options.Name = cmp.Or(options.Name, s.Name)
	r := &Run{
		scenario: s, options: options, started: time.Now(), caller: ctx,
		history: &history.Log{}, logs: &logbook.Book{},
	}
	r.mysql = newServers(r, cmp.Or(options.MySQL, p.local))
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.ownProxy, r.faults = sync.OnceValues(r.startOwnProxy), step.NewLedger(stepOwner{r}, r.history)
	if err := r.setUp(p); err != nil {
		r.abort(err)
	}
	return r
}

// DoSteps runs the scenario's own steps, within its timeout.
func (r *Run) DoSteps() {
	timeout := time.AfterFunc(r.scenario.Timeout, func() {
		r.abort(&check.Violation{Position: r.position(), Message: fmt.Sprintf("the run took longer than its timeout of %s", r.scenario.Timeout)})
	})
	defer timeout.Stop()
	for _, written := range r.scenario.Steps {
		if r.Do(written) != nil {
			return
		}
	}
}

// Err returns what has decided the run, or nil while it goes on.
func (r *Run) Err() error { return context.Cause(r.ctx) }

// HasFired reports whether the fault step of that name has hit something. It is called between steps.
func (r *Run) HasFired(name string) bool { return r.faults.HasFired(name) }

// Namespace is the run's own.
func (r *Run) Namespace() string { return r.namespace }

// History is all that has been recorded so far.
func (r *Run) History() []history.Entry { return r.history.Entries() }

// Since returns the entries from seq on, and a channel that is closed once there are more.
func (r *Run) Since(seq int) ([]history.Entry, <-chan struct{}) { return r.history.Since(seq) }

// Config reaches the run's objects with every right, past every fault.
func (r *Run) Config() (*rest.Config, error) {
	if r.isolated {
		return r.cluster.plane.Config(), nil
	}
	proxy, err := r.ownProxy()
	if err != nil {
		return nil, err
	}
	return proxy.Config(), nil
}

// Get returns a copy of the one object that a reference chooses now.
func (r *Run) Get(ref scenario.Ref) (*unstructured.Unstructured, error) {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if r.env == nil {
		return nil, r.Err()
	}
	if _, err := r.env.Objects.CatchUp(r.ctx); err != nil {
		return nil, cmp.Or(r.Err(), err)
	}
	return r.env.Objects.Get(ref)
}

// abort decides the run, unless something else has.
func (r *Run) abort(cause error) {
	now := &snapshot{at: time.Now(), seq: max(0, len(r.history.Entries())-1), faults: r.faults.Active(), stuck: r.stuck.List()}
	r.decided.CompareAndSwap(nil, now)
	r.cancel(cause)
}

// position is that of the step that is running, or else of the file.
func (r *Run) position() source.Position {
	if current := r.current.Load(); current != nil {
		return *current
	}
	return source.Position{File: r.scenario.File}
}

func (r *Run) warn(at source.Position, message string) {
	r.warning.Lock()
	defer r.warning.Unlock()
	r.warnings = append(r.warnings, verdict.Warning{File: at.File, Line: at.Line, Message: message})
}

// errPassed ends a run against which there is nothing to say.
var errPassed = errors.New("the run is over")

// SoFar is the result as things stand.
func (r *Run) SoFar() Result {
	return Result{Run: r.Verdict(), Namespace: r.namespace, History: r.abridged(), Logs: r.logs, Interrupted: r.interrupted()}
}

func (r *Run) interrupted() bool {
	return r.caller.Err() != nil && errors.Is(r.Err(), context.Cause(r.caller))
}

// Finish judges what is judged at the end, tears the run down and gives its result.
func (r *Run) Finish() Result {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if r.Err() == nil {
		r.abort(cmp.Or(r.conclude(), errPassed))
	}
	r.background.Wait()
	result := r.SoFar()
	if result.Verdict != verdict.Pass && r.options.OnFailure != nil && r.launcher != nil {
		r.options.OnFailure(r, result.Run)
	}
	if err := r.close(); err != nil {
		r.warn(source.Position{}, "could not clean up: "+err.Error())
		result.Warnings = r.Verdict().Warnings
	}
	return result
}
