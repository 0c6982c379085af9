// Package loopback is the network that needs nothing of the host. Every pod and
// Service has an address in 127.0.0.0/8. The harness listens there and relays TCP to
// the real server, which listens on a private address.
package loopback

import (
	"errors"
	"io"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

type addresses struct{ *network.Block }

// New takes a block of addresses.
func New() (network.Network, error) {
	block, err := network.Lease()
	if err != nil {
		return nil, err
	}
	return addresses{block}, nil
}

func (addresses) Tunnel() string { return "" }

func (a addresses) Close() error {
	a.Release()
	return nil
}

func (a addresses) Open(options network.Options) network.Fabric {
	return &fabric{Links: network.NewLinks(), pool: a.Pool, note: options.Note, services: map[string]forwarders{}}
}

type fabric struct {
	*network.Links
	pool *network.Pool
	note func(format string, args ...any)

	// mu guards the forwarders of Services and of hosts.
	mu       sync.Mutex
	services map[string]forwarders
}

func (f *fabric) Attach(party history.Party, _ *corev1.Pod) (network.Host, error) {
	address, release, err := f.pool.NewAddress()
	if err != nil {
		return nil, err
	}
	return &host{fabric: f, party: party, address: address, releases: []func(){release}, ports: forwarders{}}, nil
}

// TakeOver has nothing to move: the pod's routes name the party that they reach.
func (f *fabric) TakeOver(party history.Party, address netip.Addr) (network.Host, error) {
	return &host{fabric: f, party: party, address: address, ports: forwarders{}}, nil
}

// Publish listens on a frontend from when it first has a route until it is gone.
func (f *fabric) Publish(service string, frontends []network.Frontend) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, current := f.services[service], forwarders{}
	for _, frontend := range frontends {
		if frontend.Protocol != corev1.ProtocolTCP {
			continue
		}
		if forwarder, tried := before[frontend.Address]; tried {
			current[frontend.Address] = forwarder
			delete(before, frontend.Address)
		} else if frontend.Route != nil {
			f.forward(current, service, frontend.Address, frontend.Route)
		}
	}
	before.close()
	if f.services[service] = current; len(current) == 0 {
		delete(f.services, service)
	}
	return nil
}

// ServeNames does nothing: without a resolver of their own, programs get names in a file.
func (f *fabric) ServeNames(func() clusterdns.Zone) {}

func (f *fabric) Offer(from history.Party, address netip.AddrPort, route network.Route) (io.Closer, error) {
	return f.ForwardFrom(from, address, route)
}

func (f *fabric) Impair(fault network.Fault) (network.Impairment, error) {
	if fault.DNS != 0 {
		return nil, errors.New("the loopback network has no DNS; write `network: namespaces`")
	}
	return f.Links.Impair(fault), nil
}

func (f *fabric) Guard(func(network.Attempt) bool) error { return errors.ErrUnsupported }

func (f *fabric) Close() error {
	f.Links.Close()
	return nil
}

// forwarders are the listeners of one host or Service. An address that could not
// be bound has a nil entry, so that it is tried and noted once.
type forwarders map[netip.AddrPort]io.Closer

// forward does not fail the run if it cannot listen: Services on ports 80 and 443
// are everywhere, most runs never dial them, and only root may bind them.
func (f *fabric) forward(open forwarders, owner string, address netip.AddrPort, route network.Route) {
	if _, tried := open[address]; tried {
		return
	}
	forwarder, err := f.Forward(address, route)
	if err != nil {
		f.note("%s cannot be reached on port %d: %v", owner, address.Port(), err)
	}
	open[address] = forwarder
}

func (f forwarders) close() {
	for _, forwarder := range f {
		if forwarder != nil {
			forwarder.Close()
		}
	}
	clear(f)
}
