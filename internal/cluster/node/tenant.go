package node

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// LogSource is where in the logbook the node says why something is stuck.
	LogSource = "node"

	// lastWrites is how long Close lets a write in flight finish. One that is
	// abandoned may still be stored, after the run's objects have been purged.
	lastWrites = 250 * time.Millisecond
)

type objectName = types.NamespacedName

// Tenancy describes one run to the node.
type Tenancy struct {
	Namespace string
	// AllNamespaces makes the tenant run every pod: the plane is the run's own.
	AllNamespaces bool
	Rules         []scenario.PodRule
	History       *history.Log
	Logs          *logbook.Book
	Fabric        network.Fabric
	// MySQL and Containers are the runtimes `mysql` and `container`.
	MySQL, Containers cri.Runtime
	// API is called once for each pod that runs a program of its own. If it is nil, none reaches the API.
	API func(*corev1.Pod, network.Host) (*API, error)
	// Stuck, if set, is kept up to date.
	Stuck *Stuck
	// Path is the PATH of processes.
	Path string
	// Fail reports that nothing can be concluded from the run. It must not block.
	Fail func(error)
}

// API is one pod's way to the API server.
type API struct {
	Kubeconfig string
	// Address and Authority, in PEM, are what a client in the pod is told of the server.
	Address   netip.AddrPort
	Authority []byte
	// Admit lets in a client that presents one of the pod's tokens.
	Admit func(token string)
	// Release is called once the pod is gone.
	Release func()
}

// Tenant is the node as one run sees it: its pods take no notice of other runs'.
//
// Its methods name a pod "NAME", or "NAMESPACE/NAME" outside the run's namespace,
// as [history.PodParty] does.
type Tenant struct {
	tenancy Tenancy
	node    *Node
	client  kubernetes.Interface
	rules   podrule.Set
	dir     string
	notes   io.Writer

	// ctx ends when Close begins, and writing a little later.
	ctx, writing   context.Context
	cancel, abort  context.CancelFunc
	crew           crew
	unfollow       func()
	closing        sync.Once
	podDirectories atomic.Int64

	inbox     inbox
	redirects redirects

	placements, services, claims *queue[objectName]
	volumes                      *queue[string]
	reports                      *queue[*worker]
	warnings                     *queue[warning]

	// mu guards all below. The objects in the mirror are never modified.
	mu     sync.Mutex
	mirror mirror
	// changed is closed and replaced whenever a pod or a Service has changed.
	changed chan struct{}

	cluster *scheduler.Cluster
	// unplaced holds the pods that have no node yet, in order of arrival.
	unplaced   []objectName
	decisions  map[objectName]decision
	reschedule bool

	workers map[objectName]*worker
	// departing holds the workers of deleted pods, until their containers have ended.
	departing map[objectName]*worker
	// readers are the workers to wake when a ConfigMap, Secret, claim or node changes.
	readers map[*worker]struct{}
	// down holds the pods that a fault keeps from running.
	down map[objectName]bool

	published map[objectName]*publication
	// zone is nil whenever it has to be worked out again.
	zone clusterdns.Zone
	// routing is held from reading the mirror to telling the fabric, so that the newest state is told last.
	routing sync.Mutex
}

// Attach begins to run a run's pods, claims and Services.
func (n *Node) Attach(tenancy Tenancy) *Tenant {
	t := &Tenant{
		tenancy:   tenancy,
		node:      n,
		client:    n.client,
		notes:     tenancy.Logs.Writer(LogSource),
		inbox:     inbox{filled: make(chan struct{}, 1)},
		mirror:    newMirror(),
		changed:   make(chan struct{}),
		cluster:   scheduler.NewCluster(),
		decisions: map[objectName]decision{},
		workers:   map[objectName]*worker{},
		departing: map[objectName]*worker{},
		readers:   map[*worker]struct{}{},
		down:      map[objectName]bool{},
		published: map[objectName]*publication{},
	}
	var err error
	if t.rules, err = podrule.Compile(tenancy.Rules); err != nil {
		tenancy.Fail(err)
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.writing, t.abort = context.WithCancel(context.Background())
	t.placements = newQueue(t, t.syncPlacement)
	t.services = newQueue(t, t.syncService)
	t.claims = newQueue(t, t.syncClaim)
	t.volumes = newQueue(t, t.syncVolume)
	t.reports = newQueue(t, func(ctx context.Context, w *worker) error { return w.flush(ctx) })
	t.warnings = newQueue(t, t.recordWarning)

	n.admit(t)
	tenancy.Fabric.ServeNames(t.currentZone)
	t.unfollow = n.options.Plane.Follow(t.wants, t.inbox.put)
	t.crew.start(t.keepAbsorbing)
	return t
}

// Close kills the run's containers and removes their files. It writes nothing to the API.
func (t *Tenant) Close() {
	t.closing.Do(func() {
		t.node.dismiss(t)
		t.unfollow()
		t.cancel()
		defer t.abort()
		defer time.AfterFunc(lastWrites, t.abort).Stop()
		t.crew.wait()

		t.mu.Lock()
		published := t.published
		t.published = map[objectName]*publication{}
		t.mu.Unlock()
		for _, p := range published {
			t.setBalancer(p, nil)
		}
		if err := proc.RemoveAll(t.dir); err != nil {
			t.note("remove the files of pods: %v", err)
		}
	})
}

func (t *Tenant) owns(namespace string) bool {
	return t.tenancy.AllNamespaces || namespace == t.tenancy.Namespace
}

// podName parses a pod's name as the tenant's methods take it.
func (t *Tenant) podName(written string) objectName {
	if namespace, name, ok := strings.Cut(written, "/"); ok {
		return objectName{Namespace: namespace, Name: name}
	}
	return objectName{Namespace: t.tenancy.Namespace, Name: written}
}

func (t *Tenant) party(pod objectName) history.Party { return history.PodParty(t.localName(pod)) }

// localName leaves out the run's own namespace.
func (t *Tenant) localName(key objectName) string {
	if key.Namespace == t.tenancy.Namespace {
		return key.Name
	}
	return key.String()
}

func (t *Tenant) note(format string, args ...any) {
	fmt.Fprintf(t.notes, format+"\n", args...)
}

// fail ignores what goes wrong because the run is ending.
func (t *Tenant) fail(err error) {
	if t.ctx.Err() == nil {
		t.tenancy.Fail(proc.ExplainFull(err))
	}
}

func (t *Tenant) failOn(err error) {
	if err != nil {
		t.fail(err)
	}
}
