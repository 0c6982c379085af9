package node

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
)

// A Service also leads to the endpoints that a controller or a scenario writes for it.

// slicesOf returns all of a Service's EndpointSlices, in a fixed order.
func (m *mirror) slicesOf(service *corev1.Service, selected []*corev1.Pod) []*discoveryv1.EndpointSlice {
	own := m.mirrored[nameOf(service)]
	if endpoints.Managed(service) {
		own = endpoints.Slices(service, selected, nil)
	}
	var others []*discoveryv1.EndpointSlice
	for _, slice := range m.slices {
		if slice.Namespace == service.Namespace && slice.Labels[discoveryv1.LabelServiceName] == service.Name {
			others = append(others, slice)
		}
	}
	slices.SortFunc(others, func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Concat(own, others)
}

// endpointsChanged needs mu.
func (t *Tenant) endpointsChanged(key objectName, change *history.Change) {
	var written corev1.Endpoints //nolint:staticcheck // the kind is deprecated, and operators still write it
	if change.Type == history.Deleted {
		delete(t.mirror.mirrored, key)
		t.unpublished(key, change)
	} else if err := change.Decode(&written); err != nil {
		t.fail(err)
	} else {
		t.mirror.mirrored[key] = endpoints.Mirror(written.Subsets)
	}
	t.reroute(key)
}

// sliceChanged needs mu.
func (t *Tenant) sliceChanged(key objectName, change *history.Change) {
	serviceOf := func(labels map[string]string) objectName {
		return objectName{Namespace: key.Namespace, Name: labels[discoveryv1.LabelServiceName]}
	}
	if change.Type == history.Deleted {
		t.unpublished(serviceOf(change.Labels), change)
	}
	if old, _ := store(t, t.mirror.slices, change); old != nil {
		t.reroute(serviceOf(old.Labels))
	}
	t.reroute(serviceOf(change.Labels))
}

// reroute needs mu.
func (t *Tenant) reroute(service objectName) {
	if t.zone = nil; t.mirror.services[service] != nil {
		t.services.add(service)
	}
}
