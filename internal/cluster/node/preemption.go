package node

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// preempt condemns the pods that must make room for one that fits nowhere, and returns their node, or "".
func (p *placer) preempt(pod *corev1.Pod, volumes []*corev1.PersistentVolume) string {
	found := p.cluster.Preempt(pod, volumes, slices.Collect(maps.Values(p.mirror.budgets)), p.decisions[nameOf(pod)].nominated)
	if found == nil {
		return ""
	}
	for _, victim := range found.Victims {
		if victim.DeletionTimestamp == nil {
			p.victims.add(podIdentity{nameOf(victim), victim.UID})
		}
	}
	return found.Node
}

// deleteVictim gives the pod its own grace period, and asks no budget.
func (p *placer) deleteVictim(ctx context.Context, victim podIdentity) error {
	p.mirror.lock()
	pod := p.mirror.pods[victim.name]
	p.mirror.mu.Unlock()
	if pod == nil || pod.UID != victim.uid || pod.DeletionTimestamp != nil {
		return nil
	}
	const message = corev1.DefaultSchedulerName + ": preempting to accommodate a higher priority pod"
	return p.disrupt(ctx, withDisruption(pod, corev1.PodReasonPreemptionByScheduler, message), nil)
}

// rejects reports whether a kubelet has no room for a pod that has come to its node past the
// scheduler. It is asked before the placer hears of the change, with the mirror's mu.
func (p *placer) rejects(key objectName, old, pod *corev1.Pod) bool {
	if pod == nil || finished(pod) || pod.DeletionTimestamp != nil {
		delete(p.rejections, key)
		return false
	}
	arrives := pod.Spec.NodeName != "" && (old == nil || old.Spec.NodeName == "")
	if arrives && p.decisions[key].node == "" && pod.Status.StartTime == nil {
		if rejection := p.cluster.Admit(pod); rejection != nil {
			p.rejections[key] = rejection
			p.warnings.add(warning{referenceTo("Pod", pod), "kubelet", rejection.Reason, rejection.Message})
			p.rejected.add(key)
		}
	}
	return p.rejections[key] != nil
}

func (p *placer) failRejected(ctx context.Context, key objectName) error {
	p.mirror.lock()
	pod, rejection := p.mirror.pods[key].DeepCopy(), p.rejections[key]
	p.mirror.mu.Unlock()
	if rejection == nil {
		return nil
	}
	pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, rejection.Reason, rejection.Message
	if _, err := p.client.CoreV1().Pods(key.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("reject %s: %w", p.party(key), err)
	}
	return nil
}
