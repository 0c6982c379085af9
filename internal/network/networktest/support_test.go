//go:build linux

package networktest_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	// silence is how long nothing must arrive for a link to count as cut.
	silence = 60 * time.Millisecond
	limit   = 20 * time.Second
	port    = 18473
)

// run is one test's fabric.
type run struct {
	network.Fabric
	t       *testing.T
	service netip.AddrPort
}

// onBoth runs a test on each implementation.
func onBoth(t *testing.T, test func(run)) {
	t.Parallel()
	on := func(name string, start func(*testing.T) (network.Network, error)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := run{t: t}
			n, err := start(t)
			r.must(err)
			t.Cleanup(func() { r.must(n.Close()) })
			r.Fabric, r.service = networktest.Open(t, n), netip.AddrPortFrom(n.ServiceRange().Addr().Next().Next(), port)
			test(r)
			r.must(r.Err())
		})
	}
	on("loopback", func(*testing.T) (network.Network, error) { return loopback.New() })
	on("namespaces", func(t *testing.T) (network.Network, error) {
		networktest.NeedNamespaces(t)
		return namespaces.New(t.TempDir())
	})
}

func (r run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// server is a listener of a party's.
type server struct {
	network.Host
	run      run
	party    history.Party
	address  netip.AddrPort
	listener net.Listener
}

func (r run) attach(party history.Party) network.Host {
	r.t.Helper()
	host, err := r.Attach(party, nil)
	r.must(err)
	r.t.Cleanup(host.Close)
	return host
}

func (r run) listen(party history.Party, host network.Host) server {
	r.t.Helper()
	listener, err := host.Listen()
	r.must(err)
	r.t.Cleanup(func() { listener.Close() })
	return server{Host: host, run: r, party: party, address: netip.AddrPortFrom(host.Address(), port), listener: listener}
}

// serve starts a server that others reach at its host's address.
func (r run) serve(party history.Party) server {
	r.t.Helper()
	s := r.listen(party, r.attach(party))
	s.Forward(port, s.route)
	return s
}

func (s server) route() (history.Party, netip.AddrPort, bool) {
	return s.party, netip.MustParseAddrPort(s.listener.Addr().String()), true
}

func (s server) accept() end {
	s.run.t.Helper()
	defer time.AfterFunc(limit, func() { s.listener.Close() }).Stop()
	return s.run.own(s.listener.Accept())
}

// publish has the run's Service lead to servers in turns. A relay keeps a frontend's first route, which therefore reads backends anew.
func (r run) publish(backends *atomic.Pointer[[]server], servers ...server) {
	r.t.Helper()
	backends.Store(&servers)
	var turn atomic.Int64
	frontend := network.Frontend{Address: r.service, Protocol: corev1.ProtocolTCP, Route: func() (history.Party, netip.AddrPort, bool) {
		now := *backends.Load()
		if len(now) == 0 {
			return "", netip.AddrPort{}, false
		}
		return now[int(turn.Add(1)-1)%len(now)].route()
	}}
	for _, s := range servers {
		frontend.Backends = append(frontend.Backends, s.address)
	}
	r.must(r.Publish("service", []network.Frontend{frontend}))
}

func (r run) try(party history.Party, address netip.AddrPort, patience time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	return r.Dial(ctx, party, address)
}

func (r run) dial(party history.Party, address netip.AddrPort) end {
	r.t.Helper()
	return r.own(r.try(party, address, limit))
}

// connect returns both ends of a connection that has carried data each way.
func (r run) connect(party history.Party, address netip.AddrPort, to server) (near, far end) {
	r.t.Helper()
	near, far = r.dial(party, address), to.accept()
	near.talksWith(far)
	return near, far
}

func (r run) refuses(party history.Party, address netip.AddrPort) {
	r.t.Helper()
	if _, err := r.try(party, address, limit); !errors.Is(err, syscall.ECONNREFUSED) {
		r.t.Fatalf("%s dialled %s: got %v, want a refusal", party, address, err)
	}
}

func (r run) blocks(party history.Party, address netip.AddrPort) {
	r.t.Helper()
	var timeout net.Error
	if _, err := r.try(party, address, silence); !errors.As(err, &timeout) || !timeout.Timeout() {
		r.t.Fatalf("%s dialled %s: got %v, want a timeout", party, address, err)
	}
}

func (r run) impair(fault network.Fault) network.Impairment {
	r.t.Helper()
	impairment, err := r.Impair(fault)
	r.must(err)
	return impairment
}

func (r run) wantFelt(impairment network.Impairment, want bool) {
	r.t.Helper()
	if got, err := impairment.Felt(); got != want || err != nil {
		r.t.Fatalf("felt: got %t, %v, want %t", got, err, want)
	}
}

func cut(party history.Party, from ...history.Party) network.Fault {
	return network.Fault{Parties: []history.Party{party}, From: from}
}

// end is one end of a connection.
type end struct {
	net.Conn
	run run
}

func (r run) own(conn net.Conn, err error) end {
	r.t.Helper()
	r.must(err)
	r.t.Cleanup(func() { conn.Close() })
	return end{conn, r}
}

func (e end) say(text string) {
	e.run.t.Helper()
	_, err := io.WriteString(e, text)
	e.run.must(err)
}

func (e end) read(size int, patience time.Duration) (string, error) {
	// This fails only for a connection that has ended, as the read then does.
	_ = e.SetReadDeadline(time.Now().Add(patience))
	buffer := make([]byte, size)
	n, err := io.ReadFull(e, buffer)
	return string(buffer[:n]), err
}

func (e end) hears(want string) {
	e.run.t.Helper()
	if got, err := e.read(len(want), limit); got != want {
		e.run.t.Fatalf("heard %.40q, %v, want %.40q", got, err, want)
	}
}

func (e end) hearsNothing() {
	e.run.t.Helper()
	if got, err := e.read(1, silence); !errors.Is(err, os.ErrDeadlineExceeded) {
		e.run.t.Fatalf("heard %q, %v, want silence", got, err)
	}
}

func (e end) ends() {
	e.run.t.Helper()
	if got, err := e.read(1, limit); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		e.run.t.Fatalf("heard %q, %v, want the end", got, err)
	}
}

func (e end) talksWith(other end) {
	e.run.t.Helper()
	e.say("ping")
	other.hears("ping")
	other.say("pong")
	e.hears("pong")
}
