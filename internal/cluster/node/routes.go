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

// ruleFor chooses what runs in the place of a container.
func (t *Tenant) ruleFor(pod *corev1.Pod, container *corev1.Container) scenario.PodRule {
	if standsIn(pod) {
		return scenario.PodRule{Runtime: podrule.Stub}
	}
	var owners []string
	if t.rules.AsksForOwners() {
		t.mu.Lock()
		owners = t.mirror.ownerKinds(pod)
		t.mu.Unlock()
	}
	return t.rules.Choose(pod, container, owners)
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
func (t *Tenant) answers(pod *corev1.Pod, port corev1.ServicePort) bool {
	target, ok := endpoints.TargetPort(pod, port)
	if !ok {
		return false
	}
	if standsIn(pod) {
		return true
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if rule := t.ruleFor(pod, &container); servesAnyPort(rule) || slices.Contains(servedPorts(&container, rule), target) {
			return true
		}
	}
	return false
}

// routeService tells the fabric where a Service's addresses lead, as the mirror has it now.
func (t *Tenant) routeService(key objectName) error {
	t.routing.Lock()
	defer t.routing.Unlock()
	t.lock()
	service := t.mirror.services[key]
	var addresses []netip.Addr
	var selected []*corev1.Pod
	var endpointSlices []*discoveryv1.EndpointSlice
	if service != nil {
		clusterIP, _ := netip.ParseAddr(service.Spec.ClusterIP) // A headless Service has none.
		addresses = append(addresses, clusterIP)
		if p := t.published[key]; p != nil && p.balancer != nil {
			addresses = append(addresses, p.balancer.Address())
		}
		selected = endpoints.Selected(service, maps.Values(t.mirror.pods))
		endpointSlices = t.mirror.slicesOf(service, selected)
	}
	t.mu.Unlock()

	var frontends []network.Frontend
	for _, address := range slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !a.IsValid() }) {
		for _, port := range service.Spec.Ports {
			frontend := network.Frontend{Address: at(address, port.Port), Protocol: port.Protocol, Backends: endpoints.Destinations(port, endpointSlices)}
			if slices.ContainsFunc(selected, func(pod *corev1.Pod) bool { return t.answers(pod, port) }) {
				frontend.Route = t.serviceRoute(key, port.Port)
			}
			frontends = append(frontends, frontend)
		}
	}
	return t.tenancy.Fabric.Publish("service/"+t.localName(key), frontends)
}

// RouteServices returns once every Service leads where the API's present state says.
func (t *Tenant) RouteServices(ctx context.Context) error {
	err := t.catchUp(ctx)
	t.mu.Lock()
	keys := slices.Collect(maps.Keys(t.mirror.services))
	t.mu.Unlock()
	for _, key := range keys {
		err = errors.Join(err, t.routeService(key))
	}
	return err
}

// serviceRoute takes turns among the backends. It reads the mirror for each
// connection, so a Service is never behind what a scenario has seen of its pods.
func (t *Tenant) serviceRoute(key objectName, number int32) network.Route {
	var turn atomic.Uint64
	return func() (history.Party, netip.AddrPort, bool) {
		_ = t.catchUp(t.ctx) // Failing that, the mirror as it is will do.
		t.mu.Lock()
		defer t.mu.Unlock()
		service := t.mirror.services[key]
		if service == nil {
			return "", netip.AddrPort{}, false
		}
		for _, port := range service.Spec.Ports {
			if port.Port != number || port.Protocol != corev1.ProtocolTCP {
				continue
			}
			backends := endpoints.Backends(service, port, endpoints.Selected(service, maps.Values(t.mirror.pods)))
			if len(backends) == 0 {
				break
			}
			pod := backends[turn.Add(1)%uint64(len(backends))]
			if w := t.workers[nameOf(pod)]; w != nil {
				target, _ := endpoints.TargetPort(pod, port)
				return w.route(target)
			}
		}
		return "", netip.AddrPort{}, false
	}
}

// route says where a connection to one of the pod's ports goes. A port with no
// server gives an address that cannot be dialled, rather than a refusal, so that
// a partition silences a dead pod as it does a live one.
func (w *worker) route(port int32) (party history.Party, to netip.AddrPort, ok bool) {
	if pod := w.object.Load(); standsIn(pod) {
		return history.Party(pod.Annotations[StandInAnnotation]), w.tenant.redirects.target(w.key, port), true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.containers {
		if c.running == nil {
			continue
		}
		if c.running.stub == nil {
			to = at(w.private, port)
		} else if address, scripted := c.running.stub.Address(int(port)); scripted {
			return w.party, address, true
		}
	}
	return w.party, to, true
}

// reachedDirectly reports whether the pod's programs listen on its own address.
func (w *worker) reachedDirectly() bool {
	_, private := w.host.(network.PrivateHost)
	return private
}

// forwardPod listens on the pod's address for a container that is about to start.
// A process need not declare its ports, so those that Services lead to count too.
func (w *worker) forwardPod(container *corev1.Container, rule scenario.PodRule) {
	if rule.Runtime != podrule.Stub && w.reachedDirectly() {
		return
	}
	ports := servedPorts(container, rule)
	if servesAnyPort(rule) {
		for _, service := range w.tenant.servicesIn(w.key.Namespace) {
			for _, port := range service.Spec.Ports {
				if target, ok := endpoints.TargetPort(w.pod, port); ok && port.Protocol == corev1.ProtocolTCP && endpoints.Selects(service, w.pod) {
					ports = append(ports, target)
				}
			}
		}
	}
	w.forwardPorts(ports)
}

// forwardStandIn listens on the ports that a stand-in declares. A pod may become one while it runs.
func (w *worker) forwardStandIn() {
	if standsIn(w.pod) && !w.reachedDirectly() {
		for i := range w.pod.Spec.Containers {
			w.forwardPorts(declaredPorts(&w.pod.Spec.Containers[i]))
		}
	}
}

func (w *worker) forwardPorts(ports []int32) {
	for _, port := range ports {
		w.host.Forward(uint16(port), func() (history.Party, netip.AddrPort, bool) { return w.route(port) })
	}
}

func (t *Tenant) servicesIn(namespace string) []*corev1.Service {
	t.mu.Lock()
	defer t.mu.Unlock()
	var services []*corev1.Service
	for key, service := range t.mirror.services {
		if key.Namespace == namespace {
			services = append(services, service)
		}
	}
	return services
}
