package endpoints

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// Destinations returns where new connections to a Service's port go, as kube-proxy has
// it: to the ready endpoints, or failing those to the ones that still serve as they terminate.
func Destinations(port corev1.ServicePort, all []*discoveryv1.EndpointSlice) []netip.AddrPort {
	var first, fallback []netip.AddrPort
	for _, slice := range all {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			return ptr.Deref(p.Name, "") == port.Name && ptr.Deref(p.Protocol, corev1.ProtocolTCP) == port.Protocol && p.Port != nil
		})
		if i < 0 {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if len(endpoint.Addresses) == 0 {
				continue
			}
			address, _ := netip.ParseAddr(endpoint.Addresses[0])
			switch to, state := netip.AddrPortFrom(address, uint16(*slice.Ports[i].Port)), endpoint.Conditions; {
			case !address.Is4():
			case ptr.Deref(state.Ready, true):
				first = append(first, to)
			case ptr.Deref(state.Serving, false):
				fallback = append(fallback, to)
			}
		}
	}
	if len(first) == 0 {
		first = fallback
	}
	slices.SortFunc(first, netip.AddrPort.Compare)
	return slices.Compact(first)
}

// Mirror gives the ready addresses of Endpoints that someone else has written as EndpointSlices.
//
//nolint:staticcheck // the kind is deprecated, and operators still write it
func Mirror(subsets []corev1.EndpointSubset) (mirrored []*discoveryv1.EndpointSlice) {
	for _, subset := range subsets {
		slice := &discoveryv1.EndpointSlice{}
		for _, port := range subset.Ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol})
		}
		for _, address := range subset.Addresses {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{address.IP}, Hostname: unlessEmpty(address.Hostname)})
		}
		mirrored = append(mirrored, slice)
	}
	return mirrored
}
