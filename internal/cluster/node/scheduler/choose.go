package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
)

// A filter returns why a pod cannot go to a node, in kube-scheduler's words, or "".
type filter func(*corev1.Node) string

// Choose returns the best node for a pod that mounts the given volumes. If none
// fits, the error is the message for the pod's PodScheduled condition.
func (c *Cluster) Choose(pod *corev1.Pod, volumes []*corev1.PersistentVolume) (string, error) {
	if len(c.nodes) == 0 {
		return "", errors.New("no nodes available to schedule pods")
	}
	obstacles := c.obstacles(pod, volumes)
	if node := c.Node(pod.Status.NominatedNodeName); node != nil && len(obstacles(node)) == 0 {
		return node.Name, nil
	}
	rank := c.ranking(pod)
	var (
		best     string
		bestRank []int
		refusals = map[string]int{}
	)
	for _, node := range c.nodes {
		if reasons := obstacles(node); len(reasons) > 0 {
			for _, reason := range reasons {
				refusals[reason]++
			}
			continue
		}
		if r := rank(node); best == "" || slices.Compare(r, bestRank) < 0 {
			best, bestRank = node.Name, r
		}
	}
	if best != "" {
		return best, nil
	}
	var reasons []string
	for reason, count := range refusals {
		reasons = append(reasons, fmt.Sprintf("%d %s", count, reason))
	}
	slices.Sort(reasons)
	return "", c.Refuse(strings.Join(reasons, ", "))
}

// obstacles gives the reasons of the first of kube-scheduler's filters that keeps a pod off a node.
func (c *Cluster) obstacles(pod *corev1.Pod, volumes []*corev1.PersistentVolume) func(*corev1.Node) []string {
	first := func(node *corev1.Node, filters []filter) []string {
		for _, refuses := range filters {
			if reason := refuses(node); reason != "" {
				return []string{reason}
			}
		}
		return nil
	}
	early, d := []filter{tolerated(pod), selected(pod)}, c.demandOf(pod)
	late := []filter{reachable(volumes), c.spread(pod), c.attracted(pod), c.repelled(pod)}
	return func(node *corev1.Node) []string {
		if reasons := first(node, early); reasons != nil {
			return reasons
		}
		if reasons := c.shortages(node, d); reasons != nil {
			return reasons
		}
		return first(node, late)
	}
}

// Refuse words a reason why a pod fits on no node.
func (c *Cluster) Refuse(reason string) error {
	return errors.New(fmt.Sprintf("0/%d nodes are available: %s", len(c.nodes), reason) + ".")
}

func tolerates(pod *corev1.Pod, taint *corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, taint, true)
}

func tolerated(pod *corev1.Pod) filter {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return func(node *corev1.Node) string {
		if node.Spec.Unschedulable && !tolerates(pod, cordon) {
			return "node(s) were unschedulable"
		}
		for _, taint := range node.Spec.Taints {
			if taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(pod, &taint) {
				return fmt.Sprintf("node(s) had untolerated taint {%s: %s}", taint.Key, taint.Value)
			}
		}
		return ""
	}
}

func selected(pod *corev1.Pod) filter {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *corev1.Node) string {
		// A term that does not parse matches no node.
		if ok, _ := required.Match(node); !ok {
			return "node(s) didn't match Pod's node affinity/selector"
		}
		return ""
	}
}

func reachable(volumes []*corev1.PersistentVolume) filter {
	return func(node *corev1.Node) string {
		for _, v := range volumes {
			if volume.CheckNodeAffinity(v, node.Labels) != nil {
				return "node(s) didn't match PersistentVolume's node affinity"
			}
		}
		return ""
	}
}

// ranking orders the nodes that fit, lowest first: by the pod's own preferences,
// then so that a controller's pods spread over nodes and zones, then by load.
func (c *Cluster) ranking(pod *corev1.Pod) func(*corev1.Node) []int {
	preference := c.preference(pod)
	onNode, inZone := map[string]int{}, map[string]int{}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		for _, node := range c.nodes {
			onNode[node.Name] = c.siblings[family{owner.UID, node.Name}]
			inZone[node.Labels[corev1.LabelTopologyZone]] += onNode[node.Name]
		}
	}
	return func(node *corev1.Node) []int {
		shunned := 0
		for _, taint := range node.Spec.Taints {
			if !tolerates(pod, &taint) {
				shunned++
			}
		}
		return []int{shunned, -preference(node), onNode[node.Name], inZone[node.Labels[corev1.LabelTopologyZone]], c.load[node.Name]}
	}
}
