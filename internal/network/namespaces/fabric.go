//go:build linux

package namespaces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// fabric is the network of one run. It has no router until a host needs a namespace.
type fabric struct {
	// mountNamespace is the path of the one that programs get a copy of, if that is not the machine's.
	mountNamespace atomic.Pointer[string]

	cluster *cluster
	id      int
	options network.Options
	// links relays what passes through this process.
	links *network.Links
	// route makes the router.
	route func() error
	// apiCallers passes on the connections to the API server's address.
	apiCallers switchboard
	// ownZone has the names of the API server and of what lies outside.
	ownZone clusterdns.Zone
	// opening counts the namespaces that are being made ahead of need.
	opening sync.WaitGroup
	// ctx ends with Close.
	ctx context.Context
	end context.CancelFunc

	// mu guards the rest, and is held while the router is told of a change to it.
	mu       sync.Mutex
	routed   bool
	closed   bool
	undos    []func()
	hosts    map[netip.Addr]*host
	offers   map[netip.AddrPort]network.Route
	services map[string][]holder.Service
	faults   []*impairment
	impaired int
	attached int
	// clients holds, by party, the hosts from which this process dials.
	clients map[history.Party]*host
	// allows is nil without a guard.
	allows func(network.Attempt) bool
	// outside holds the addresses that the names of Egress have in the run.
	outside map[string]netip.Addr
	// resetting is set once the router has a resetter.
	resetting bool
	dnsFaults []*dnsFault
	zone      func() clusterdns.Zone
	err       error
}

func (c *cluster) Open(options network.Options) network.Fabric {
	f := &fabric{
		cluster: c, options: options, links: network.NewLinks(), clients: map[history.Party]*host{}, ownZone: clusterdns.Zone{},
		hosts: map[netip.Addr]*host{}, offers: map[netip.AddrPort]network.Route{}, services: map[string][]holder.Service{},
	}
	f.ctx, f.end = context.WithCancel(context.Background())
	f.links.DialServer = f.dialServer
	f.route = sync.OnceValue(f.startRouter)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened++
	f.id, c.fabrics[f] = c.opened, struct{}{}
	return f
}

func (f *fabric) do(call holder.Call) error {
	_, err := f.cluster.holder.Do(call)
	return err
}

func (f *fabric) router() place { return place{f.cluster.holder, holder.Place{Router: f.id}} }

func (f *fabric) startRouter() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return net.ErrClosed
	}
	local := append(literalDestinations(f.options.Egress), podRange, serviceRange)
	if err := f.do(holder.AddRouter{Router: f.id, Gateway: gateway, Local: local}); err != nil {
		return err
	}
	f.routed = true
	f.ownZone.AddAddress("kubernetes.default.svc."+clusterdns.Domain, apiAddress.Addr().String())
	err := errors.Join(f.serveAPI(), f.serveEgress(f.ownZone), f.serveNames())
	if err == nil && len(f.services) > 0 {
		err = f.sendServices()
	}
	if err == nil && len(f.faults) > 0 {
		err = f.sendFaults()
	}
	if err == nil && f.allows != nil {
		err = f.startGuard()
	}
	return err
}

func (f *fabric) Attach(party history.Party, pod *corev1.Pod) (network.Host, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h, err := f.addHost(party, pod)
	if err != nil {
		return nil, err
	}
	f.attached++
	h.rank = f.attached
	return h.newTenancy(), nil
}

// addHost needs mu.
func (f *fabric) addHost(party history.Party, pod *corev1.Pod) (*host, error) {
	if f.closed {
		return nil, net.ErrClosed
	}
	address, release, err := f.cluster.pool.NewAddress()
	if err != nil {
		return nil, err
	}
	h := newHost(f, party, pod, address, release)
	f.hosts[address] = h
	if err := f.partiesChanged(); err != nil {
		delete(f.hosts, address)
		release()
		return nil, err
	}
	return h, nil
}

func (f *fabric) TakeOver(party history.Party, address netip.Addr) (network.Host, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := f.hosts[address]
	if h == nil {
		return nil, fmt.Errorf("no pod has the address %s", address)
	}
	before := h.party
	h.party = party
	if err := f.partiesChanged(); err != nil {
		h.party = before
		return nil, err
	}
	f.attached++
	h.users, h.rank = h.users+1, f.attached
	return h.newTenancy(), nil
}

// partyAt gives "" for an address that is no host's. It needs mu.
func (f *fabric) partyAt(address netip.Addr) history.Party {
	if h := f.hosts[address]; h != nil {
		return h.party
	}
	return ""
}

// addressesOf needs mu.
func (f *fabric) addressesOf(parties []history.Party) (addresses []netip.Addr) {
	for address, h := range f.hosts {
		if slices.Contains(parties, h.party) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Offer listens on the machine's own loopback, where the API server can call a webhook by URL.
// It reaches a Service's address through the tunnel, and so through Dial.
func (f *fabric) Offer(from history.Party, address netip.AddrPort, route network.Route) (io.Closer, error) {
	if address.Addr().IsLoopback() {
		return f.links.ForwardFrom(from, address, route)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.offers[address] != nil {
		return nil, fmt.Errorf("offer %s: %w", address, syscall.EADDRINUSE)
	}
	f.offers[address] = route
	return closer(sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.offers, address)
	})), nil
}

type closer func()

func (c closer) Close() error {
	c()
	return nil
}

// has reports whether an address is one of the run's.
func (f *fabric) has(address netip.AddrPort) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, services := range f.services {
		if slices.ContainsFunc(services, func(s holder.Service) bool { return s.Address == address }) {
			return true
		}
	}
	return f.hosts[address.Addr()] != nil || f.offers[address] != nil
}

func (f *fabric) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.err, f.links.Err(), f.cluster.holder.Err())
}

func (f *fabric) Close() error {
	f.end()
	f.cluster.mu.Lock()
	delete(f.cluster.fabrics, f)
	f.cluster.mu.Unlock()

	f.mu.Lock()
	routed, undos, hosts := f.routed, f.undos, f.hosts
	f.routed, f.closed, f.undos, f.hosts = false, true, nil, map[netip.Addr]*host{}
	f.mu.Unlock()
	f.opening.Wait()
	for _, undo := range slices.Backward(undos) {
		undo()
	}
	f.links.Close()
	for _, h := range hosts {
		h.release()
	}
	if !routed {
		return nil
	}
	return f.do(holder.RemoveRouter{Router: f.id})
}
