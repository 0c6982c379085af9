package node

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// podSandbox is a pod's place in the network, and its way to the API.
type podSandbox struct {
	*boundPod
	containers []*container
	redirects  *redirects

	// host is nil until attach, and address is the host's.
	host    network.Host
	address netip.Addr
	// private is where the pod's processes listen, if it has any.
	private netip.Addr
	api     *API
	// releases undo, in reverse, what has been taken for the pod.
	releases []func()
}

// attach gives the pod its address, or fails the run.
func (s *podSandbox) attach() (attached bool) {
	host, err := s.scope.tenancy.Fabric.Attach(s.party, s.pod)
	if err != nil {
		s.scope.fail(fmt.Errorf("give %s an address: %w", s.party, err))
		return false
	}
	s.mu.Lock()
	s.host = host
	s.mu.Unlock()
	s.address, s.releases = host.Address(), append(s.releases, host.Close)
	return true
}

// bindAddress gives the address on which the pod's processes are to listen, and routes to it from then on.
func (s *podSandbox) bindAddress() (netip.Addr, error) {
	private, err := s.host.BindAddress()
	if err != nil {
		return netip.Addr{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.private = private
	return private, nil
}

func (s *podSandbox) close() {
	for _, release := range slices.Backward(s.releases) {
		release()
	}
}

// connectToAPI gives a pod that runs a program of its own its way to the API. That
// comes before any container starts, as all of them share the token.
func (s *podSandbox) connectToAPI() (err error) {
	connect := s.scope.tenancy.API
	if s.api != nil || connect == nil || !s.runs(podrule.Process) && !s.runs(podrule.Container) {
		return nil
	}
	if s.api, err = connect(s.pod.DeepCopy(), s.host); err == nil {
		s.releases = append(s.releases, s.api.Release)
	}
	return err
}

// route says where a connection to one of the pod's ports goes. A port with no
// server gives an address that cannot be dialled, rather than a refusal, so that
// a partition silences a dead pod as it does a live one.
func (s *podSandbox) route(port int32) (party history.Party, to netip.AddrPort, ok bool) {
	if pod := s.object.Load(); standsIn(pod) {
		return history.Party(pod.Annotations[StandInAnnotation]), s.redirects.target(s.key, port), true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.containers {
		if c.running == nil {
			continue
		}
		if c.running.stub == nil {
			to = at(s.private, port)
		} else if address, scripted := c.running.stub.Address(int(port)); scripted {
			return s.party, address, true
		}
	}
	return s.party, to, true
}

// reachedDirectly reports whether the pod's programs listen on its own address.
func (s *podSandbox) reachedDirectly() bool {
	_, private := s.host.(network.PrivateHost)
	return private
}

// forward listens on the pod's address for a container that is about to start.
// A process need not declare its ports, so those that Services lead to count too.
func (s *podSandbox) forward(container *corev1.Container, rule scenario.PodRule) {
	if rule.Runtime != podrule.Stub && s.reachedDirectly() {
		return
	}
	ports := servedPorts(container, rule)
	if servesAnyPort(rule) {
		for _, service := range s.mirror.servicesIn(s.key.Namespace) {
			for _, port := range service.Spec.Ports {
				if target, ok := endpoints.TargetPort(s.pod, port); ok && port.Protocol == corev1.ProtocolTCP && endpoints.Selects(service, s.pod) {
					ports = append(ports, target)
				}
			}
		}
	}
	s.forwardPorts(ports)
}

// forwardStandIn listens on the ports that a stand-in declares. A pod may become one while it runs.
func (s *podSandbox) forwardStandIn() {
	if standsIn(s.pod) && !s.reachedDirectly() {
		for i := range s.pod.Spec.Containers {
			s.forwardPorts(declaredPorts(&s.pod.Spec.Containers[i]))
		}
	}
}

func (s *podSandbox) forwardPorts(ports []int32) {
	for _, port := range ports {
		s.host.Forward(uint16(port), func() (history.Party, netip.AddrPort, bool) { return s.route(port) })
	}
}
