package node

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// speedUp divides the timers by which a cluster deals with a failed node, as it does the back-off.
	speedUp = 40
	// monitorGrace is how long a kubelet may be silent before its node's state is unknown.
	monitorGrace = 40 * time.Second / speedUp
)

// lifecycle writes the conditions of Nodes and the taints that follow from them, as
// kubelets and the node lifecycle controller do. It undoes only what it has done itself.
type lifecycle struct {
	*runScope
	mirror  *mirror
	kubelet *kubelet
	queue   *queue[string]
	// syncing is held from reading a Node to writing it, so that the newest state is written last.
	syncing sync.Mutex
	// records needs the mirror's mu.
	records map[string]*nodeRecord
}

// nodeRecord is what lifecycle has done to a Node, or has yet to.
type nodeRecord struct {
	// cordon is what spec.unschedulable is to become; nil once it has.
	cordon *bool
	// cordoned and unready say that the Node may show the taint of a cordon, and an outage.
	cordoned, unready bool
	bootID            string
}

func newLifecycle(k *kubelet) *lifecycle {
	l := &lifecycle{runScope: k.runScope, mirror: k.mirror, kubelet: k, records: map[string]*nodeRecord{}}
	l.queue = newQueue(k.mirror, l.sync)
	return l
}

// recordOf needs the mirror's mu.
func (l *lifecycle) recordOf(node string) *nodeRecord {
	if l.records[node] == nil {
		l.records[node] = &nodeRecord{}
	}
	return l.records[node]
}

// nodeChanged needs the mirror's mu.
func (l *lifecycle) nodeChanged(node *corev1.Node) {
	if node.Spec.Unschedulable || l.records[node.Name] != nil {
		l.queue.add(node.Name)
	}
}

// syncNow leaves it to the queue if the API server does not take the writes.
func (l *lifecycle) syncNow(ctx context.Context, node string) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := l.sync(ctx, node)
	for apierrors.IsConflict(err) {
		err = l.sync(ctx, node)
	}
	if err != nil {
		l.queue.add(node)
	}
}

func (l *lifecycle) sync(ctx context.Context, name string) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	nodes := l.client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read node/%s: %w", name, err)
	}

	l.mirror.mu.Lock()
	o, record := l.kubelet.outages[name], l.recordOf(name)
	readiness := o.readiness()
	record.unready = record.unready || readiness != corev1.ConditionTrue
	record.cordoned = record.cordoned || node.Spec.Unschedulable || record.cordon != nil
	todo := *record
	l.mirror.mu.Unlock()
	if o.away() && readiness == corev1.ConditionTrue {
		// A silent kubelet takes nothing back.
		todo.unready, todo.bootID = false, ""
	}

	if next := withReadiness(node, readiness, todo); !equality.Semantic.DeepEqual(next.Status, node.Status) {
		if node, err = nodes.UpdateStatus(ctx, next, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("write the status of node/%s: %w", name, err)
		}
	}
	if next := withTaints(node, readiness, todo); !equality.Semantic.DeepEqual(next.Spec, node.Spec) {
		if node, err = nodes.Update(ctx, next, metav1.UpdateOptions{FieldManager: "kube-controller-manager"}); err != nil {
			return fmt.Errorf("write node/%s: %w", name, err)
		}
	}

	l.mirror.mu.Lock()
	defer l.mirror.mu.Unlock()
	if record.cordon == todo.cordon {
		record.cordon = nil
	}
	record.cordoned, record.unready = node.Spec.Unschedulable, record.unready && o.away()
	return nil
}

// readiness is what the control plane makes of a machine by now.
func (o outage) readiness() corev1.ConditionStatus {
	switch {
	case !o.silentSince.IsZero() && time.Since(o.silentSince) >= monitorGrace:
		return corev1.ConditionUnknown
	case o.announced:
		return corev1.ConditionFalse
	}
	return corev1.ConditionTrue
}

func withReadiness(node *corev1.Node, readiness corev1.ConditionStatus, todo nodeRecord) *corev1.Node {
	node = node.DeepCopy()
	if todo.bootID != "" {
		node.Status.NodeInfo.BootID = todo.bootID
	}
	if !todo.unready {
		return node
	}
	for _, want := range healthyConditions() {
		switch {
		case readiness == corev1.ConditionUnknown:
			want.Status, want.Reason, want.Message = readiness, "NodeStatusUnknown", "Kubelet stopped posting node status."
		case readiness == corev1.ConditionFalse && want.Type == corev1.NodeReady:
			want.Status, want.Reason, want.Message = readiness, "KubeletNotReady", "node is shutting down"
		}
		switch have := nodeCondition(node, want.Type); {
		case have == nil:
			node.Status.Conditions = append(node.Status.Conditions, want)
		case have.Status != want.Status:
			if readiness == corev1.ConditionUnknown {
				want.LastHeartbeatTime = have.LastHeartbeatTime
			}
			*have = want
		}
	}
	return node
}

func withTaints(node *corev1.Node, readiness corev1.ConditionStatus, todo nodeRecord) *corev1.Node {
	node = node.DeepCopy()
	set := func(key string, effect corev1.TaintEffect, wanted bool) {
		taint := corev1.Taint{Key: key, Effect: effect, TimeAdded: new(metav1.Now())}
		same := func(other corev1.Taint) bool { return taint.MatchTaint(&other) }
		if !wanted {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, same)
		} else if !slices.ContainsFunc(node.Spec.Taints, same) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	if todo.cordon != nil {
		node.Spec.Unschedulable = *todo.cordon
	}
	if todo.cordoned {
		set(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	}
	if todo.unready {
		for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
			set(corev1.TaintNodeUnreachable, effect, readiness == corev1.ConditionUnknown)
			set(corev1.TaintNodeNotReady, effect, readiness == corev1.ConditionFalse)
		}
	}
	return node
}

func nodeCondition(node *corev1.Node, kind corev1.NodeConditionType) *corev1.NodeCondition {
	if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == kind }); i >= 0 {
		return &node.Status.Conditions[i]
	}
	return nil
}

func nodeReady(node *corev1.Node) bool {
	ready := nodeCondition(node, corev1.NodeReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}
