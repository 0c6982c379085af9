//go:build linux

package namespaces

import (
	"net"
	"net/netip"
	"sync"
)

// switchboard gives each connection to the API server's address to its caller's own listener.
type switchboard struct{ lines sync.Map }

// line is a listener for the connections from one address.
type line struct {
	calls  chan net.Conn
	closed chan struct{}
	close  func()
}

// serveAPI needs mu.
func (f *fabric) serveAPI() error {
	listener, err := f.router().listen(apiAddress)
	if err != nil {
		return err
	}
	serving := f.links.Serve(listener, f.apiCallers.connect)
	f.undos = append(f.undos, func() { serving.Close() })
	return nil
}

func (s *switchboard) listen(caller netip.Addr) net.Listener {
	l := &line{calls: make(chan net.Conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() {
		s.lines.CompareAndDelete(caller, l)
		close(l.closed)
	})
	s.lines.Store(caller, l)
	return l
}

func (s *switchboard) connect(conn net.Conn) {
	found, ok := s.lines.Load(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap())
	if !ok {
		conn.Close()
		return
	}
	select {
	case found.(*line).calls <- conn:
	case <-found.(*line).closed:
		conn.Close()
	}
}

func (l *line) Addr() net.Addr { return net.TCPAddrFromAddrPort(apiAddress) }

func (l *line) Accept() (net.Conn, error) {
	select {
	case conn := <-l.calls:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *line) Close() error {
	l.close()
	return nil
}
