package node

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/stub"
	"github.com/seatrial/seatrial/internal/scenario"
)

const mysqlPort = 3306

func at(address netip.Addr, port int32) netip.AddrPort {
	return netip.AddrPortFrom(address, uint16(port))
}

// servesAnyPort reports whether a container may answer on a port that nothing declares.
func servesAnyPort(rule scenario.PodRule) bool {
	return rule.Runtime == podrule.Process || slices.ContainsFunc(rule.HTTP, func(a scenario.StubHTTP) bool { return a.Port == stub.AnyPort })
}

// servedPorts lists the ports on which a container is known to answer.
func servedPorts(container *corev1.Container, rule scenario.PodRule) []int32 {
	var ports []int32
	for _, answer := range rule.HTTP {
		if answer.Port != stub.AnyPort {
			ports = append(ports, int32(answer.Port))
		}
	}
	if rule.Runtime == podrule.MySQL {
		ports = append(ports, mysqlPort)
	} else if !servesAnyPort(rule) {
		return ports
	}
	return append(ports, declaredPorts(container)...)
}

func declaredPorts(container *corev1.Container) []int32 {
	var ports []int32
	for _, port := range container.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, port.ContainerPort)
		}
	}
	return ports
}

// answers reports whether a Service's port needs a listener for a pod's sake.
// Listening where nothing could answer would only keep the controllers under
// test from binding that port on every address, as they do for metrics.
func (pub *publisher) answers(pod *corev1.Pod, port corev1.ServicePort) bool {
	target, ok := endpoints.TargetPort(pod, port)
	if !ok {
		return false
	}
	if standsIn(pod) {
		return true
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if rule := pub.mirror.ruleFor(pod, &container); servesAnyPort(rule) || slices.Contains(servedPorts(&container, rule), target) {
			return true
		}
	}
	return false
}

// routeService tells the fabric where a Service's addresses lead, as the mirror has it now.
func (pub *publisher) routeService(key objectName) error {
	pub.routing.Lock()
	defer pub.routing.Unlock()
	pub.mirror.lock()
	service := pub.mirror.services[key]
	var addresses []netip.Addr
	var selected []*corev1.Pod
	var endpointSlices []*discoveryv1.EndpointSlice
	if service != nil {
		clusterIP, _ := netip.ParseAddr(service.Spec.ClusterIP) // A headless Service has none.
		addresses = append(addresses, clusterIP)
		if p := pub.published[key]; p != nil && p.balancer != nil {
			addresses = append(addresses, p.balancer.Address())
		}
		selected = endpoints.Selected(service, maps.Values(pub.mirror.pods))
		endpointSlices = pub.mirror.slicesOf(service, selected)
	}
	pub.mirror.mu.Unlock()

	var frontends []network.Frontend
	for _, address := range slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !a.IsValid() }) {
		for _, port := range service.Spec.Ports {
			frontend := network.Frontend{Address: at(address, port.Port), Protocol: port.Protocol, Backends: endpoints.Destinations(port, endpointSlices)}
			if slices.ContainsFunc(selected, func(pod *corev1.Pod) bool { return pub.answers(pod, port) }) {
				frontend.Route = pub.serviceRoute(key, port.Port)
			}
			frontends = append(frontends, frontend)
		}
	}
	return pub.tenancy.Fabric.Publish("service/"+pub.localName(key), frontends)
}

// RouteServices returns once every Service leads where the API's present state says.
func (t *Tenant) RouteServices(ctx context.Context) error { return t.publisher.routeAll(ctx) }

func (pub *publisher) routeAll(ctx context.Context) error {
	err := pub.mirror.catchUp(ctx)
	pub.mirror.mu.Lock()
	keys := slices.Collect(maps.Keys(pub.mirror.services))
	pub.mirror.mu.Unlock()
	for _, key := range keys {
		err = errors.Join(err, pub.routeService(key))
	}
	return err
}

// serviceRoute takes turns among the backends. It reads the mirror for each
// connection, so a Service is never behind what a scenario has seen of its pods.
func (pub *publisher) serviceRoute(key objectName, number int32) network.Route {
	var turn atomic.Uint64
	return func() (history.Party, netip.AddrPort, bool) {
		_ = pub.mirror.catchUp(pub.ctx) // Failing that, the mirror as it is will do.
		pub.mirror.mu.Lock()
		defer pub.mirror.mu.Unlock()
		service := pub.mirror.services[key]
		if service == nil {
			return "", netip.AddrPort{}, false
		}
		for _, port := range service.Spec.Ports {
			if port.Port != number || port.Protocol != corev1.ProtocolTCP {
				continue
			}
			backends := endpoints.Backends(service, port, endpoints.Selected(service, maps.Values(pub.mirror.pods)))
			if len(backends) == 0 {
				break
			}
			pod := backends[turn.Add(1)%uint64(len(backends))]
			if sandbox := pub.sandboxOf(nameOf(pod)); sandbox != nil {
				target, _ := endpoints.TargetPort(pod, port)
				return sandbox.route(target)
			}
		}
		return "", netip.AddrPort{}, false
	}
}
