package dockertest

import (
	"context"
	"net"
	"net/netip"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// machine is the host's own network, as far as a server needs one.
type machine struct{ network.Host }

func (machine) Start(spec proc.Spec) (*proc.Process, error) { return proc.Start(spec) }

func (machine) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return network.DialLoopback(ctx, address)
}
