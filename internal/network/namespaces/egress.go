//go:build linux

package namespaces

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

// A destination outside the run has a listener inside it, from which this process relays.

// addressOf gives a destination's address, unless that takes DNS.
func addressOf(d network.Destination) (netip.Addr, bool) {
	if strings.EqualFold(d.Host, "localhost") {
		return localhost, true
	}
	address, err := netip.ParseAddr(d.Host)
	return address, err == nil
}

// literalDestinations are the outside addresses for which the router answers.
func literalDestinations(egress []network.Destination) (prefixes []netip.Prefix) {
	for _, d := range egress {
		if address, ok := addressOf(d); ok && !address.IsLoopback() {
			prefixes = append(prefixes, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return prefixes
}

// serveEgress listens in the router, and gives each name an address in own. It needs mu.
func (f *fabric) serveEgress(own clusterdns.Zone) error {
	f.outside = map[string]netip.Addr{}
	var served []netip.AddrPort
	for _, d := range f.options.Egress {
		address, literal := addressOf(d)
		if name := strings.ToLower(d.Host); !literal {
			if !f.outside[name].IsValid() {
				address, release, err := f.cluster.pool.NewAddress()
				if err != nil {
					return err
				}
				f.outside[name], f.undos = address, append(f.undos, release)
				own.AddAddress(name, address.String())
			}
			address = f.outside[name]
		}
		at := netip.AddrPortFrom(address, d.Port)
		if address.IsLoopback() || slices.Contains(served, at) {
			continue
		}
		served = append(served, at)
		if _, err := f.letOut(f.router(), at, d); err != nil {
			return err
		}
	}
	return nil
}

// serveEgress listens on the host's own loopback for the servers on the machine's. It needs the fabric's mu.
func (h *host) serveEgress() error {
	var served []netip.AddrPort
	for _, d := range h.fabric.options.Egress {
		address, _ := addressOf(d)
		at := netip.AddrPortFrom(address, d.Port)
		if !address.IsLoopback() || slices.Contains(served, at) {
			continue
		}
		relay, err := h.fabric.letOut(h.place, at, d)
		if err != nil {
			return err
		}
		served, h.listeners = append(served, at), append(h.listeners, relay)
	}
	return nil
}

func (f *fabric) letOut(from place, at netip.AddrPort, to network.Destination) (io.Closer, error) {
	outside := net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port)))
	listener, err := from.listen(at)
	if err != nil {
		return nil, fmt.Errorf("let the run out to %s: %w", outside, err)
	}
	return f.links.Relay(listener, func(ctx context.Context) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", outside)
		if err != nil && ctx.Err() == nil {
			f.options.Note("egress: %v", err)
		}
		return conn, err
	}), nil
}
