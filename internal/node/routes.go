package node

import (
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/node/endpoints"
	"github.com/seatrial/seatrial/internal/node/podrule"
	"github.com/seatrial/seatrial/internal/node/stub"
	"github.com/seatrial/seatrial/internal/scenario"
)

const mysqlPort = 3306

// forwarders are the listeners of one pod or Service. An address that could not
// be bound has a nil entry, so that it is tried and noted once.
type forwarders map[netip.AddrPort]io.Closer

// open does not fail the run if it cannot listen: Services on ports 80 and 443
// are everywhere, most runs never dial them, and only root may bind them.
func (f forwarders) open(t *Tenant, owner string, address netip.AddrPort, route network.Route) {
	if _, tried := f[address]; tried {
		return
	}
	forwarder, err := t.tenancy.Links.Forward(address, route)
	if err != nil {
		t.note("%s cannot be reached on port %d: %v", owner, address.Port(), err)
	}
	f[address] = forwarder
}

func (f forwarders) closeExcept(keep map[netip.AddrPort]bool) {
	for address, forwarder := range f {
		if keep[address] {
			continue
		}
		if forwarder != nil {
			forwarder.Close()
		}
		delete(f, address)
	}
}

func (f forwarders) close() { f.closeExcept(nil) }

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

// forwardService listens on each of a Service's ports, from when a pod that could
// answer is first selected until the port is gone.
func (t *Tenant) forwardService(p *publication, service *corev1.Service, selected []*corev1.Pod) {
	clusterIP, _ := netip.ParseAddr(service.Spec.ClusterIP) // A headless Service has none.
	current := map[netip.AddrPort]bool{}
	for _, host := range []netip.Addr{clusterIP, p.balancer} {
		for _, port := range service.Spec.Ports {
			if !host.IsValid() || port.Protocol != corev1.ProtocolTCP {
				continue
			}
			address := at(host, port.Port)
			current[address] = true
			if _, open := p.forwarders[address]; !open && slices.ContainsFunc(selected, func(pod *corev1.Pod) bool { return t.answers(pod, port) }) {
				p.forwarders.open(t, "service/"+service.Name, address, t.serviceRoute(nameOf(service), port.Port))
			}
		}
	}
	p.forwarders.closeExcept(current)
}

// serviceRoute takes turns among the backends. It reads the mirror for each
// connection, so a Service is never behind what a scenario has seen of its pods.
func (t *Tenant) serviceRoute(key objectName, number int32) network.Route {
	var turn atomic.Uint64
	return func() (string, netip.AddrPort, bool) {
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
func (w *worker) route(port int32) (party string, to netip.AddrPort, ok bool) {
	if pod := w.object.Load(); standsIn(pod) {
		return pod.Annotations[StandInAnnotation], standInTarget(pod, port), true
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

// forwardPod listens on the pod's address for a container that is about to start.
// A process need not declare its ports, so those that Services lead to count too.
func (w *worker) forwardPod(container *corev1.Container, rule scenario.PodRule) {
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
	if standsIn(w.pod) {
		for i := range w.pod.Spec.Containers {
			w.forwardPorts(declaredPorts(&w.pod.Spec.Containers[i]))
		}
	}
}

func (w *worker) forwardPorts(ports []int32) {
	for _, port := range ports {
		w.forwarders.open(w.tenant, w.party, at(w.address, port), func() (string, netip.AddrPort, bool) { return w.route(port) })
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
