//go:build linux

package namespaces

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// connectLimit is the longest that the API server waits for a webhook.
const connectLimit = 30 * time.Second

// tunnel is how the API server, which is on the machine's network, reaches the
// runs': its egress selector asks for each connection by HTTP CONNECT.
type tunnel struct {
	cluster *cluster
	path    string
	links   *network.Links
	ctx     context.Context
	end     context.CancelFunc
	remove  func() error
}

func openTunnel(c *cluster) (*tunnel, error) {
	dir, remove, err := proc.SocketScratch()
	if err != nil {
		return nil, err
	}
	t := &tunnel{cluster: c, path: filepath.Join(dir, "tunnel"), links: network.NewLinks(), remove: remove}
	listener, err := net.Listen("unix", t.path)
	if err != nil {
		return nil, errors.Join(err, remove())
	}
	t.ctx, t.end = context.WithCancel(context.Background())
	t.links.Serve(listener, t.serve)
	return t, nil
}

func (t *tunnel) close() error {
	t.end()
	t.links.Close()
	return t.remove()
}

func (t *tunnel) serve(caller net.Conn) {
	defer caller.Close()
	defer context.AfterFunc(t.ctx, func() { caller.Close() })()
	// The caller sends nothing more until it has its answer.
	request, err := http.ReadRequest(bufio.NewReader(caller))
	if err != nil {
		return
	}
	server, err := t.dial(request.RequestURI)
	if err != nil {
		fmt.Fprintf(caller, "HTTP/1.1 %d %v\r\n\r\n", http.StatusServiceUnavailable, err)
		return
	}
	defer server.Close()
	if _, err := io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		t.links.Join(caller, server)
	}
}

func (t *tunnel) dial(target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.ctx, connectLimit)
	defer cancel()
	address, err := netip.ParseAddrPort(target)
	if err != nil {
		return nil, fmt.Errorf("%s is outside the cluster", target)
	}
	// The kubelet is in this process, and so is the way to a controller's webhooks.
	if address.Addr().IsLoopback() {
		return network.DialLoopback(ctx, address)
	}
	if f := t.cluster.fabricOf(address); f != nil {
		return f.Dial(ctx, history.APIServer, address)
	}
	return nil, fmt.Errorf("nothing is behind %s", target)
}

func (c *cluster) fabricOf(address netip.AddrPort) *fabric {
	c.mu.Lock()
	fabrics := slices.Collect(maps.Keys(c.fabrics))
	c.mu.Unlock()
	// A fabric may be busy, and must not keep others from opening and closing.
	for _, f := range fabrics {
		if f.has(address) {
			return f
		}
	}
	return nil
}
