package step

import (
	"context"
	"math/rand/v2"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Owner is the run to which steps belong.
type Owner interface {
	// Context ends with the first thing that decides the run.
	Context() context.Context
	// Go starts a goroutine that the run waits for, once Context has ended.
	Go(work func())
	// Abort decides the run, unless something else has. It may be called from any goroutine.
	Abort(cause error)
	// Warn adds a warning to the verdict. Only the step that is running may call it.
	Warn(at source.Position, message string)
}

// Env is all that a step can reach. It serves one step at a time.
type Env struct {
	Owner     Owner
	Objects   *Objects
	Writer    *Writer
	Parties   *Parties
	Faults    *Ledger
	APIFaults *apiproxy.Faults
	Network   network.Fabric
	Databases *Databases
	Traffic   *Traffic
	Logs      *logbook.Book
	// Shell is set up by the first step that asks for it.
	Shell func() (Shell, error)
	// Busy, if set, reports that the cluster is working on a write that is yet to come.
	Busy func() bool

	// Config reaches the run's objects with every right, past every fault.
	Config func() (*rest.Config, error)

	// test is what the operations of a Chainsaw or KUTTL test have left for those after them.
	test suiteTest
	// afterFault says that the last step was a fault.
	afterFault bool
	// excused names the fault steps that found nobody to hit and were allowed to. Healing one does nothing.
	excused []string
}

// Options are the parts of a run from which its Env is made.
type Options struct {
	Owner     Owner
	Namespace string
	// Isolated says that the run has the control plane to itself.
	Isolated bool
	Seed     uint64
	// Scope is what expressions see before any step has bound a name.
	Scope expr.Scope
	// Version is the one at which the run begins.
	Version string
	Replace Replacer

	Plane     Plane
	APIServer *controlplane.APIServer
	Kinds     *kinds.Catalog
	Client    dynamic.Interface
	Tenant    *node.Tenant
	Network   network.Fabric
	Shell     func() (Shell, error)
	Busy      func() bool
	Config    func() (*rest.Config, error)

	History   *history.Log
	Logs      *logbook.Book
	Faults    *Ledger
	APIFaults *apiproxy.Faults
}

// NewEnv makes one that can apply objects. Steps need SetControllers and StartMonitor too.
func NewEnv(options Options) *Env {
	objects := &Objects{
		namespace: options.Namespace, isolated: options.Isolated, plane: options.Plane, kinds: options.Kinds,
		history: options.History, apiFaults: options.APIFaults, marks: map[string]point{},
		installed: &installed{version: options.Version, replace: options.Replace},
	}
	objects.context = check.Context{Scope: options.Scope, Ended: func() error { return context.Cause(options.Owner.Context()) }}
	objects.view = objects.newView()
	parties := &Parties{objects: objects, tenant: options.Tenant, apiServer: options.APIServer, random: rand.New(rand.NewPCG(options.Seed, 0))}
	return &Env{
		Owner: options.Owner, Objects: objects, Parties: parties, Faults: options.Faults,
		APIFaults: options.APIFaults, Network: options.Network, Logs: options.Logs, Shell: options.Shell, Config: options.Config, Busy: options.Busy,
		Writer:    &Writer{client: options.Client, objects: objects, faults: options.Faults},
		Databases: &Databases{tenant: options.Tenant, parties: parties},
		Traffic:   &Traffic{owner: options.Owner, objects: objects, parties: parties, faults: options.Faults},
	}
}

// SetControllers gives steps the launcher of a run's controllers, of which there may be none.
func (e *Env) SetControllers(started *launcher.Launcher, count int) {
	e.Objects.installed.launcher, e.Parties.hasControllers = started, count > 0
}

// beginFault records a fault that is about to be put in force, and has `changed` count from it.
func (e *Env) beginFault(s *Step, kind, summary string, parties []history.Party, from ...history.Party) (*fault, error) {
	f := e.Faults.begin(s, kind, summary, parties, from)
	return f, e.Objects.disturb(s.revision)
}
