package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/cluster/node/scheduler"
)

// quarantine is how long the pods of a deleted Node wait for it to come back.
const quarantine = 40 * time.Second / speedUp

// evictor does to the pods of a troubled node what kube-controller-manager does: it marks
// them unready, deletes those that a NoExecute taint drives out, and removes those for which
// no kubelet will answer. The mirror's mu guards its maps.
type evictor struct {
	*runScope
	mirror  *mirror
	kubelet *kubelet
	queue   *queue[objectName]

	// deleted holds the Nodes that have been, and have not come back.
	deleted map[string]bool
	// countdowns are of the pods that may stay only for a time.
	countdowns map[types.UID]countdown
}

type countdown struct {
	began time.Time
	limit time.Duration
}

func newEvictor(k *kubelet) *evictor {
	e := &evictor{runScope: k.runScope, mirror: k.mirror, kubelet: k, deleted: map[string]bool{}, countdowns: map[types.UID]countdown{}}
	e.queue = newQueue(k.mirror, e.sync)
	return e
}

func (e *evictor) nodeChanged(name string) {
	if e.mirror.nodes[objectName{Name: name}] == nil {
		e.deleted[name] = true
	} else {
		delete(e.deleted, name)
	}
	for _, pod := range e.mirror.pods {
		if pod.Spec.NodeName == name {
			e.podChanged(nil, pod)
		}
	}
}

func (e *evictor) podChanged(old, pod *corev1.Pod) {
	if pod == nil && old != nil {
		delete(e.countdowns, old.UID)
	} else if e.decide(pod) != nil {
		e.queue.add(nameOf(pod))
	}
}

// decide returns the writes that are due for a pod, or nil. It needs the mirror's mu.
func (e *evictor) decide(pod *corev1.Pod) func(context.Context) error {
	if pod == nil || pod.Spec.NodeName == "" || standsIn(pod) {
		return nil
	}
	// Only a finalizer keeps one that has been deleted with no grace period.
	removable := pod.DeletionTimestamp == nil || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
	node := e.mirror.nodes[objectName{Name: pod.Spec.NodeName}]
	if node == nil {
		if e.deleted[pod.Spec.NodeName] && removable && e.hasOutstayed(pod, quarantine) {
			return func(ctx context.Context) error {
				return e.remove(ctx, withDisruption(pod, "DeletionByPodGC", "PodGC: node no longer exists"))
			}
		}
		return nil
	}

	limit, limited := scheduler.Tolerance(pod, node)
	if !limited {
		delete(e.countdowns, pod.UID)
	}
	outstayed := limited && pod.DeletionTimestamp == nil && e.hasOutstayed(pod, duration(limit)/speedUp)
	outOfService := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	switch ready := findCondition(pod.Status.Conditions, corev1.PodReady); {
	case e.kubelet.outageOf(pod).away() && !nodeReady(node) && ready != nil && ready.Status == corev1.ConditionTrue:
		return func(ctx context.Context) error { return e.markUnready(ctx, pod.DeepCopy()) }
	case outstayed:
		return func(ctx context.Context) error {
			return e.disrupt(ctx, withDisruption(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"), nil)
		}
	case outOfService && !nodeReady(node) && pod.DeletionTimestamp != nil && removable:
		return func(ctx context.Context) error { return e.remove(ctx, pod.DeepCopy()) }
	}
	return nil
}

// hasOutstayed counts from the first time that it is asked about a pod, and has the pod looked at again when the time is up.
func (e *evictor) hasOutstayed(pod *corev1.Pod, limit time.Duration) bool {
	c, counting := e.countdowns[pod.UID]
	if !counting {
		c.began = time.Now()
	}
	left := limit - time.Since(c.began)
	if left > 0 && (!counting || c.limit != limit) {
		e.after(left, func() { e.queue.add(nameOf(pod)) })
	}
	e.countdowns[pod.UID] = countdown{c.began, limit}
	return left <= 0
}

func (e *evictor) sync(ctx context.Context, key objectName) error {
	e.mirror.lock()
	write := e.decide(e.mirror.pods[key])
	e.mirror.mu.Unlock()
	if write == nil {
		return nil
	}
	return write(ctx)
}

// markUnready leaves the containers' statuses as the kubelet last reported them.
func (e *evictor) markUnready(ctx context.Context, pod *corev1.Pod) error {
	ready := findCondition(pod.Status.Conditions, corev1.PodReady)
	ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
	if _, err := e.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kube-controller-manager"}); err != nil {
		return fmt.Errorf("mark %s unready: %w", e.party(nameOf(pod)), err)
	}
	e.warnings.add(warning{referenceTo("Pod", pod), "node-controller", "NodeNotReady", "Node is not ready"})
	return nil
}

// remove fails a pod that has not finished, and deletes it by force.
func (e *evictor) remove(ctx context.Context, pod *corev1.Pod) error {
	if !finished(pod) {
		pod.Status.Phase = corev1.PodFailed
	}
	return e.disrupt(ctx, pod, new(int64(0)))
}

// withDisruption returns a copy of a pod that says why it is about to be deleted.
func withDisruption(pod *corev1.Pod, reason, message string) *corev1.Pod {
	pod = pod.DeepCopy()
	setCondition(&pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation,
		Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	})
	return pod
}

// disrupt writes a pod's status and deletes it, within its own grace period if grace is nil.
func (s *runScope) disrupt(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	pods := s.client.CoreV1().Pods(pod.Namespace)
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kube-controller-manager"})
	if err == nil {
		err = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	if err != nil {
		return fmt.Errorf("evict %s: %w", s.party(nameOf(pod)), err)
	}
	return nil
}
