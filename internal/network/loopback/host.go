package loopback

import (
	"context"
	"net"
	"net/netip"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// host is the machine itself, as one party has it.
type host struct {
	fabric  *fabric
	party   history.Party
	address netip.Addr

	// The fabric's mu guards the rest.
	private  netip.Addr
	releases []func()
	ports    forwarders
}

func (h *host) Address() netip.Addr { return h.address }

func (h *host) BindAddress() (netip.Addr, error) {
	h.fabric.mu.Lock()
	defer h.fabric.mu.Unlock()
	if !h.private.IsValid() {
		private, release, err := h.fabric.pool.NewAddress()
		if err != nil {
			return netip.Addr{}, err
		}
		h.private, h.releases = private, append(h.releases, release)
	}
	return h.private, nil
}

func (h *host) Forward(port uint16, route network.Route) {
	h.fabric.mu.Lock()
	defer h.fabric.mu.Unlock()
	h.fabric.forward(h.ports, h.party.String(), netip.AddrPortFrom(h.address, port), route)
}

func (h *host) Start(spec proc.Spec) (*proc.Process, error) { return proc.Start(spec) }

func (h *host) Adopt(pid int) (release func()) { return h.fabric.Register(h.party, pid) }

func (h *host) Listen() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") }

func (h *host) ListenForAPI() (net.Listener, error) {
	listener, err := h.Listen()
	if err != nil {
		return nil, err
	}
	return h.fabric.Listener(listener, h.party, history.APIServer), nil
}

func (h *host) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return network.DialLoopback(ctx, address)
}

func (h *host) Close() {
	h.fabric.mu.Lock()
	defer h.fabric.mu.Unlock()
	h.ports.close()
	for _, release := range h.releases {
		release()
	}
}
