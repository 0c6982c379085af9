package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
)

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

// placementChanged keeps the scheduler's picture of the cluster true.
func (t *Tenant) placementChanged(key objectName, old, pod *corev1.Pod) {
	if old == nil && pod != nil && pod.Spec.NodeName == "" && pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		t.note("%s waits for the scheduler %q: only %s is simulated", t.party(key), pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	}
	if old == nil && pod != nil {
		for _, claim := range claimsOf(pod) {
			t.retryClaim(claim)
		}
	}
	if schedulable(pod) {
		if _, known := t.decisions[key]; !known {
			t.decisions[key] = decision{}
			t.unplaced = append(t.unplaced, key)
		}
		t.reschedule = true
		return
	}
	delete(t.decisions, key)
	switch {
	case pod != nil && pod.Spec.NodeName != "" && !finished(pod):
		t.cluster.Place(pod, pod.Spec.NodeName)
		if old != nil && old.Spec.NodeName != "" && maps.Equal(old.Labels, pod.Labels) && old.DeletionTimestamp.Equal(pod.DeletionTimestamp) {
			return
		}
	case old != nil:
		t.cluster.Remove(old.UID)
	}
	t.reschedule = true
}

// schedule decides about every pod that has no node. A decision counts from the
// moment it is made, so that pods that arrive together see each other.
func (t *Tenant) schedule() {
	t.reschedule = false
	t.unplaced = slices.DeleteFunc(t.unplaced, func(key objectName) bool {
		before, open := t.decisions[key]
		if !open || before.node != "" {
			return true
		}
		pod := t.mirror.pods[key]
		made := t.decide(pod)
		if made != before {
			t.decisions[key] = made
			t.placements.add(key)
			if made.refusal != "" {
				t.warnings.add(warning{referenceTo("Pod", pod), corev1.DefaultSchedulerName, "FailedScheduling", made.refusal})
			}
		}
		if made.node != "" {
			t.cluster.Place(pod, made.node)
		}
		return made.node != ""
	})
}

func (t *Tenant) decide(pod *corev1.Pod) decision {
	refuse := func(format string, args ...any) decision {
		return decision{refusal: t.cluster.Refuse(fmt.Sprintf(format, args...)).Error()}
	}
	var volumes []*corev1.PersistentVolume
	binding := false
	for _, key := range claimsOf(pod) {
		claim := t.mirror.claims[key]
		switch volume := t.mirror.boundVolume(claim); {
		case claim == nil:
			return refuse("persistentvolumeclaim %q not found", key.Name)
		case claim.DeletionTimestamp != nil:
			return refuse("persistentvolumeclaim %q is being deleted", key.Name)
		case volume != nil:
			volumes = append(volumes, volume)
		case t.mirror.provisioningClass(claim) != nil || t.mirror.matchingVolume(claim) != nil:
			binding = true
		default:
			return refuse("pod has unbound immediate PersistentVolumeClaims")
		}
	}
	if binding {
		return decision{}
	}
	node, err := t.cluster.Choose(pod, volumes)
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

// syncPlacement tells the API server what has been decided about a pod.
func (t *Tenant) syncPlacement(ctx context.Context, key objectName) error {
	t.mu.Lock()
	pod, made := t.mirror.pods[key], t.decisions[key]
	t.mu.Unlock()

	var err error
	switch pods := t.client.CoreV1().Pods(key.Namespace); {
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
		return fmt.Errorf("schedule %s: %w", t.party(key), err)
	}
	return nil
}
