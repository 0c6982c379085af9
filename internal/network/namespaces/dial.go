//go:build linux

package namespaces

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/seatrial/seatrial/internal/history"
)

func (f *fabric) Dial(ctx context.Context, party history.Party, address netip.AddrPort) (net.Conn, error) {
	f.mu.Lock()
	route := f.offers[address]
	f.mu.Unlock()
	if route != nil {
		return f.links.DialRoute(ctx, party, address, route)
	}
	client, err := f.client(party)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.ctx, cancel)()
	conn, err := client.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return dialled{conn.(*net.TCPConn), context.AfterFunc(f.ctx, func() { conn.Close() })}, nil
}

// dialled is a connection that ends with its fabric. Else it would keep its namespace
// in being, and its reader waiting.
type dialled struct {
	*net.TCPConn
	forget func() bool
}

func (d dialled) Close() error {
	d.forget()
	return d.TCPConn.Close()
}

// client returns the host from which this process dials for a party.
func (f *fabric) client(party history.Party) (*host, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.clients[party] == nil {
		h, err := f.addHost(party, nil)
		if err != nil {
			return nil, err
		}
		f.clients[party] = h
	}
	return f.clients[party], nil
}

// dialServer connects to an address on a party's own host: the one that has the address, or else its latest.
func (f *fabric) dialServer(ctx context.Context, party history.Party, to netip.AddrPort) (net.Conn, error) {
	f.mu.Lock()
	server := f.hosts[to.Addr()]
	if server == nil || server.party != party {
		server = nil
		for _, h := range f.hosts {
			if h.party == party && (server == nil || h.rank > server.rank) {
				server = h
			}
		}
	}
	f.mu.Unlock()
	if server == nil {
		return nil, fmt.Errorf("dial %s: %w", party, syscall.ECONNREFUSED)
	}
	return server.Dial(ctx, to)
}
