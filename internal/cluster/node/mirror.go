package node

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
)

// mirror is the objects that a tenant acts on. Cluster-scoped ones have an empty namespace.
type mirror struct {
	pods       map[objectName]*corev1.Pod
	services   map[objectName]*corev1.Service
	claims     map[objectName]*corev1.PersistentVolumeClaim
	configMaps map[objectName]*corev1.ConfigMap
	secrets    map[objectName]*corev1.Secret
	nodes      map[objectName]*corev1.Node
	volumes    map[objectName]*corev1.PersistentVolume
	classes    map[objectName]*storagev1.StorageClass
	// slices holds the EndpointSlices that others have written, and mirrored those that stand for their Endpoints.
	slices   map[objectName]*discoveryv1.EndpointSlice
	mirrored map[objectName][]*discoveryv1.EndpointSlice
	// owners gives the owners of workloads, and is filled only if a rule asks for them.
	owners map[types.UID][]metav1.OwnerReference
}

func newMirror() mirror {
	return mirror{
		pods:       map[objectName]*corev1.Pod{},
		services:   map[objectName]*corev1.Service{},
		claims:     map[objectName]*corev1.PersistentVolumeClaim{},
		configMaps: map[objectName]*corev1.ConfigMap{},
		secrets:    map[objectName]*corev1.Secret{},
		nodes:      map[objectName]*corev1.Node{},
		volumes:    map[objectName]*corev1.PersistentVolume{},
		classes:    map[objectName]*storagev1.StorageClass{},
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

// nudge signals on a channel with room for one, unless a signal is there already.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (t *Tenant) wants(change *history.Change) bool {
	if change.Namespace != "" && !t.owns(change.Namespace) {
		return false
	}
	switch change.Group {
	case "apps", "batch":
		return t.rules.AsksForOwners()
	case storagev1.GroupName:
		return change.Kind == "StorageClass"
	case discoveryv1.GroupName:
		return change.Type == history.Deleted || !endpoints.AreOurs(change.Labels)
	case corev1.GroupName:
		switch change.Kind {
		case "Pod", "Service", "PersistentVolumeClaim", "ConfigMap", "Secret", "Node":
			return true
		case "Endpoints":
			return change.Type == history.Deleted || !endpoints.AreOurs(change.Labels)
		case "PersistentVolume":
			run, taken := change.Labels[history.RunLabel]
			return !taken || t.owns(run)
		}
	}
	return false
}

func (t *Tenant) keepAbsorbing() {
	for {
		select {
		case <-t.inbox.filled:
			t.lock()
			t.mu.Unlock()
		case <-t.ctx.Done():
			return
		}
	}
}

// catchUp brings the mirror up to the present.
func (t *Tenant) catchUp(ctx context.Context) error {
	if _, err := t.node.options.Plane.Flush(ctx); err != nil {
		return err
	}
	t.lock()
	t.mu.Unlock()
	return nil
}

// secret returns nil if there is none now.
func (t *Tenant) secret(key objectName) *corev1.Secret {
	_ = t.catchUp(t.ctx) // Failing that, the mirror as it is will do.
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mirror.secrets[key]
}

// Secret returns the data of one in the run's namespace, even while the API server is away.
func (t *Tenant) Secret(name string) (data map[string][]byte, exists bool) {
	if secret := t.secret(objectName{Namespace: t.tenancy.Namespace, Name: name}); secret != nil {
		return secret.Data, true
	}
	return nil, false
}

// lock takes mu, and brings into the mirror all that has been delivered.
func (t *Tenant) lock() {
	t.mu.Lock()
	announce := false
	for _, change := range t.inbox.take() {
		t.absorb(change)
		announce = announce || change.Kind == "Pod" || change.Kind == "Service"
	}
	if t.reschedule {
		t.schedule()
	}
	if announce {
		t.announce()
	}
}

// announce wakes those who wait for changed. The caller holds mu.
func (t *Tenant) announce() {
	t.zone = nil
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Tenant) absorb(change *history.Change) {
	key := objectName{Namespace: change.Namespace, Name: change.Name}
	switch m := &t.mirror; change.Kind {
	case "Pod":
		old, pod := store(t, m.pods, change)
		t.placementChanged(key, old, pod)
		t.assignmentChanged(key, pod)
		t.backendChanged(old, pod)
	case "Service":
		store(t, m.services, change)
		t.services.add(key)
	case "Endpoints":
		t.endpointsChanged(key, change)
	case "EndpointSlice":
		t.sliceChanged(key, change)
	case "ConfigMap":
		store(t, m.configMaps, change)
		t.wakeReaders()
	case "Secret":
		store(t, m.secrets, change)
		t.wakeReaders()
	case "PersistentVolumeClaim":
		_, claim := store(t, m.claims, change)
		t.claimChanged(key, claim)
		t.groundChanged()
	case "PersistentVolume":
		t.volumeChanged(store(t, m.volumes, change))
		t.groundChanged()
	case "StorageClass":
		store(t, m.classes, change)
		t.retryClaims()
		t.groundChanged()
	case "Node":
		if change.Type == history.Deleted {
			delete(m.nodes, key)
			t.cluster.RemoveNode(key.Name)
		} else if node, err := t.node.decodeMachine(change); err != nil {
			t.fail(err)
		} else {
			m.nodes[key] = node
			t.cluster.SetNode(node)
		}
		t.groundChanged()
	default:
		var workload metav1.PartialObjectMetadata
		if change.Type == history.Deleted {
			delete(m.owners, types.UID(change.UID))
		} else if change.Decode(&workload) == nil {
			m.owners[workload.UID] = workload.OwnerReferences
		}
	}
}

// store applies a change to one of the mirror's maps, and returns the object as
// it was and as it is. Either is nil where there is none.
func store[T any, P interface {
	*T
	metav1.Object
}](t *Tenant, objects map[objectName]P, change *history.Change) (old, current P) {
	key := objectName{Namespace: change.Namespace, Name: change.Name}
	old = objects[key]
	if change.Type == history.Deleted {
		delete(objects, key)
		return old, nil
	}
	current = new(T)
	if err := change.Decode(current); err != nil {
		t.fail(err)
		return old, old
	}
	// A write that carries none leaves them as they are, and costs less.
	current.SetManagedFields(nil)
	objects[key] = current
	return old, current
}

// groundChanged gives another chance to the pods that wait for a machine or for storage.
func (t *Tenant) groundChanged() {
	t.reschedule = true
	t.wakeReaders()
}

func (t *Tenant) wakeReaders() {
	for w := range t.readers {
		nudge(w.wake)
	}
	clear(t.readers)
}
