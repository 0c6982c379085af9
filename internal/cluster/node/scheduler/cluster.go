// Package scheduler chooses nodes for pods by kube-scheduler's rules. It does no I/O.
package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
)

// Cluster is a set of nodes and the pods on them. It is not safe for concurrent
// use, and never modifies the objects that it is given.
type Cluster struct {
	// DefaultRoom is what a node has of a resource that it does not report.
	DefaultRoom corev1.ResourceList
	// Weightless, if set, is true of pods that take no room and are never preempted.
	Weightless func(*corev1.Pod) bool

	// nodes is sorted by name, which makes every choice repeatable.
	nodes []*corev1.Node
	pods  map[types.UID]placement
	// aloof holds the pods whose anti-affinity may turn a newcomer away.
	aloof    map[types.UID]placement
	load     map[string]int
	siblings map[family]int
	// taken is by node, and priorities counts the pods that have each.
	taken      map[string]demand
	priorities map[int32]int
}

type placement struct {
	pod    *corev1.Pod
	node   string
	demand demand
}

// family is the pods of one controller on one node.
type family struct {
	owner types.UID
	node  string
}

// NewCluster returns a cluster with no nodes.
func NewCluster() *Cluster {
	return &Cluster{
		pods:       map[types.UID]placement{},
		aloof:      map[types.UID]placement{},
		load:       map[string]int{},
		siblings:   map[family]int{},
		taken:      map[string]demand{},
		priorities: map[int32]int{},
	}
}

func (c *Cluster) search(name string) (int, bool) {
	return slices.BinarySearchFunc(c.nodes, name, func(n *corev1.Node, name string) int { return cmp.Compare(n.Name, name) })
}

// Node returns the node of that name, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	if i, found := c.search(name); found {
		return c.nodes[i]
	}
	return nil
}

// SetNode adds or replaces a node.
func (c *Cluster) SetNode(node *corev1.Node) {
	if i, found := c.search(node.Name); found {
		c.nodes[i] = node
	} else {
		c.nodes = slices.Insert(c.nodes, i, node)
	}
}

// RemoveNode takes a node away.
func (c *Cluster) RemoveNode(name string) {
	if i, found := c.search(name); found {
		c.nodes = slices.Delete(c.nodes, i, i+1)
	}
}

// Place records that a pod is on a node, in place of what was known of it.
func (c *Cluster) Place(pod *corev1.Pod, node string) {
	c.Remove(pod.UID)
	p := placement{pod, node, c.demandOf(pod)}
	c.pods[pod.UID] = p
	if len(requiredAntiAffinity(pod)) > 0 {
		c.aloof[pod.UID] = p
	}
	c.count(p, 1)
}

// Remove forgets a pod.
func (c *Cluster) Remove(pod types.UID) {
	if p, ok := c.pods[pod]; ok {
		delete(c.pods, pod)
		delete(c.aloof, pod)
		c.count(p, -1)
	}
}

func (c *Cluster) count(p placement, by int) {
	c.load[p.node] += by
	c.take(p.node, p.demand, by)
	priority := corehelpers.PodPriority(p.pod)
	if c.priorities[priority] += by; c.priorities[priority] == 0 {
		delete(c.priorities, priority)
	}
	if owner := metav1.GetControllerOfNoCopy(p.pod); owner != nil {
		key := family{owner.UID, p.node}
		if c.siblings[key] += by; c.siblings[key] == 0 {
			delete(c.siblings, key)
		}
	}
}

// domain gives the value of a topology label on a node.
func (c *Cluster) domain(node, key string) (string, bool) {
	n := c.Node(node)
	if n == nil {
		return "", false
	}
	value, ok := n.Labels[key]
	return value, ok
}
