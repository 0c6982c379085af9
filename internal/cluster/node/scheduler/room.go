package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
)

const anyAddress = "0.0.0.0"

// demand is what a pod takes of its node.
type demand struct {
	requests corev1.ResourceList
	ports    []corev1.ContainerPort
}

func (c *Cluster) demandOf(pod *corev1.Pod) demand {
	if c.isWeightless(pod) {
		return demand{}
	}
	d := demand{requests: resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})}
	d.requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	add := func(container *corev1.Container) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				port.HostIP, port.Protocol = cmp.Or(port.HostIP, anyAddress), cmp.Or(port.Protocol, corev1.ProtocolTCP)
				d.ports = append(d.ports, port)
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if policy := pod.Spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			add(&pod.Spec.InitContainers[i])
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return d
}

func (c *Cluster) isWeightless(pod *corev1.Pod) bool { return c.Weightless != nil && c.Weightless(pod) }

// take adds a demand to what is taken of a node, or with a negative sign gives it back.
// Quantities do not overflow, as a sum of integers would.
func (c *Cluster) take(node string, d demand, sign int) {
	taken := c.taken[node]
	if taken.requests == nil {
		taken.requests = corev1.ResourceList{}
	}
	for name, request := range d.requests {
		sum := taken.requests[name].DeepCopy()
		if sign > 0 {
			sum.Add(request)
		} else {
			sum.Sub(request)
		}
		taken.requests[name] = sum
	}
	for _, port := range d.ports {
		if sign > 0 {
			taken.ports = append(taken.ports, port)
		} else if i := slices.Index(taken.ports, port); i >= 0 {
			taken.ports = slices.Delete(taken.ports, i, i+1)
		}
	}
	c.taken[node] = taken
}

func (c *Cluster) allocatable(node *corev1.Node, name corev1.ResourceName) resource.Quantity {
	if reported, ok := node.Status.Allocatable[name]; ok {
		return reported
	}
	return c.DefaultRoom[name]
}

// lacking returns the resources of which a node has too little left, in order.
func (c *Cluster) lacking(node *corev1.Node, d demand) (names []corev1.ResourceName) {
	for name, request := range d.requests {
		sum := c.taken[node.Name].requests[name].DeepCopy()
		if sum.Add(request); !request.IsZero() && sum.Cmp(c.allocatable(node, name)) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *Cluster) portsClash(node *corev1.Node, d demand) bool {
	return slices.ContainsFunc(d.ports, func(wanted corev1.ContainerPort) bool {
		return slices.ContainsFunc(c.taken[node.Name].ports, func(held corev1.ContainerPort) bool {
			return held.HostPort == wanted.HostPort && held.Protocol == wanted.Protocol &&
				(held.HostIP == wanted.HostIP || held.HostIP == anyAddress || wanted.HostIP == anyAddress)
		})
	})
}

const portsTaken = "node(s) didn't have free ports for the requested pod ports"

// shortages says why a node has no room, in kube-scheduler's words.
func (c *Cluster) shortages(node *corev1.Node, d demand) (reasons []string) {
	if c.portsClash(node, d) {
		return []string{portsTaken}
	}
	for _, name := range c.lacking(node, d) {
		if name == corev1.ResourcePods {
			reasons = append(reasons, "Too many pods")
		} else {
			reasons = append(reasons, "Insufficient "+string(name))
		}
	}
	return reasons
}

// Rejection is a kubelet's, of a pod that was put on its node past the scheduler.
type Rejection struct{ Reason, Message string }

// Admit returns nil unless the node that a pod names has no room for it. The pod must not have been placed.
func (c *Cluster) Admit(pod *corev1.Pod) *Rejection {
	node, d := c.Node(pod.Spec.NodeName), c.demandOf(pod)
	if node == nil {
		return nil
	}
	if lacking := c.lacking(node, d); len(lacking) > 0 {
		name := lacking[0]
		number := func(q resource.Quantity) int64 {
			if name == corev1.ResourceCPU {
				return q.MilliValue()
			}
			return q.Value()
		}
		return &Rejection{"OutOf" + string(name), fmt.Sprintf("Pod was rejected: Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
			name, number(d.requests[name]), number(c.taken[node.Name].requests[name]), number(c.allocatable(node, name)))}
	}
	if c.portsClash(node, d) {
		return &Rejection{"NodePorts", "Pod was rejected: Predicate NodePorts failed: " + portsTaken}
	}
	return nil
}
