package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

// Route chooses the server for one new connection: its party and its private
// address. If ok is false the connection is refused.
type Route = func() (party history.Party, to netip.AddrPort, ok bool)

// Forward listens on a pod's or a Service's address and relays each connection
// to where route says. Closing it stops the listening; established connections
// go on, as they do when a Service is deleted.
//
// A port that this user may not bind gives an error that is [os.ErrPermission].
func (l *Links) Forward(listen netip.AddrPort, route Route) (io.Closer, error) {
	return l.ForwardFrom("", listen, route)
}

// ForwardFrom is Forward for an address that only one party dials, whose process need not be registered.
func (l *Links) ForwardFrom(caller history.Party, listen netip.AddrPort, route Route) (io.Closer, error) {
	if !listen.Addr().IsLoopback() {
		return nil, fmt.Errorf("cannot listen on %s: it is not a loopback address", listen)
	}
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(listen))
	if err != nil {
		return nil, explainListen(listen, err)
	}
	l.mu.Lock()
	l.forwards[listen] = route
	l.mu.Unlock()
	return l.accept(listener, func(conn net.Conn) { l.forward(conn, caller, route) }, func(error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.forwards, listen)
	}), nil
}

// Relay joins each connection that a listener accepts to one that dial makes, past
// every fault. It takes over the listener.
func (l *Links) Relay(listener net.Listener, dial func(context.Context) (net.Conn, error)) io.Closer {
	return l.Serve(listener, func(caller net.Conn) {
		if server, err := dial(l.ctx); err != nil {
			reset(caller)
		} else {
			l.Join(caller, server)
		}
	})
}

// Join copies between two connections until both have ended or the links close, past every fault.
func (l *Links) Join(caller, server net.Conn) { l.relay(&link{}, caller, server) }

func explainListen(listen netip.AddrPort, err error) error {
	switch {
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%w (`sysctl net.ipv4.ip_unprivileged_port_start=%d` allows it)", err, listen.Port())
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w (a server that listens on port %d of every address must be bound to one, or stopped)", err, listen.Port())
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%w (the addresses of pods and Services need Linux)", err)
	}
	return err
}

func (l *Links) forward(caller net.Conn, from history.Party, route Route) {
	party, to, ok := route()
	if !ok {
		reset(caller)
		return
	}
	k := &link{server: party}
	if from != "" {
		k.callers = []history.Party{from}
	} else {
		defer l.name(k, caller)()
	}
	if !l.handshake(k, caller) {
		return
	}
	server, err := l.DialServer(l.ctx, party, to)
	if err != nil {
		// The refusal has to cross the link too, unless the network is closing.
		_, _ = l.cross(l.ctx, k, toCaller, time.Now())
		reset(caller)
		return
	}
	l.relay(k, caller, server)
}

// handshake waits until a new connection can be established, and resets it if it
// cannot. A caller that gave up during a partition never connected, so the server
// must not see what it wrote.
func (l *Links) handshake(k *link, caller net.Conn) bool {
	held, err := l.cross(l.ctx, k, roundTrip, time.Now())
	if err != nil || held && hungUp(caller) {
		reset(caller)
		return false
	}
	return true
}

// DialLoopback connects over TCP, and refuses an address beyond this machine.
func DialLoopback(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	if !to.Addr().IsLoopback() {
		return nil, fmt.Errorf("cannot dial %s: it is not a loopback address", to)
	}
	dialer := net.Dialer{KeepAlive: -1}
	return dialer.DialContext(ctx, "tcp", to.String())
}
