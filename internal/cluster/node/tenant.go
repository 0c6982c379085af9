package node

import (
	"context"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/disk"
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
	// Disks may be nil, and volumes are then plain directories.
	Disks *disk.Set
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
	*runScope
	mirror    *mirror
	placer    *placer
	binder    *volumeBinder
	snapshots *snapshotter
	kubelet   *kubelet
	lifecycle *lifecycle
	evictor   *evictor
	publisher *publisher
	names     *nameServer
	guard     *guard

	// cancel ends ctx, and abort ends writing.
	cancel, abort context.CancelFunc
	unfollow      func()
	closing       sync.Once
}

// Attach begins to run a run's pods, claims and Services.
func (n *Node) Attach(tenancy Tenancy) *Tenant {
	if tenancy.Disks == nil {
		tenancy.Disks = plainDirectories()
	}
	t := &Tenant{runScope: &runScope{tenancy: tenancy, node: n, client: n.client, notes: tenancy.Logs.Writer(LogSource)}}
	var err error
	if t.rules, err = podrule.Compile(tenancy.Rules); err != nil {
		tenancy.Fail(err)
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.writing, t.abort = context.WithCancel(context.Background())
	t.mirror = newMirror(t.runScope, t.apply)
	t.warnings = newQueue(t.mirror, t.recordWarning)
	t.placer = newPlacer(t.mirror)
	t.snapshots = newSnapshotter(t)
	t.binder = newVolumeBinder(t.mirror, t.snapshots.seed)
	t.kubelet = newKubelet(t.mirror)
	t.lifecycle = newLifecycle(t.kubelet)
	t.evictor = newEvictor(t.kubelet)
	t.publisher = newPublisher(t.mirror, t.kubelet.sandboxOf)
	t.guard = newGuard(t.mirror)
	t.names = &nameServer{runScope: t.runScope, mirror: t.mirror}

	n.addTenant(t)
	tenancy.Fabric.ServeNames(t.names.currentZone)
	t.unfollow = n.options.Plane.Follow(t.mirror.wants, t.mirror.inbox.put)
	t.goroutines.start(t.mirror.keepAbsorbing)
	return t
}

// Close kills the run's containers and removes their files. It writes nothing to the API.
func (t *Tenant) Close() {
	t.closing.Do(func() {
		t.node.removeTenant(t)
		t.unfollow()
		t.cancel()
		defer t.abort()
		defer time.AfterFunc(lastWrites, t.abort).Stop()
		t.goroutines.wait()

		t.publisher.close()
		if err := proc.RemoveAll(t.dir); err != nil {
			t.note("remove the files of pods: %v", err)
		}
	})
}

// Secret returns the data of one in the run's namespace, even while the API server is away.
func (t *Tenant) Secret(name string) (data map[string][]byte, exists bool) {
	if secret := t.mirror.secret(objectName{Namespace: t.tenancy.Namespace, Name: name}); secret != nil {
		return secret.Data, true
	}
	return nil, false
}
