package node

import (
	"maps"
	"net/netip"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

// nameServer knows the names of the run's Services and pods.
type nameServer struct {
	*runScope
	mirror *mirror
	// zone is nil whenever it has to be worked out again. The mirror's mu guards it.
	zone clusterdns.Zone
}

// invalidate needs the mirror's mu.
func (n *nameServer) invalidate() { n.zone = nil }

// currentZone is never behind what a client can have seen in the API.
func (n *nameServer) currentZone() clusterdns.Zone {
	_ = n.mirror.catchUp(n.ctx) // Failing that, the mirror as it is will do.
	n.mirror.mu.Lock()
	defer n.mirror.mu.Unlock()
	if n.zone == nil {
		n.zone = clusterdns.Zone{}
		for _, service := range n.mirror.services {
			n.zone.AddService(service, n.mirror.slicesOf(service, endpoints.Selected(service, maps.Values(n.mirror.pods))))
		}
		for _, pod := range n.mirror.pods {
			n.zone.AddPod(pod)
		}
	}
	return n.zone
}

// Hosts maps the names of the run's Services and pods to their addresses, for programs
// that have no cluster DNS. The channel is closed once that may have changed.
func (t *Tenant) Hosts() (map[string][]netip.Addr, <-chan struct{}) { return t.names.hosts() }

func (n *nameServer) hosts() (map[string][]netip.Addr, <-chan struct{}) {
	n.mirror.lock()
	defer n.mirror.mu.Unlock()
	names := endpoints.Names{Home: n.tenancy.Namespace, Addresses: map[string][]netip.Addr{}}
	for _, service := range n.mirror.services {
		names.AddService(service, endpoints.Selected(service, maps.Values(n.mirror.pods)))
	}
	for _, pod := range n.mirror.pods {
		names.AddPod(pod)
	}
	return names.Addresses, n.mirror.changed
}
