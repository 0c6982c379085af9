//go:build linux

package namespaces_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

const (
	// silence is how long nothing must arrive for a link to count as cut.
	silence = 60 * time.Millisecond
	limit   = 20 * time.Second
)

var service = netip.MustParseAddrPort("10.96.0.10:80")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newNetwork returns a network and its scratch directory.
func newNetwork(t testing.TB) (network.Network, string) {
	t.Helper()
	networktest.NeedNamespaces(t)
	dir := t.TempDir()
	n, err := namespaces.New(dir)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return n, dir
}

func attach(t testing.TB, f network.Fabric, party history.Party) network.Host {
	t.Helper()
	host, err := f.Attach(party, nil)
	must(t, err)
	return host
}

func at(host network.Host, port uint16) netip.AddrPort {
	return netip.AddrPortFrom(host.Address(), port)
}

func addressOf(addr net.Addr) netip.AddrPort { return netip.MustParseAddrPort(addr.String()) }

func listen(t testing.TB, host network.Host, port uint16) net.Listener {
	t.Helper()
	listener, err := namespaces.ListenTCP(host, port)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func listenOnMachine(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func publish(t testing.TB, f network.Fabric, address netip.AddrPort, protocol corev1.Protocol, backends ...netip.AddrPort) {
	t.Helper()
	must(t, f.Publish(address.String(), []network.Frontend{{Address: address, Protocol: protocol, Backends: backends}}))
}

func dial(t testing.TB, from network.Host, to netip.AddrPort, patience time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return from.Dial(ctx, to)
}

// reach checks that an address leads to a listener, and returns the address from which the call came.
func reach(t testing.TB, from network.Host, to netip.AddrPort, listener net.Listener) netip.Addr {
	t.Helper()
	near, err := dial(t, from, to, limit)
	must(t, err)
	defer near.Close()
	return answer(t, near, listener)
}

func answer(t testing.TB, near net.Conn, listener net.Listener) netip.Addr {
	t.Helper()
	defer time.AfterFunc(limit, func() { listener.Close() }).Stop()
	far, err := listener.Accept()
	must(t, err)
	defer far.Close()
	_, err = io.WriteString(far, "!")
	must(t, errors.Join(err, near.SetReadDeadline(time.Now().Add(limit))))
	_, err = near.Read(make([]byte, 1))
	must(t, err)
	return addressOf(far.RemoteAddr()).Addr()
}

func refused(t testing.TB, from network.Host, to netip.AddrPort) {
	t.Helper()
	if _, err := dial(t, from, to, limit); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("dial %s: got %v, want a refusal", to, err)
	}
}

func timesOut(t testing.TB, from network.Host, to netip.AddrPort) {
	t.Helper()
	var timeout net.Error
	if _, err := dial(t, from, to, silence); !errors.As(err, &timeout) || !timeout.Timeout() {
		t.Errorf("dial %s: got %v, want a timeout", to, err)
	}
}

// output runs a program to its end.
func output(t testing.TB, start func(proc.Spec) (*proc.Process, error), spec proc.Spec) string {
	t.Helper()
	var said strings.Builder
	spec.Stdout, spec.Stderr = &said, &said
	process, err := start(spec)
	must(t, err)
	<-process.Done()
	return strings.TrimSpace(said.String())
}
