package node

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/node/kubeletapi"
)

// Options configure a Node.
type Options struct {
	Plane *controlplane.Plane
	// Dir is where volumes and the files of pods are kept.
	Dir string
}

// Node is all the machines of one control plane.
type Node struct {
	options Options
	client  kubernetes.Interface
	// objects is for the kinds that have no Go types.
	objects dynamic.Interface
	api     *kubeletapi.Server
	// rootCA is the API server's, as pods are given it.
	rootCA string

	// machines holds the Node object that was last decoded, by its name.
	machines sync.Map

	mu       sync.Mutex
	tenants  map[*Tenant]struct{}
	attached int
}

// Start registers the machines and the StorageClasses, and serves the kubelet API.
func Start(ctx context.Context, options Options) (*Node, error) {
	config := rest.CopyConfig(options.Plane.Config())
	config.UserAgent = "kubelet"
	config.ContentType = runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("make the node's client: %w", err)
	}
	n := &Node{options: options, client: client, rootCA: string(config.CAData), tenants: map[*Tenant]struct{}{}}
	if n.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("make the node's client: %w", err)
	}
	if n.api, err = kubeletapi.Serve(options.Plane.KubeletClient(), n.findPod); err != nil {
		return nil, err
	}
	if err := n.register(ctx); err != nil {
		n.Stop()
		return nil, err
	}
	return n, nil
}

// Stop closes the tenants that remain, and the kubelet API.
func (n *Node) Stop() {
	for _, t := range n.attachedTenants() {
		t.Close()
	}
	n.api.Close()
}

func (n *Node) attachedTenants() []*Tenant {
	n.mu.Lock()
	defer n.mu.Unlock()
	tenants := make([]*Tenant, 0, len(n.tenants))
	for t := range n.tenants {
		tenants = append(tenants, t)
	}
	return tenants
}

// addTenant records a tenant and gives it a directory, whose name is short because
// the path of a Unix socket may not be long.
func (n *Node) addTenant(t *Tenant) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.attached++
	t.dir = filepath.Join(n.options.Dir, "t"+strconv.Itoa(n.attached))
	n.tenants[t] = struct{}{}
}

func (n *Node) removeTenant(t *Tenant) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.tenants, t)
}

func (n *Node) findPod(namespace, name string) (kubeletapi.Pod, bool) {
	for _, t := range n.attachedTenants() {
		if !t.owns(namespace) {
			continue
		}
		if w := t.kubelet.workerOf(objectName{Namespace: namespace, Name: name}); w != nil {
			return w.streams, true
		}
	}
	return nil, false
}
