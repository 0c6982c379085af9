package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
)

// Preemption is a node on which a pod will fit once some pods of lower priority have gone.
type Preemption struct {
	Node    string
	Victims []*corev1.Pod
	// violations counts the victims that a budget protects.
	violations int
}

// Preempt finds room for a pod that fits nowhere, or returns nil. It keeps to the node that
// was nominated for the pod before, if that will still do, so that no more pods are deleted than must be.
func (c *Cluster) Preempt(pod *corev1.Pod, volumes []*corev1.PersistentVolume, budgets []*policyv1.PodDisruptionBudget, nominated string) *Preemption {
	priority := corehelpers.PodPriority(pod)
	if ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever ||
		!slices.ContainsFunc(slices.Collect(maps.Keys(c.priorities)), func(other int32) bool { return other < priority }) {
		return nil
	}
	lesser := map[string][]*corev1.Pod{}
	for _, p := range c.pods {
		if corehelpers.PodPriority(p.pod) < priority && !c.isWeightless(p.pod) {
			lesser[p.node] = append(lesser[p.node], p.pod)
		}
	}
	var best *Preemption
	for _, node := range c.nodes {
		switch found := c.preemptOn(node, pod, volumes, budgets, lesser[node.Name]); {
		case found == nil:
		case node.Name == nominated:
			return found
		case best == nil || slices.Compare(found.cost(), best.cost()) < 0:
			best = found
		}
	}
	return best
}

// preemptOn takes all the lesser pods off a node, and puts back as many as leave room: first
// those that a budget protects, and last those that are on their way out anyway.
func (c *Cluster) preemptOn(node *corev1.Node, pod *corev1.Pod, volumes []*corev1.PersistentVolume, budgets []*policyv1.PodDisruptionBudget, lesser []*corev1.Pod) *Preemption {
	if len(lesser) == 0 {
		return nil
	}
	fits := func() bool { return len(c.obstacles(pod, volumes)(node)) == 0 }
	for _, other := range lesser {
		c.Remove(other.UID)
	}
	defer func() {
		for _, other := range lesser {
			c.Place(other, node.Name)
		}
	}()
	if !fits() {
		return nil
	}

	slices.SortFunc(lesser, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), cmp.Compare(started(a), started(b)), cmp.Compare(a.Name, b.Name))
	})
	protected := protectedOf(lesser, budgets)
	turn := func(p *corev1.Pod) int {
		switch {
		case p.DeletionTimestamp != nil:
			return 2
		case protected[p]:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(lesser, func(a, b *corev1.Pod) int { return turn(a) - turn(b) })
	found := &Preemption{Node: node.Name}
	for _, other := range lesser {
		if c.Place(other, node.Name); fits() {
			continue
		}
		c.Remove(other.UID)
		if found.Victims = append(found.Victims, other); protected[other] {
			found.violations++
		}
	}
	return found
}

// started puts a pod that has not started after all that have.
func started(pod *corev1.Pod) int64 {
	if pod.Status.StartTime == nil {
		return math.MaxInt64
	}
	return pod.Status.StartTime.Unix()
}

// protectedOf marks the pods whose deletion, in that order, would go beyond a budget.
func protectedOf(pods []*corev1.Pod, budgets []*policyv1.PodDisruptionBudget) map[*corev1.Pod]bool {
	protected := map[*corev1.Pod]bool{}
	for _, budget := range budgets {
		chosen, allowed := selector(budget.Spec.Selector), budget.Status.DisruptionsAllowed
		for _, pod := range pods {
			if pod.Namespace != budget.Namespace || pod.DeletionTimestamp != nil || chosen.Empty() || !chosen.Matches(labels.Set(pod.Labels)) {
				continue
			}
			if allowed--; allowed < 0 {
				protected[pod] = true
			}
		}
	}
	return protected
}

// cost orders preemptions as kube-scheduler does: by the budgets that are broken, the highest priority
// among the victims, the sum of their priorities, their number, and how long the most important have run.
func (p *Preemption) cost() []int64 {
	highest, sum, earliest := int64(math.MinInt32), int64(0), int64(math.MaxInt64)
	for _, victim := range p.Victims {
		priority := int64(corehelpers.PodPriority(victim))
		// Shifted, so that one more victim never lowers the sum.
		sum += priority - math.MinInt32
		if priority > highest || priority == highest && started(victim) < earliest {
			highest, earliest = priority, started(victim)
		}
	}
	return []int64{int64(p.violations), highest, sum, int64(len(p.Victims)), -earliest}
}
