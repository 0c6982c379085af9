// Package clusterdns answers for the names of Services and pods, as the Kubernetes
// DNS specification has them, and writes the files that lead a pod to those answers.
package clusterdns

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// Domain is the cluster's.
const Domain = "cluster.local"

// ttl keeps a client that caches from being long behind a run, which takes seconds.
const ttl = 1

// Zone holds records by their lower-case names, which end in a dot.
type Zone map[string][]dns.RR

func header(name string, kind uint16) dns.RR_Header {
	return dns.RR_Header{Name: dns.CanonicalName(name), Rrtype: kind, Class: dns.ClassINET, Ttl: ttl}
}

func (z Zone) add(record dns.RR) {
	name := record.Header().Name
	for _, known := range z[name] {
		if dns.IsDuplicate(known, record) {
			return
		}
	}
	z[name] = append(z[name], record)
}

// AddAddress gives a name an address, unless that is no IPv4 one.
func (z Zone) AddAddress(name, address string) {
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Is4() {
		z.add(&dns.A{Hdr: header(name, dns.TypeA), A: parsed.AsSlice()})
	}
}

// addHost is AddAddress, with the way back.
func (z Zone) addHost(name, address string) {
	z.AddAddress(name, address)
	if reverse, err := dns.ReverseAddr(address); err == nil {
		z.add(&dns.PTR{Hdr: header(reverse, dns.TypePTR), Ptr: dns.Fqdn(name)})
	}
}

func (z Zone) addPort(service, name string, protocol corev1.Protocol, port int32, target string) {
	owners := []string{service}
	if name != "" {
		owners = append(owners, "_"+name+"._"+string(protocol)+"."+service)
	}
	for _, owner := range owners {
		z.add(&dns.SRV{Hdr: header(owner, dns.TypeSRV), Weight: 100, Port: uint16(port), Target: dns.Fqdn(target)})
	}
}

// AddService adds the names of a Service and of its ready endpoints.
func (z Zone) AddService(service *corev1.Service, slices []*discoveryv1.EndpointSlice) {
	name := service.Name + "." + service.Namespace + ".svc." + Domain
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		z.add(&dns.CNAME{Hdr: header(name, dns.TypeCNAME), Target: dns.CanonicalName(service.Spec.ExternalName)})
		return
	}
	headless := service.Spec.ClusterIP == corev1.ClusterIPNone
	if !headless {
		z.addHost(name, service.Spec.ClusterIP)
		for _, port := range service.Spec.Ports {
			z.addPort(name, port.Name, port.Protocol, port.Port, name)
		}
	}
	for _, slice := range slices {
		for _, endpoint := range slice.Endpoints {
			if len(endpoint.Addresses) == 0 || !ptr.Deref(endpoint.Conditions.Ready, true) {
				continue
			}
			address := endpoint.Addresses[0]
			own := cmp.Or(ptr.Deref(endpoint.Hostname, ""), dashed(address)) + "." + name
			if !headless {
				z.AddAddress(own, address)
				continue
			}
			z.AddAddress(name, address)
			z.addHost(own, address)
			for _, port := range slice.Ports {
				z.addPort(name, ptr.Deref(port.Name, ""), ptr.Deref(port.Protocol, corev1.ProtocolTCP), ptr.Deref(port.Port, 0), own)
			}
		}
	}
}

// AddPod adds the name that every pod has by its address.
func (z Zone) AddPod(pod *corev1.Pod) {
	z.AddAddress(dashed(pod.Status.PodIP)+"."+pod.Namespace+".pod."+Domain, pod.Status.PodIP)
}

func dashed(address string) string { return strings.ReplaceAll(address, ".", "-") }
