package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// evictionRetry is kubectl's pause after an eviction that was refused.
const evictionRetry = 5 * time.Second / speedUp

// Nodes returns the names of those that a selector chooses, in order.
func (t *Tenant) Nodes(selector labels.Selector) (names []string) {
	t.mirror.lock()
	defer t.mirror.mu.Unlock()
	for _, node := range t.mirror.nodes {
		if selector.Matches(labels.Set(node.Labels)) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Occupied reports whether a node has a pod that has not finished, and whether a drain would evict any such.
func (t *Tenant) Occupied(node string) (occupied, drainable bool) {
	for _, pod := range t.podsOn(node) {
		if !finished(pod) {
			occupied, drainable = true, drainable || !staysInDrain(pod)
		}
	}
	return occupied, drainable
}

// podsOn includes those that are about to be bound, and leaves out the stand-ins.
func (t *Tenant) podsOn(node string) (pods []*corev1.Pod) {
	t.mirror.lock()
	defer t.mirror.mu.Unlock()
	for key, pod := range t.mirror.pods {
		if (pod.Spec.NodeName == node || t.placer.decisions[key].node == node) && !standsIn(pod) {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(nameOf(a).String(), nameOf(b).String()) })
	return pods
}

func staysInDrain(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return static || owner != nil && owner.Kind == "DaemonSet" && !finished(pod)
}

// Cordon closes a node to new pods, or opens it again. If the API server is away, that follows when it is back.
func (t *Tenant) Cordon(ctx context.Context, node string, cordoned bool) error {
	t.mirror.mu.Lock()
	t.lifecycle.recordOf(node).cordon = &cordoned
	t.mirror.mu.Unlock()
	t.lifecycle.syncNow(ctx, node)
	return t.mirror.catchUp(ctx)
}

// Drain evicts the pods that a cordoned node has now, as `kubectl drain --force --ignore-daemonsets
// --delete-emptydir-data` does. It returns once they are gone or ctx ends, with a sentence for each that is left.
func (t *Tenant) Drain(ctx context.Context, node string) (left []string) {
	if !t.awaitCordon(ctx, node) {
		return []string{fmt.Sprintf("node/%s has not been cordoned: the API server did not take the write", node)}
	}
	pods := slices.DeleteFunc(t.podsOn(node), staysInDrain)
	refusals := map[objectName]string{}
	var tried time.Time
	for {
		t.mirror.lock()
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			now := t.mirror.pods[nameOf(pod)]
			return now == nil || now.UID != pod.UID
		})
		for i, pod := range pods {
			pods[i] = t.mirror.pods[nameOf(pod)]
		}
		changed, o := t.mirror.changed, t.kubelet.outages[node]
		t.mirror.mu.Unlock()

		if len(pods) == 0 || ctx.Err() != nil {
			for _, pod := range pods {
				left = append(left, fmt.Sprintf("%s on node/%s %s", t.party(nameOf(pod)), node, whyLeft(pod, o, refusals[nameOf(pod)])))
			}
			return left
		}
		if time.Since(tried) >= evictionRetry {
			maps.Copy(refusals, t.evictAll(ctx, pods))
			tried = time.Now()
		}
		select {
		case <-changed:
		case <-time.After(evictionRetry - time.Since(tried)):
		case <-ctx.Done():
		}
	}
}

func (t *Tenant) awaitCordon(ctx context.Context, node string) bool {
	for {
		t.mirror.lock()
		pending := t.lifecycle.recordOf(node).cordon != nil && t.mirror.nodes[objectName{Name: node}] != nil
		t.mirror.mu.Unlock()
		if !pending {
			return t.mirror.catchUp(ctx) == nil
		}
		select {
		case <-time.After(evictionRetry):
		case <-ctx.Done():
			return false
		}
	}
}

// evictAll asks once for each pod that is not terminating, and says why those that were refused were.
func (t *Tenant) evictAll(ctx context.Context, pods []*corev1.Pod) map[objectName]string {
	refusals := map[objectName]string{}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" {
			continue
		}
		// Left to itself, the client would sit out the ten seconds that a budget not yet processed asks for.
		err := t.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			MaxRetries(0).Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}).Do(ctx).Error()
		if err != nil && ctx.Err() == nil {
			refusals[nameOf(pod)] = describeRefusal(err)
		}
	}
	return refusals
}

// describeRefusal prefers the cause, which names the budget.
func describeRefusal(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return cause.Message
	}
	if status := new(apierrors.StatusError); errors.As(err, &status) {
		return status.ErrStatus.Message
	}
	return err.Error()
}

func whyLeft(pod *corev1.Pod, o outage, refusal string) string {
	switch {
	case pod.DeletionTimestamp == nil && refusal == "":
		return "was not evicted: the request got no answer"
	case pod.DeletionTimestamp == nil:
		return "was not evicted: " + refusal
	case o.away():
		return "is terminating, and its node is away"
	case len(pod.Finalizers) > 0:
		return "is terminating, with the finalizers " + strings.Join(pod.Finalizers, ", ")
	}
	return "is still terminating"
}
