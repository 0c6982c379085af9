package launcher

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
)

const clusterDomain = "cluster.local"

// record is one answer of a cluster's DNS: name.NAMESPACE.zone is at address.
type record struct{ address, name, namespace, zone string }

// directory holds the records that each object gives rise to.
type directory struct{ records map[history.Key][]record }

func newDirectory() *directory { return &directory{records: map[history.Key][]record{}} }

// apply reports whether a change has altered any record.
func (d *directory) apply(change *history.Change) bool {
	var records []record
	if change.Type != history.Deleted {
		records = recordsOf(change)
	}
	if slices.Equal(records, d.records[change.Key]) {
		return false
	}
	d.records[change.Key] = records
	if records == nil {
		delete(d.records, change.Key)
	}
	return true
}

func recordsOf(change *history.Change) (records []record) {
	add := func(address, name, zone string) {
		if address != "" && address != corev1.ClusterIPNone {
			records = append(records, record{address, name, change.Namespace, zone})
		}
	}
	switch change.GroupKind().String() {
	case "Service":
		var service corev1.Service
		if change.Decode(&service) == nil {
			add(service.Spec.ClusterIP, service.Name, "svc")
		}
	case "Pod":
		var pod corev1.Pod
		if change.Decode(&pod) == nil {
			add(pod.Status.PodIP, strings.ReplaceAll(pod.Status.PodIP, ".", "-"), "pod")
		}
	case "EndpointSlice.discovery.k8s.io":
		var slice discoveryv1.EndpointSlice
		if change.Decode(&slice) != nil {
			return nil
		}
		service := slice.Labels[discoveryv1.LabelServiceName]
		_, headless := slice.Labels[corev1.IsHeadlessService]
		for _, endpoint := range slice.Endpoints {
			if len(endpoint.Addresses) == 0 || !ptr.Deref(endpoint.Conditions.Ready, true) {
				continue
			}
			address := endpoint.Addresses[0]
			add(address, ptr.Deref(endpoint.Hostname, strings.ReplaceAll(address, ".", "-"))+"."+service, "svc")
			if headless {
				add(address, service, "svc")
			}
		}
	}
	return records
}

// hosts gives a pod's /etc/hosts: every name that its search path would let it use.
func (d *directory) hosts(pod *corev1.Pod, aliases []corev1.HostAlias) []byte {
	text := fmt.Appendf(nil, "127.0.0.1 localhost\n::1 ip6-localhost\n%s %s\n", pod.Status.PodIP, pod.Name)
	for _, alias := range aliases {
		text = fmt.Appendf(text, "%s %s\n", alias.IP, strings.Join(alias.Hostnames, " "))
	}
	var lines []string
	for _, r := range slices.Concat(slices.Collect(maps.Values(d.records))...) {
		short := r.name + "." + r.namespace
		names := []string{short + "." + r.zone + "." + clusterDomain, short + "." + r.zone}
		if r.zone == "svc" {
			if names = append(names, short); r.namespace == pod.Namespace {
				names = append(names, r.name)
			}
		}
		lines = append(lines, r.address+" "+strings.Join(names, " ")+"\n")
	}
	slices.Sort(lines)
	return append(text, strings.Join(lines, "")...)
}
