package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
)

// placer binds pods to machines. The mirror's mu guards the fields from cluster on.
type placer struct {
	*runScope
	mirror *mirror
	queue  *queue[objectName]

	cluster *scheduler.Cluster
	// unplaced holds the pods that have no node yet, in order of arrival.
	unplaced   []objectName
	decisions  map[objectName]decision
	reschedule bool
}

func newPlacer(m *mirror) *placer {
	p := &placer{runScope: m.runScope, mirror: m, cluster: scheduler.NewCluster(), decisions: map[objectName]decision{}}
	p.queue = newQueue(m, p.sync)
	return p
}

// decision is the scheduler's about a pod that is not bound yet. With neither
// field set, the pod waits for a claim that is about to be bound.
type decision struct {
	node string
	// refusal says why the pod fits on no node.
	refusal string
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func schedulable(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !finished(pod) &&
		len(pod.Spec.SchedulingGates) == 0 && pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

// podChanged keeps the scheduler's picture of the cluster true.
func (p *placer) podChanged(key objectName, old, pod *corev1.Pod) {
	if old == nil && pod != nil && pod.Spec.NodeName == "" && pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		p.note("%s waits for the scheduler %q: only %s is simulated", p.party(key), pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	}
	if schedulable(pod) {
		if _, known := p.decisions[key]; !known {
			p.decisions[key] = decision{}
			p.unplaced = append(p.unplaced, key)
		}
		p.reschedule = true
		return
	}
	delete(p.decisions, key)
	switch {
	case pod != nil && pod.Spec.NodeName != "" && !finished(pod):
		p.cluster.Place(pod, pod.Spec.NodeName)
		if old != nil && old.Spec.NodeName != "" && maps.Equal(old.Labels, pod.Labels) && old.DeletionTimestamp.Equal(pod.DeletionTimestamp) {
			return
		}
	case old != nil:
		p.cluster.Remove(old.UID)
	}
	p.reschedule = true
}

// schedule decides about every pod that has no node. A decision counts from the
// moment it is made, so that pods that arrive together see each other.
func (p *placer) schedule() {
	p.reschedule = false
	p.unplaced = slices.DeleteFunc(p.unplaced, func(key objectName) bool {
		before, open := p.decisions[key]
		if !open || before.node != "" {
			return true
		}
		pod := p.mirror.pods[key]
		made := p.decide(pod)
		if made != before {
			p.decisions[key] = made
			p.queue.add(key)
			if made.refusal != "" {
				p.warnings.add(warning{referenceTo("Pod", pod), corev1.DefaultSchedulerName, "FailedScheduling", made.refusal})
			}
		}
		if made.node != "" {
			p.cluster.Place(pod, made.node)
		}
		return made.node != ""
	})
}

func (p *placer) decide(pod *corev1.Pod) decision {
	refuse := func(format string, args ...any) decision {
		return decision{refusal: p.cluster.Refuse(fmt.Sprintf(format, args...)).Error()}
	}
	var volumes []*corev1.PersistentVolume
	binding := false
	for _, key := range claimsOf(pod) {
		claim := p.mirror.claims[key]
		switch volume := p.mirror.boundVolume(claim); {
		case claim == nil:
			return refuse("persistentvolumeclaim %q not found", key.Name)
		case claim.DeletionTimestamp != nil:
			return refuse("persistentvolumeclaim %q is being deleted", key.Name)
		case volume != nil:
			volumes = append(volumes, volume)
		case p.mirror.provisioningClass(claim) != nil || p.mirror.matchingVolume(claim) != nil:
			binding = true
		default:
			return refuse("pod has unbound immediate PersistentVolumeClaims")
		}
	}
	if binding {
		return decision{}
	}
	node, err := p.cluster.Choose(pod, volumes)
	if err != nil {
		return decision{refusal: err.Error()}
	}
	return decision{node: node}
}

// claimOf names the claim behind a volume, if there is one.
func claimOf(pod *corev1.Pod, volume *corev1.Volume) (objectName, bool) {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return objectName{Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, true
	case volume.Ephemeral != nil:
		return objectName{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, volume)}, true
	}
	return objectName{}, false
}

func claimsOf(pod *corev1.Pod) []objectName {
	var claims []objectName
	for i := range pod.Spec.Volumes {
		if claim, ok := claimOf(pod, &pod.Spec.Volumes[i]); ok {
			claims = append(claims, claim)
		}
	}
	return claims
}

// sync tells the API server what has been decided about a pod.
func (p *placer) sync(ctx context.Context, key objectName) error {
	p.mirror.mu.Lock()
	pod, made := p.mirror.pods[key], p.decisions[key]
	p.mirror.mu.Unlock()

	var err error
	switch pods := p.client.CoreV1().Pods(key.Namespace); {
	case made.node != "":
		err = pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: made.node},
		}, metav1.CreateOptions{})
	case made.refusal != "":
		pod = pod.DeepCopy()
		setCondition(&pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation,
			Reason: corev1.PodReasonUnschedulable, Message: made.refusal, LastTransitionTime: metav1.Now(),
		})
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kube-scheduler"})
	}
	if err != nil {
		return fmt.Errorf("schedule %s: %w", p.party(key), err)
	}
	return nil
}
