package endpoints

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Names maps host names to addresses, as the cluster's DNS and the search path of
// a pod in the namespace Home would.
type Names struct {
	Home      string
	Addresses map[string][]netip.Addr
}

// AddService adds the names of a Service and of the pods in its domain.
func (n Names) AddService(service *corev1.Service, selected []*corev1.Pod) {
	n.add(service.Name, service.Namespace, service.Spec.ClusterIP)
	for _, pod := range selected {
		if !ready(service, pod) {
			continue
		}
		if headless(service) {
			n.add(service.Name, service.Namespace, pod.Status.PodIP)
		}
		if host := hostname(service, pod); host != "" {
			n.add(host+"."+service.Name, service.Namespace, pod.Status.PodIP)
		}
	}
}

// AddPod adds the name that every pod has by its address.
func (n Names) AddPod(pod *corev1.Pod) {
	if addr, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		name := strings.ReplaceAll(pod.Status.PodIP, ".", "-") + "." + pod.Namespace + ".pod"
		n.Addresses[name] = []netip.Addr{addr}
		n.Addresses[name+".cluster.local"] = []netip.Addr{addr}
	}
}

func (n Names) add(name, namespace, address string) {
	addr, err := netip.ParseAddr(address)
	if err != nil {
		return
	}
	long := name + "." + namespace
	names := []string{long, long + ".svc", long + ".svc.cluster.local"}
	if namespace == n.Home {
		names = append(names, name)
	}
	for _, name := range names {
		n.Addresses[name] = append(n.Addresses[name], addr)
	}
}
