// Package endpoints works out which pods stand behind a Service, and says so as
// the Endpoints and EndpointSlice controllers and the cluster's DNS would. It does no I/O.
package endpoints

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Selects reports whether a Service's selector chooses a pod.
func Selects(service *corev1.Service, pod *corev1.Pod) bool {
	if !Managed(service) || pod.Namespace != service.Namespace {
		return false
	}
	for key, want := range service.Spec.Selector {
		if got, ok := pod.Labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// Managed reports whether a Service's endpoints follow from its selector.
func Managed(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

// Selected returns the pods that a Service chooses and that have not finished, by name.
func Selected(service *corev1.Service, pods iter.Seq[*corev1.Pod]) []*corev1.Pod {
	var chosen []*corev1.Pod
	for pod := range pods {
		if Selects(service, pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			chosen = append(chosen, pod)
		}
	}
	slices.SortFunc(chosen, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return chosen
}

// TargetPort gives the port of a pod that a Service's port leads to.
func TargetPort(pod *corev1.Pod, port corev1.ServicePort) (int32, bool) {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal, true
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			for _, p := range containers[i].Ports {
				if p.Name == port.TargetPort.StrVal && p.Protocol == port.Protocol {
					return p.ContainerPort, true
				}
			}
		}
	}
	return 0, false
}

// Backends returns those of the selected pods that new connections to a port go
// to: the ready ones, or failing that those that still serve as they terminate.
func Backends(service *corev1.Service, port corev1.ServicePort, selected []*corev1.Pod) []*corev1.Pod {
	var first, fallback []*corev1.Pod
	for _, pod := range selected {
		switch _, ok := TargetPort(pod, port); {
		case !ok || pod.Status.PodIP == "":
		case ready(service, pod):
			first = append(first, pod)
		case serving(pod):
			fallback = append(fallback, pod)
		}
	}
	if len(first) == 0 {
		return fallback
	}
	return first
}

func serving(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func ready(service *corev1.Service, pod *corev1.Pod) bool {
	return service.Spec.PublishNotReadyAddresses || serving(pod) && pod.DeletionTimestamp == nil
}

func headless(service *corev1.Service) bool {
	return service.Spec.ClusterIP == corev1.ClusterIPNone
}

// hostname is the pod's name within the Service's domain, if it has one.
func hostname(service *corev1.Service, pod *corev1.Pod) string {
	if pod.Spec.Subdomain == service.Name {
		return pod.Spec.Hostname
	}
	return ""
}
