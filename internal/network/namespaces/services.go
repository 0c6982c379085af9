//go:build linux

package namespaces

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

var protocols = map[corev1.Protocol]uint8{corev1.ProtocolTCP: unix.IPPROTO_TCP, corev1.ProtocolUDP: unix.IPPROTO_UDP}

// Publish leaves out a port with no backend, which the router then refuses.
func (f *fabric) Publish(service string, frontends []network.Frontend) error {
	var ports []holder.Service
	for _, frontend := range frontends {
		// The network has no IPv6, though an EndpointSlice may.
		backends := slices.DeleteFunc(slices.Clone(frontend.Backends), func(b netip.AddrPort) bool { return !b.Addr().Is4() })
		if protocol, known := protocols[frontend.Protocol]; known && frontend.Address.Addr().Is4() && len(backends) > 0 {
			ports = append(ports, holder.Service{Address: frontend.Address, Protocol: protocol, Backends: backends})
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.services[service]
	if reflect.DeepEqual(before, ports) {
		return nil
	}
	f.setService(service, ports)
	err := f.sendServices()
	if err != nil {
		// Else the same call again would seem to have nothing to do.
		f.setService(service, before)
	}
	return err
}

// setService needs mu.
func (f *fabric) setService(service string, ports []holder.Service) {
	if f.services[service] = ports; len(ports) == 0 {
		delete(f.services, service)
	}
}

// sendServices needs mu.
func (f *fabric) sendServices() error {
	if !f.routed {
		return nil
	}
	return f.do(holder.SetServices{Router: f.id, Services: slices.Concat(slices.Collect(maps.Values(f.services))...)})
}

func (f *fabric) ServeNames(zone func() clusterdns.Zone) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.zone = zone
}

// zones are the fabric's own names, which are filled in before the DNS starts, and the cluster's as they are now.
func (f *fabric) zones() []clusterdns.Zone {
	f.mu.Lock()
	zone := f.zone
	f.mu.Unlock()
	if zone == nil {
		return []clusterdns.Zone{f.ownZone}
	}
	return []clusterdns.Zone{f.ownZone, zone()}
}

// serveNames starts the cluster's DNS. It needs mu.
func (f *fabric) serveNames() error {
	address := netip.AddrPortFrom(gateway, 53)
	packets, err := f.router().listenUDP(address)
	if err != nil {
		return err
	}
	streams, err := f.router().listen(address)
	if err != nil {
		packets.Close()
		return err
	}
	var noted sync.Map
	f.undos = append(f.undos, clusterdns.Server{
		Zones: f.zones, Faults: f.dnsFaultsOf,
		Outside: func(name string) {
			// A name without a dot, or that ends in .svc, is a Service's that the search path has failed to complete.
			if _, told := noted.LoadOrStore(name, true); !told && strings.Contains(name, ".") && !strings.HasSuffix(name, ".svc") {
				f.options.Note("the name %s was asked for, and the run's network does not have it; `egress` lets a run out", name)
				if f.options.Unresolved != nil {
					f.options.Unresolved(name)
				}
			}
		},
	}.Serve(packets, streams))
	return nil
}
