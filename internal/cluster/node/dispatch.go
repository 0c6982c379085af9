package node

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
)

// apply brings changes into the mirror, and tells each part of the tenant of those
// that concern it. The caller holds the mirror's mu.
func (t *Tenant) apply(changes []*history.Change) {
	announce := false
	for _, change := range changes {
		t.absorb(change)
		announce = announce || change.Kind == "Pod" || change.Kind == "Service"
	}
	if t.placer.reschedule {
		t.placer.schedule()
	}
	if announce {
		t.names.invalidate()
		t.mirror.announce()
	}
}

func (t *Tenant) absorb(change *history.Change) {
	if change.Group == snapshotGroup {
		t.snapshots.absorb(change)
		t.binder.retryClaims()
		return
	}
	key := objectName{Namespace: change.Namespace, Name: change.Name}
	switch m := t.mirror; change.Kind {
	case "Pod":
		old, pod := store(t.fail, m.pods, change)
		t.binder.podChanged(old, pod)
		rejected := t.placer.rejects(key, old, pod)
		t.placer.podChanged(key, old, pod)
		if !rejected {
			t.kubelet.podChanged(key, pod)
		}
		t.evictor.podChanged(old, pod)
		t.publisher.podChanged(old, pod)
	case "Service":
		store(t.fail, m.services, change)
		t.publisher.queue.add(key)
	case "Endpoints":
		t.publisher.endpointsChanged(key, change)
		t.names.invalidate()
	case "EndpointSlice":
		t.publisher.sliceChanged(key, change)
		t.names.invalidate()
	case "NetworkPolicy":
		t.guard.policyChanged(change)
	case "Namespace":
		t.guard.namespaceChanged(change)
	case "ConfigMap":
		store(t.fail, m.configMaps, change)
		t.mirror.wakeReaders()
	case "Secret":
		store(t.fail, m.secrets, change)
		t.mirror.wakeReaders()
	case "PersistentVolumeClaim":
		_, claim := store(t.fail, m.claims, change)
		t.binder.claimChanged(key, claim)
		t.snapshots.retry()
		t.capacityChanged()
	case "PersistentVolume":
		t.binder.volumeChanged(store(t.fail, m.volumes, change))
		t.capacityChanged()
	case "PodDisruptionBudget":
		store(t.fail, m.budgets, change)
	case "StorageClass":
		store(t.fail, m.classes, change)
		t.binder.retryClaims()
		t.capacityChanged()
	case "Node":
		if change.Type == history.Deleted {
			delete(m.nodes, key)
			t.placer.cluster.RemoveNode(key.Name)
		} else if node, err := t.node.decodeMachine(change); err != nil {
			t.fail(err)
		} else {
			m.nodes[key] = node
			t.placer.cluster.SetNode(node)
			t.lifecycle.nodeChanged(node)
		}
		t.evictor.nodeChanged(key.Name)
		t.capacityChanged()
	default:
		var workload metav1.PartialObjectMetadata
		if change.Type == history.Deleted {
			delete(m.owners, types.UID(change.UID))
		} else if change.Decode(&workload) == nil {
			m.owners[workload.UID] = workload.OwnerReferences
		}
	}
}

// capacityChanged gives another chance to the pods that wait for a machine or for storage.
func (t *Tenant) capacityChanged() {
	t.placer.reschedule = true
	t.mirror.wakeReaders()
}
