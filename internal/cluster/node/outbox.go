package node

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// backlog is how many statuses of one pod wait for an API server that is away.
// Beyond it, each replaces the one before.
const backlog = 8

// outbox holds a pod's statuses until they are written. They go in order, so
// that an exit is on record however quickly the restart follows it.
type outbox struct {
	mu      sync.Mutex
	pending []corev1.PodStatus
	// written counts the statuses that have been, and reply is the pod after the last.
	written int
	reply   *corev1.Pod
	remove  bool
	// waiters are released when written reaches their number, or a write fails.
	waiters map[chan struct{}]int
}

func (o *outbox) put(status corev1.PodStatus) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending[:min(len(o.pending), backlog-1)], status)
}

func (o *outbox) askRemoval() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.remove = true
}

// flushed returns a channel that is closed once all that is pending now has been
// written, or could not be.
func (o *outbox) flushed() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiters == nil {
		o.waiters = map[chan struct{}]int{}
	}
	c := make(chan struct{})
	o.waiters[c] = o.written + len(o.pending)
	o.release(o.written)
	return c
}

func (o *outbox) release(upTo int) {
	for c, wanted := range o.waiters {
		if wanted <= upTo {
			close(c)
			delete(o.waiters, c)
		}
	}
}

// overwritten reports whether another writer has changed the phase or one of the
// kubelet's conditions since the last status was written.
func (o *outbox) overwritten(pod *corev1.Pod) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pending) > 0 || o.reply == nil || revision(pod) <= revision(o.reply) {
		return false
	}
	return pod.Status.Phase != o.reply.Status.Phase || slices.ContainsFunc(o.reply.Status.Conditions, func(mine corev1.PodCondition) bool {
		theirs := findCondition(pod.Status.Conditions, mine.Type)
		return kubeletOwns(mine.Type) && (theirs == nil || theirs.Status != mine.Status)
	})
}

func kubeletOwns(kind corev1.PodConditionType) bool {
	switch kind {
	case corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled:
		return true
	}
	return false
}

// revision is comparable because the resourceVersion is etcd's revision.
func revision(pod *corev1.Pod) int64 {
	n, _ := strconv.ParseInt(pod.ResourceVersion, 10, 64)
	return n
}

// flush writes the pod's pending statuses, and then deletes it if it is due.
func (ps *podStatus) flush(ctx context.Context) error {
	o, pods := &ps.outbox, ps.scope.client.CoreV1().Pods(ps.key.Namespace)
	for ps.ctx.Err() == nil {
		pod := ps.object.Load()
		o.mu.Lock()
		if o.reply != nil && revision(o.reply) > revision(pod) {
			pod = o.reply
		}
		if len(o.pending) == 0 {
			remove := o.remove && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
			o.mu.Unlock()
			if !remove {
				break
			}
			options := metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
			if err := pods.Delete(ctx, pod.Name, options); err != nil {
				return fmt.Errorf("delete %s: %w", ps.party, err)
			}
			break
		}
		next := withStatus(pod, o.pending[0])
		o.mu.Unlock()

		reply, err := pods.UpdateStatus(ctx, next, metav1.UpdateOptions{})
		o.mu.Lock()
		if err == nil {
			reply.ManagedFields = nil
			o.pending, o.written, o.reply = o.pending[1:], o.written+1, reply
			o.release(o.written)
		} else if !stale(err) {
			o.release(o.written + len(o.pending))
		}
		o.mu.Unlock()
		if err != nil {
			return fmt.Errorf("write the status of %s: %w", ps.party, err)
		}
		// A sync that saw another's write, made while this one was pending, took it for no overwriting.
		if revision(ps.object.Load()) > revision(reply) {
			nudge(ps.wake)
		}
	}
	return nil
}

// withStatus returns a copy of a pod with the kubelet's status, and all that others have written there.
func withStatus(pod *corev1.Pod, status corev1.PodStatus) *corev1.Pod {
	next := *pod
	others := slices.DeleteFunc(slices.Clone(pod.Status.Conditions), func(c corev1.PodCondition) bool { return kubeletOwns(c.Type) })
	status.Conditions = append(others, status.Conditions...)
	status.QOSClass, status.ResourceClaimStatuses = pod.Status.QOSClass, pod.Status.ResourceClaimStatuses
	if status.Reason == "" {
		status.Reason, status.Message = pod.Status.Reason, pod.Status.Message
	}
	if finished(pod) {
		status.Phase = pod.Status.Phase
	}
	next.Status = status
	return &next
}
