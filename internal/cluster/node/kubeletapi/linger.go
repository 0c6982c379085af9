package kubeletapi

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// lingerLimit is how long a closed connection waits for its peer to close too.
const lingerLimit = time.Second

// lingering is a response whose upgraded connection takes in what the peer still sends
// after Close. A socket that is closed on unread input is reset, whereupon the API server
// drops what it has not passed on yet, and a client takes a missing exit code for 0.
type lingering struct{ http.ResponseWriter }

func (w lingering) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	secure, ok := conn.(*tls.Conn)
	if !ok {
		return conn, buffered, err
	}
	c := &lingeringConn{Conn: secure, input: buffered.Reader}
	return c, bufio.NewReadWriter(bufio.NewReader(c), buffered.Writer), nil
}

type lingeringConn struct {
	*tls.Conn
	input  io.Reader
	closed atomic.Bool
}

func (c *lingeringConn) Read(p []byte) (int, error) {
	if c.closed.Load() {
		return 0, io.EOF
	}
	return c.input.Read(p)
}

func (c *lingeringConn) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	if c.SetDeadline(time.Now().Add(lingerLimit)) == nil && c.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, c.Conn) // However it ends, there is no more to wait for.
	}
	return c.NetConn().Close()
}
