package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
)

// placer binds pods to machines. The mirror's mu guards the fields from cluster on.
type placer struct {
	*runScope
	mirror *mirror
	queue  *queue[objectName]
	// victims are pods to preempt, and rejected those to fail.
	victims  *queue[podIdentity]
	rejected *queue[objectName]

	cluster *scheduler.Cluster
	// unplaced holds the pods that have no node yet, in order of arrival.
	unplaced   []objectName
	decisions  map[objectName]decision
	rejections map[objectName]*scheduler.Rejection
	reschedule bool
}

type podIdentity struct {
	name objectName
	uid  types.UID
}

func newPlacer(m *mirror) *placer {
	p := &placer{
		runScope: m.runScope, mirror: m, cluster: scheduler.NewCluster(),
		decisions: map[objectName]decision{}, rejections: map[objectName]*scheduler.Rejection{},
	}
	p.cluster.DefaultRoom, p.cluster.Weightless = capacity(), standsIn
	p.queue, p.victims, p.rejected = newQueue(m, p.sync), newQueue(m, p.deleteVictim), newQueue(m, p.failRejected)
	return p
}

// decision is the scheduler's about a pod that is not bound yet. With no
// field set, the pod waits for a claim that is about to be bound.
type decision struct {
	node string
	// refusal says why the pod fits on no node.
	refusal string
	// nominated is the node on which room is being made for it.
	nominated string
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
	case pod != nil && pod.Spec.NodeName != "" && !finished(pod) && p.rejections[key] == nil:
		p.cluster.Place(pod, pod.Spec.NodeName)
		if old != nil && old.Spec.NodeName != "" && old.Generation == pod.Generation &&
			maps.Equal(old.Labels, pod.Labels) && old.DeletionTimestamp.Equal(pod.DeletionTimestamp) {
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
		return !open || before.node != ""
	})
	slices.SortStableFunc(p.unplaced, func(a, b objectName) int { return cmp.Compare(p.urgency(b), p.urgency(a)) })
	// The room that is being made for a pod is kept from those that come after it.
	var nominees []types.UID
	defer func() {
		for _, uid := range nominees {
			p.cluster.Remove(uid)
		}
	}()
	decided := map[objectName]bool{}
	p.unplaced = slices.DeleteFunc(p.unplaced, func(key objectName) bool {
		// A name is there twice if its pod was replaced between two passes.
		if decided[key] {
			return true
		}
		decided[key] = true
		before, pod := p.decisions[key], p.mirror.pods[key]
		made := p.decide(pod)
		if made != before {
			p.decisions[key] = made
			p.queue.add(key)
			if made.refusal != "" && made.refusal != before.refusal {
				p.warnings.add(warning{referenceTo("Pod", pod), corev1.DefaultSchedulerName, "FailedScheduling", made.refusal})
			}
		}
		if made.node != "" {
			p.cluster.Place(pod, made.node)
		} else if made.nominated != "" {
			p.cluster.Place(pod, made.nominated)
			nominees = append(nominees, pod.UID)
		}
		return made.node != ""
	})
}

// urgency goes by priority, and among equals puts first a pod for which room is being made.
func (p *placer) urgency(key objectName) int64 {
	urgency := 2 * int64(corehelpers.PodPriority(p.mirror.pods[key]))
	if p.decisions[key].nominated != "" {
		urgency++
	}
	return urgency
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
		return decision{refusal: err.Error(), nominated: p.preempt(pod, volumes)}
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
		pod.Status.NominatedNodeName = made.nominated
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
