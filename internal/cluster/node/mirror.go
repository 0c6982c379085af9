package node

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// mirror is the objects that a tenant acts on. Cluster-scoped ones have an empty namespace.
type mirror struct {
	*runScope
	inbox inbox
	// apply is given, with mu held, the changes that the mirror lacks.
	apply func([]*history.Change)

	// mu guards all below, and what the tenant's other parts derive from it. The objects are never modified.
	mu sync.Mutex
	// changed is closed and replaced whenever a pod or a Service has changed.
	changed chan struct{}
	// readers are nudged when a ConfigMap, Secret, claim or node changes.
	readers map[chan<- struct{}]struct{}

	pods       map[objectName]*corev1.Pod
	services   map[objectName]*corev1.Service
	claims     map[objectName]*corev1.PersistentVolumeClaim
	configMaps map[objectName]*corev1.ConfigMap
	secrets    map[objectName]*corev1.Secret
	nodes      map[objectName]*corev1.Node
	volumes    map[objectName]*corev1.PersistentVolume
	classes    map[objectName]*storagev1.StorageClass
	budgets    map[objectName]*policyv1.PodDisruptionBudget
	// slices holds the EndpointSlices that others have written, and mirrored those that stand for their Endpoints.
	slices   map[objectName]*discoveryv1.EndpointSlice
	mirrored map[objectName][]*discoveryv1.EndpointSlice
	// owners gives the owners of workloads, and is filled only if a rule asks for them.
	owners map[types.UID][]metav1.OwnerReference
}

func newMirror(scope *runScope, apply func([]*history.Change)) *mirror {
	return &mirror{
		runScope:   scope,
		inbox:      inbox{filled: make(chan struct{}, 1)},
		apply:      apply,
		changed:    make(chan struct{}),
		readers:    map[chan<- struct{}]struct{}{},
		pods:       map[objectName]*corev1.Pod{},
		services:   map[objectName]*corev1.Service{},
		claims:     map[objectName]*corev1.PersistentVolumeClaim{},
		configMaps: map[objectName]*corev1.ConfigMap{},
		secrets:    map[objectName]*corev1.Secret{},
		nodes:      map[objectName]*corev1.Node{},
		volumes:    map[objectName]*corev1.PersistentVolume{},
		classes:    map[objectName]*storagev1.StorageClass{},
		budgets:    map[objectName]*policyv1.PodDisruptionBudget{},
		slices:     map[objectName]*discoveryv1.EndpointSlice{},
		mirrored:   map[objectName][]*discoveryv1.EndpointSlice{},
		owners:     map[types.UID][]metav1.OwnerReference{},
	}
}

func nameOf(object metav1.Object) objectName {
	return objectName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ownerKinds lists the kinds of a pod's owners, and of theirs.
func (m *mirror) ownerKinds(pod *corev1.Pod) []string {
	var kinds []string
	seen := map[types.UID]bool{}
	for owners := slices.Clone(pod.OwnerReferences); len(owners) > 0; owners = owners[1:] {
		if owner := owners[0]; !seen[owner.UID] {
			seen[owner.UID] = true
			kinds, owners = append(kinds, owner.Kind), append(owners, m.owners[owner.UID]...)
		}
	}
	return kinds
}

// inbox holds the changes that the plane has delivered and the mirror lacks.
type inbox struct {
	mu      sync.Mutex
	changes []*history.Change
	filled  chan struct{}
}

func (i *inbox) put(change *history.Change) {
	i.mu.Lock()
	i.changes = append(i.changes, change)
	i.mu.Unlock()
	nudge(i.filled)
}

func (i *inbox) take() []*history.Change {
	i.mu.Lock()
	defer i.mu.Unlock()
	changes := i.changes
	i.changes = nil
	return changes
}

func (m *mirror) wants(change *history.Change) bool {
	if change.Namespace != "" && !m.owns(change.Namespace) {
		return false
	}
	switch change.Group {
	case "apps", "batch":
		return m.rules.AsksForOwners()
	case policyv1.GroupName:
		return change.Kind == "PodDisruptionBudget"
	case storagev1.GroupName:
		return change.Kind == "StorageClass"
	case networkingv1.GroupName:
		return change.Kind == "NetworkPolicy"
	case snapshotGroup:
		run, taken := change.Labels[history.RunLabel]
		return !taken || m.owns(run)
	case discoveryv1.GroupName:
		return change.Type == history.Deleted || !endpoints.AreOurs(change.Labels)
	case corev1.GroupName:
		switch change.Kind {
		case "Pod", "Service", "PersistentVolumeClaim", "ConfigMap", "Secret", "Node":
			return true
		case "Namespace":
			return m.owns(change.Name) || change.Name == metav1.NamespaceSystem
		case "Endpoints":
			return change.Type == history.Deleted || !endpoints.AreOurs(change.Labels)
		case "PersistentVolume":
			run, taken := change.Labels[history.RunLabel]
			return !taken || m.owns(run)
		}
	}
	return false
}

func (m *mirror) keepAbsorbing() {
	for {
		select {
		case <-m.inbox.filled:
			m.lock()
			m.mu.Unlock()
		case <-m.ctx.Done():
			return
		}
	}
}

// catchUp brings the mirror up to the present.
func (m *mirror) catchUp(ctx context.Context) error {
	if _, err := m.node.options.Plane.Flush(ctx); err != nil {
		return err
	}
	m.lock()
	m.mu.Unlock()
	return nil
}

// secret returns nil if there is none now.
func (m *mirror) secret(key objectName) *corev1.Secret {
	_ = m.catchUp(m.ctx) // Failing that, the mirror as it is will do.
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.secrets[key]
}

// lock takes mu, and brings into the mirror all that has been delivered.
func (m *mirror) lock() {
	m.mu.Lock()
	m.apply(m.inbox.take())
}

// announce wakes those who wait for changed. The caller holds mu.
func (m *mirror) announce() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// store applies a change to one of the mirror's maps, and returns the object as
// it was and as it is. Either is nil where there is none.
func store[T any, P interface {
	*T
	metav1.Object
}](fail func(error), objects map[objectName]P, change *history.Change) (old, current P) {
	key := objectName{Namespace: change.Namespace, Name: change.Name}
	old = objects[key]
	if change.Type == history.Deleted {
		delete(objects, key)
		return old, nil
	}
	current = new(T)
	if err := change.Decode(current); err != nil {
		fail(err)
		return old, old
	}
	// A write that carries none leaves them as they are, and costs less.
	current.SetManagedFields(nil)
	objects[key] = current
	return old, current
}

func (m *mirror) wakeReaders() {
	for wake := range m.readers {
		nudge(wake)
	}
	clear(m.readers)
}

// ruleFor chooses what runs in the place of a container.
func (m *mirror) ruleFor(pod *corev1.Pod, container *corev1.Container) scenario.PodRule {
	if standsIn(pod) {
		return scenario.PodRule{Runtime: podrule.Stub}
	}
	var owners []string
	if m.rules.AsksForOwners() {
		m.mu.Lock()
		owners = m.ownerKinds(pod)
		m.mu.Unlock()
	}
	return m.rules.Choose(pod, container, owners)
}

func (m *mirror) servicesIn(namespace string) []*corev1.Service {
	m.mu.Lock()
	defer m.mu.Unlock()
	var services []*corev1.Service
	for key, service := range m.services {
		if key.Namespace == namespace {
			services = append(services, service)
		}
	}
	return services
}
