package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

// endpoint is the end of a relayed connection that lies in this process.
type endpoint struct {
	net.Conn
	local, remote net.Addr
}

func (e *endpoint) LocalAddr() net.Addr  { return e.local }
func (e *endpoint) RemoteAddr() net.Addr { return e.remote }

// callerEnd is an endpoint that can be reset, which a pipe cannot.
type callerEnd struct {
	endpoint
	link *link
}

func (c *callerEnd) Read(buffer []byte) (int, error) {
	n, err := c.endpoint.Read(buffer)
	if errors.Is(err, io.EOF) && c.link.doomed.Load() {
		err = &net.OpError{Op: "read", Net: "tcp", Source: c.local, Addr: c.remote, Err: syscall.ECONNRESET}
	}
	return n, err
}

// Dial connects to a forwarded address on behalf of a party in this process.
// Across a partition it blocks until that heals or ctx ends.
func (l *Links) Dial(ctx context.Context, party history.Party, addr netip.AddrPort) (net.Conn, error) {
	l.mu.Lock()
	route := l.forwards[addr]
	l.mu.Unlock()
	return l.DialRoute(ctx, party, addr, route)
}

// DialRoute is Dial for an address that leads where route says, or nowhere if that is nil.
func (l *Links) DialRoute(ctx context.Context, party history.Party, addr netip.AddrPort, route Route) (net.Conn, error) {
	remote := net.TCPAddrFromAddrPort(addr)
	fail := func(err error) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: remote, Err: err}
	}
	if route == nil {
		return fail(syscall.ECONNREFUSED)
	}
	reached, to, ok := route()
	if !ok {
		return fail(syscall.ECONNREFUSED)
	}
	k := &link{callers: []history.Party{party}, server: reached}
	if _, err := l.cross(ctx, k, roundTrip, time.Now()); err != nil {
		return fail(err)
	}
	server, err := l.DialServer(ctx, reached, to)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	if !l.spawn(func() { l.relay(k, far, server) }) {
		reset(server)
		return fail(net.ErrClosed)
	}
	return &callerEnd{endpoint{Conn: near, local: server.LocalAddr(), remote: remote}, k}, nil
}

// Listener subjects the connections that inner accepts to the link between the
// party that dials them and the party that serves them. It takes over inner.
func (l *Links) Listener(inner net.Listener, from, to history.Party) net.Listener {
	outer := &listener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	outer.acceptor = l.accept(inner, func(caller net.Conn) {
		k := &link{callers: []history.Party{from}, server: to}
		if !l.handshake(k, caller) {
			return
		}
		near, far := net.Pipe()
		select {
		case outer.accepted <- &endpoint{Conn: near, local: caller.LocalAddr(), remote: caller.RemoteAddr()}:
			l.relay(k, caller, far)
		case <-outer.closed:
			reset(caller)
		}
	}, func(err error) {
		outer.err = err
		close(outer.closed)
	})
	return outer
}

type listener struct {
	*acceptor
	accepted chan net.Conn
	closed   chan struct{}
	err      error
}

func (l *listener) Addr() net.Addr { return l.listener.Addr() }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, l.err
	}
}
