//go:build linux

package namespaces

import (
	"net"
	"net/netip"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// ListenTCP listens on a host's own address, as a pod's program does.
func ListenTCP(on network.Host, port uint16) (net.Listener, error) {
	return on.(tenancy).listen(netip.AddrPortFrom(on.Address(), port))
}

// ListenUDP is ListenTCP for datagrams.
func ListenUDP(on network.Host, port uint16) (net.PacketConn, error) {
	h := on.(tenancy)
	if err := h.open(); err != nil {
		return nil, err
	}
	return h.place.listenUDP(netip.AddrPortFrom(on.Address(), port))
}

// StartInRouter returns the Start of a fabric's router.
func StartInRouter(of network.Fabric) func(proc.Spec) (*proc.Process, error) {
	f := of.(*fabric)
	router := &host{fabric: f, place: f.router(), open: f.route}
	return func(spec proc.Spec) (*proc.Process, error) { return router.StartAsRoot(spec) }
}
