//go:build linux

package namespaces

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// host is an address, which gets its namespace when something first needs that.
type host struct {
	fabric  *fabric
	place   place
	pod     *corev1.Pod
	release func()
	// Each of these acts once. open makes the namespace, and the others the files that programs there find in /etc.
	open         func() error
	resolver     func() ([]network.Mount, error)
	nameServices func() (network.Mount, error)

	// The fabric's mu guards the rest.
	party history.Party
	users int
	// rank is higher for a party's later host, and zero for one that only dials.
	rank      int
	opened    bool
	forwarded map[uint16]bool
	listeners []io.Closer
}

func newHost(f *fabric, party history.Party, pod *corev1.Pod, address netip.Addr, release func()) *host {
	h := &host{fabric: f, place: f.router(), pod: pod, release: release, party: party, users: 1, forwarded: map[uint16]bool{}}
	h.place.Host = address
	h.open, h.resolver = sync.OnceValue(h.connect), sync.OnceValues(h.writeResolverFiles)
	h.nameServices = sync.OnceValues(func() (network.Mount, error) { return h.writeFile("nsswitch.conf", nameServices) })
	return h
}

func (h *host) connect() error {
	f := h.fabric
	if err := f.route(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hosts[h.Address()] != h {
		return net.ErrClosed
	}
	if err := f.do(holder.AddHost{Place: h.place.Place}); err != nil {
		return err
	}
	h.opened = true
	return h.serveEgress()
}

func (h *host) Address() netip.Addr { return h.place.Host }

// BindAddress is asked for shortly before a program starts, so the namespace is
// made meanwhile. Whatever needs that then reports any failure.
func (h *host) BindAddress() (netip.Addr, error) {
	f := h.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed && !h.opened {
		f.opening.Go(func() { _ = h.open() })
	}
	return h.Address(), nil
}

func (h *host) Forward(port uint16, route network.Route) {
	f := h.fabric
	f.mu.Lock()
	party, known := h.party, h.forwarded[port]
	h.forwarded[port] = true
	f.mu.Unlock()
	if known {
		return
	}
	listener, err := h.listen(netip.AddrPortFrom(netip.IPv4Unspecified(), port))
	if err != nil {
		f.options.Note("%s cannot be reached on port %d: %v", party, port, err)
		return
	}
	relay := f.links.Relay(listener, func(ctx context.Context) (net.Conn, error) {
		// Dialling the listener's own address would go round for ever.
		if _, to, ok := route(); ok && to.Addr().IsLoopback() {
			return h.Dial(ctx, to)
		}
		return nil, syscall.ECONNREFUSED
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hosts[h.Address()] != h {
		relay.Close()
		return
	}
	h.listeners = append(h.listeners, relay)
}

// Adopt has nothing to do: a packet's source says whose it is.
func (h *host) Adopt(int) (release func()) { return func() {} }

func (h *host) Listen() (net.Listener, error) { return h.listen(netip.AddrPortFrom(localhost, 0)) }

func (h *host) listen(address netip.AddrPort) (net.Listener, error) {
	if err := h.open(); err != nil {
		return nil, err
	}
	return h.place.listen(address)
}

func (h *host) ListenForAPI() (net.Listener, error) {
	f := h.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links.Listener(f.apiCallers.listen(h.Address()), h.party, history.APIServer), nil
}

func (h *host) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if err := h.open(); err != nil {
		return nil, err
	}
	return h.place.dial(ctx, address)
}

func (h *host) GiveToGroup(dir string, group uint32, readOnly bool) error {
	return h.fabric.do(holder.GiveToGroup{Dir: dir, Group: group, ReadOnly: readOnly})
}

// tenancy is one party's use of a host, which lasts until the last has ended.
type tenancy struct {
	*host
	end func()
}

func (h *host) newTenancy() tenancy { return tenancy{h, sync.OnceFunc(h.leave)} }

func (t tenancy) Close() { t.end() }

func (h *host) leave() {
	f := h.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	if h.users--; h.users > 0 || f.hosts[h.Address()] != h {
		return
	}
	for _, listener := range h.listeners {
		listener.Close()
	}
	delete(f.hosts, h.Address())
	if h.opened {
		f.err = errors.Join(f.err, f.do(holder.RemoveHost{Place: h.place.Place}))
	}
	h.release()
}
