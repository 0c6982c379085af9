package endpoints

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// perSlice is the EndpointSlice controller's default limit.
const perSlice = 100

// The label of the Endpoints, and the value of the EndpointSlices', that the built-in controllers write.
const (
	legacyManagerLabel = "endpoints.kubernetes.io/managed-by"
	sliceManager       = "endpointslice-controller.k8s.io"
)

// AreOurs tells, by their labels, the Endpoints and EndpointSlices that this package builds.
func AreOurs(labels map[string]string) bool {
	return labels[legacyManagerLabel] != "" || labels[discoveryv1.LabelManagedBy] == sliceManager
}

// group is the pods that resolve a Service's ports to the same numbers.
type group struct {
	ports []corev1.EndpointPort
	pods  []*corev1.Pod
}

// groups are keyed by a description of their ports.
func groups(service *corev1.Service, selected []*corev1.Pod) map[string]*group {
	all := map[string]*group{}
	for _, pod := range selected {
		if pod.Status.PodIP == "" {
			continue
		}
		var key []byte
		var ports []corev1.EndpointPort
		for _, port := range service.Spec.Ports {
			if number, ok := TargetPort(pod, port); ok {
				key = fmt.Appendf(key, "%s:%d,", port.Name, number)
				ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.AppProtocol})
			}
		}
		g := all[string(key)]
		if g == nil {
			g = &group{ports: ports}
			all[string(key)] = g
		}
		g.pods = append(g.pods, pod)
	}
	return all
}

func metadata(service *corev1.Service, name string, own map[string]string) metav1.ObjectMeta {
	labels := map[string]string{}
	maps.Copy(labels, service.Labels)
	maps.Copy(labels, own)
	if headless(service) {
		labels[corev1.IsHeadlessService] = ""
	}
	return metav1.ObjectMeta{Namespace: service.Namespace, Name: name, Labels: labels}
}

func reference(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// Legacy builds a Service's Endpoints from the pods that it selects.
//
//nolint:staticcheck // the kind is deprecated, and operators still read it
func Legacy(service *corev1.Service, selected []*corev1.Pod) *corev1.Endpoints {
	object := &corev1.Endpoints{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Endpoints"},
		ObjectMeta: metadata(service, service.Name, map[string]string{legacyManagerLabel: "endpoint-controller"}),
	}
	all := groups(service, selected)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		subset := corev1.EndpointSubset{Ports: all[key].ports}
		if len(subset.Ports) == 0 && len(service.Spec.Ports) > 0 {
			continue
		}
		for _, pod := range all[key].pods {
			address := corev1.EndpointAddress{
				IP: pod.Status.PodIP, Hostname: hostname(service, pod), NodeName: ptr.To(pod.Spec.NodeName), TargetRef: reference(pod),
			}
			if ready(service, pod) {
				subset.Addresses = append(subset.Addresses, address)
			} else if pod.DeletionTimestamp == nil {
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 {
			object.Subsets = append(object.Subsets, subset)
		}
	}
	return object
}

// Slices builds a Service's EndpointSlices, of which there is always at least
// one, from the pods that it selects. zones gives each node's zone.
func Slices(service *corev1.Service, selected []*corev1.Pod, zones map[string]string) []*discoveryv1.EndpointSlice {
	var built []*discoveryv1.EndpointSlice
	begin := func() *discoveryv1.EndpointSlice {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", service.UID, len(built)))
		slice := &discoveryv1.EndpointSlice{
			TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"},
			ObjectMeta: metadata(service, fmt.Sprintf("%s-%.3x", service.Name, sum), map[string]string{
				discoveryv1.LabelServiceName: service.Name,
				discoveryv1.LabelManagedBy:   sliceManager,
			}),
			AddressType: discoveryv1.AddressTypeIPv4,
		}
		slice.GenerateName = service.Name + "-"
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))}
		built = append(built, slice)
		return slice
	}
	all := groups(service, selected)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		for pods := range slices.Chunk(all[key].pods, perSlice) {
			slice := begin()
			for _, p := range all[key].ports {
				slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &p.Name, Port: &p.Port, Protocol: &p.Protocol, AppProtocol: p.AppProtocol})
			}
			for _, pod := range pods {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
					Addresses: []string{pod.Status.PodIP},
					Conditions: discoveryv1.EndpointConditions{
						Ready: ptr.To(ready(service, pod)), Serving: ptr.To(serving(pod)), Terminating: ptr.To(pod.DeletionTimestamp != nil),
					},
					Hostname:  unlessEmpty(hostname(service, pod)),
					NodeName:  ptr.To(pod.Spec.NodeName),
					Zone:      unlessEmpty(zones[pod.Spec.NodeName]),
					TargetRef: reference(pod),
				})
			}
		}
	}
	if len(built) == 0 {
		begin()
	}
	return built
}

func unlessEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
