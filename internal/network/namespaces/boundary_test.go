//go:build linux

package namespaces_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

func TestTwoRunsCannotReachEachOther(t *testing.T) {
	n, _ := newNetwork(t)
	first, second := networktest.Open(t, n), networktest.Open(t, n)
	server, stranger := attach(t, first, "a"), attach(t, second, "a")
	listener := listen(t, server, 80)
	publish(t, first, service, corev1.ProtocolTCP, at(server, 80))
	reach(t, attach(t, first, "b"), service, listener)
	refused(t, stranger, at(server, 80))
	refused(t, stranger, service)
}

func TestNothingLeavesARun(t *testing.T) {
	f := networktest.Namespaces(t)
	a := attach(t, f, "a")
	refused(t, a, addressOf(listenOnMachine(t).Addr()))
	want := fmt.Sprintf("link device lo\nlink veth veth%x\nroute %s/32", a.Address().As4(), a.Address())
	if got := output(t, namespaces.StartInRouter(f), role("survey")); got != want {
		t.Errorf("the router has\n%s\nwant\n%s", got, want)
	}
	want = fmt.Sprintf("link device lo\nlink veth eth0\nroute 0.0.0.0/0\nroute %s/32", a.Address())
	if got := output(t, a.Start, role("survey")); got != want {
		t.Errorf("the host has\n%s\nwant\n%s", got, want)
	}
}

func TestEgressLetsARunOutToOnePortOfLocalhost(t *testing.T) {
	allowed, other := listenOnMachine(t), listenOnMachine(t)
	to := addressOf(allowed.Addr())
	f := networktest.Namespaces(t, network.Destination{Host: "localhost", Port: to.Port()}, network.Destination{Host: "127.0.0.1", Port: to.Port()})
	a := attach(t, f, "a")
	reach(t, a, to, allowed)
	refused(t, a, addressOf(other.Addr()))
}

func TestTheTunnelLeadsToPodsServicesAndTheKubeletAlone(t *testing.T) {
	n, _ := newNetwork(t)
	f := networktest.Open(t, n)
	a := attach(t, f, "a")
	pod, kubelet := listen(t, a, 443), listenOnMachine(t)
	publish(t, f, service, corev1.ProtocolTCP, at(a, 443))
	for target, listener := range map[string]net.Listener{
		at(a, 443).String(): pod, service.String(): pod, kubelet.Addr().String(): kubelet,
		at(a, 444).String(): nil, netip.AddrPortFrom(service.Addr(), 81).String(): nil, "name.invalid:80": nil,
	} {
		conn, err := net.Dial("unix", n.Tunnel())
		must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
		response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodConnect})
		must(t, err)
		if connected := response.StatusCode == http.StatusOK; connected != (listener != nil) {
			t.Errorf("%s: got %s", target, response.Status)
		} else if connected {
			answer(t, conn, listener)
		}
		conn.Close()
		response.Body.Close()
	}
}
