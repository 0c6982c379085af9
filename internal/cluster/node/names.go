package node

import (
	"maps"
	"net/netip"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

// currentZone is never behind what a client can have seen in the API.
func (t *Tenant) currentZone() clusterdns.Zone {
	_ = t.catchUp(t.ctx) // Failing that, the mirror as it is will do.
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.zone == nil {
		t.zone = clusterdns.Zone{}
		for _, service := range t.mirror.services {
			t.zone.AddService(service, t.mirror.slicesOf(service, endpoints.Selected(service, maps.Values(t.mirror.pods))))
		}
		for _, pod := range t.mirror.pods {
			t.zone.AddPod(pod)
		}
	}
	return t.zone
}

// Hosts maps the names of the run's Services and pods to their addresses, for programs
// that have no cluster DNS. The channel is closed once that may have changed.
func (t *Tenant) Hosts() (map[string][]netip.Addr, <-chan struct{}) {
	t.lock()
	defer t.mu.Unlock()
	names := endpoints.Names{Home: t.tenancy.Namespace, Addresses: map[string][]netip.Addr{}}
	for _, service := range t.mirror.services {
		names.AddService(service, endpoints.Selected(service, maps.Values(t.mirror.pods)))
	}
	for _, pod := range t.mirror.pods {
		names.AddPod(pod)
	}
	return names.Addresses, t.changed
}
