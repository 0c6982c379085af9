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

// endpointsChanged needs the mirror's mu.
func (pub *publisher) endpointsChanged(key objectName, change *history.Change) {
	var written corev1.Endpoints //nolint:staticcheck // the kind is deprecated, and operators still write it
	if change.Type == history.Deleted {
		delete(pub.mirror.mirrored, key)
		pub.unpublished(key, change)
	} else if err := change.Decode(&written); err != nil {
		pub.fail(err)
	} else {
		pub.mirror.mirrored[key] = endpoints.Mirror(written.Subsets)
	}
	pub.reroute(key)
}

// sliceChanged needs the mirror's mu.
func (pub *publisher) sliceChanged(key objectName, change *history.Change) {
	serviceOf := func(labels map[string]string) objectName {
		return objectName{Namespace: key.Namespace, Name: labels[discoveryv1.LabelServiceName]}
	}
	if change.Type == history.Deleted {
		pub.unpublished(serviceOf(change.Labels), change)
	}
	if old, _ := store(pub.fail, pub.mirror.slices, change); old != nil {
		pub.reroute(serviceOf(old.Labels))
	}
	pub.reroute(serviceOf(change.Labels))
}

// reroute needs the mirror's mu.
func (pub *publisher) reroute(service objectName) {
	if pub.mirror.services[service] != nil {
		pub.queue.add(service)
	}
}
