//go:build linux

package namespaces_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

func TestAServerSeesItsCallersOwnAddressEvenThroughAService(t *testing.T) {
	f := networktest.Namespaces(t)
	a, b := attach(t, f, "a"), attach(t, f, "b")
	listener := listen(t, b, 8080)
	publish(t, f, service, corev1.ProtocolTCP, at(b, 8080), netip.MustParseAddrPort("[fd00::1]:80"))
	for _, to := range []netip.AddrPort{at(b, 8080), service, service} {
		if got := reach(t, a, to, listener); got != a.Address() {
			t.Errorf("a call to %s came from %s, want %s", to, got, a.Address())
		}
	}
}

func TestAPodReachesItselfThroughAServiceEvenWhenCutOff(t *testing.T) {
	f := networktest.Namespaces(t)
	a := attach(t, f, "a")
	listener := listen(t, a, 8080)
	publish(t, f, service, corev1.ProtocolTCP, at(a, 8080))
	reach(t, a, service, listener)
	_, err := f.Impair(network.Fault{Parties: []history.Party{"a"}})
	must(t, err)
	reach(t, a, service, listener)
}

func TestTwoHostsHaveTheSamePortEvenBelow1024(t *testing.T) {
	f := networktest.Namespaces(t)
	a, b := attach(t, f, "a"), attach(t, f, "b")
	if said := output(t, a.Start, role("bind", ":80")); said != "" {
		t.Errorf("a program cannot listen on port 80: %s", said)
	}
	onA, onB := listen(t, a, 80), listen(t, b, 80)
	reach(t, a, at(b, 80), onB)
	reach(t, b, at(a, 80), onA)
}

func TestDatagramsFollowAServicesBackendsAndAreCutByAPartition(t *testing.T) {
	f := networktest.Namespaces(t)
	open := func(party history.Party) net.PacketConn {
		socket, err := namespaces.ListenUDP(attach(t, f, party), 53)
		must(t, err)
		t.Cleanup(func() { socket.Close() })
		return socket
	}
	send := func(from net.PacketConn, to netip.AddrPort, receiver net.PacketConn, patience time.Duration) (net.Addr, error) {
		_, err := from.WriteTo([]byte{1}, net.UDPAddrFromAddrPort(to))
		must(t, errors.Join(err, receiver.SetReadDeadline(time.Now().Add(patience))))
		_, source, err := receiver.ReadFrom(make([]byte, 1))
		return source, err
	}
	client, a, b := open("client"), open("a"), open("b")
	exchange := func(to netip.AddrPort, server net.PacketConn) {
		t.Helper()
		source, err := send(client, to, server, limit)
		must(t, err)
		source, err = send(server, addressOf(source), client, limit)
		if err != nil || addressOf(source) != to {
			t.Fatalf("the answer came from %v, %v, want %s", source, err, to)
		}
	}
	exchange(addressOf(a.LocalAddr()), a)
	for _, backend := range []net.PacketConn{a, b} {
		publish(t, f, service, corev1.ProtocolUDP, addressOf(backend.LocalAddr()))
		exchange(service, backend)
	}
	fault, err := f.Impair(network.Fault{Parties: []history.Party{"b"}})
	must(t, err)
	if _, err := send(client, service, b, silence); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("across a partition: got %v, want silence", err)
	}
	must(t, fault.Heal())
	exchange(service, b)
}

func TestAConnectAcrossAPartitionOfManyPartiesTimesOut(t *testing.T) {
	f := networktest.Namespaces(t)
	fault := network.Fault{Parties: []history.Party{"a"}, From: []history.Party{"b"}}
	a, b := attach(t, f, "a"), attach(t, f, "b")
	for i := range 20 {
		left, right := history.Party(fmt.Sprint("left", i)), history.Party(fmt.Sprint("right", i))
		attach(t, f, left)
		attach(t, f, right)
		fault.Parties, fault.From = append(fault.Parties, left), append(fault.From, right)
	}
	listener := listen(t, b, 80)
	impairment, err := f.Impair(fault)
	must(t, err)
	timesOut(t, a, at(b, 80))
	timesOut(t, a, at(b, 81))
	if felt, err := impairment.Felt(); !felt {
		t.Errorf("the fault was not felt: %v", err)
	}
	must(t, impairment.Heal())
	reach(t, a, at(b, 80), listener)
}

func TestHundredsOfServicesAndBackendsAreRouted(t *testing.T) {
	f := networktest.Namespaces(t)
	a, b := attach(t, f, "a"), attach(t, f, "b")
	last := service
	for range 500 {
		last = netip.AddrPortFrom(last.Addr().Next(), 80)
		publish(t, f, last, corev1.ProtocolTCP, at(b, 80))
	}
	listener := listen(t, b, 80)
	backends := []netip.AddrPort{at(b, 80)}
	for i := range 1000 {
		backends = append(backends, at(attach(t, f, history.Party(fmt.Sprint("stub", i))), 80))
	}
	publish(t, f, service, corev1.ProtocolTCP, backends...)
	reach(t, a, last, listener)
	reach(t, a, service, listener)
	refused(t, a, service)
}
