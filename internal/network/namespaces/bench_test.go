//go:build linux

package namespaces_test

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

const transferSize = 64 << 20

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// stream returns a function that sends transferSize bytes along a connection, and says how many seconds that took.
func stream(b *testing.B, from network.Host, to netip.AddrPort, listener net.Listener) func() float64 {
	near, err := dial(b, from, to, limit)
	must(b, err)
	far, err := listener.Accept()
	must(b, err)
	b.Cleanup(func() { must(b, errors.Join(near.Close(), far.Close())) })
	out, in := make([]byte, 128<<10), make([]byte, 128<<10)
	return func() float64 {
		began, sent := time.Now(), make(chan error, 1)
		go func() {
			var err error
			for i := 0; i < transferSize/len(out) && err == nil; i++ {
				_, err = near.Write(out)
			}
			sent <- err
		}()
		for range transferSize / len(in) {
			_, err := io.ReadFull(far, in)
			must(b, err)
		}
		must(b, <-sent)
		return time.Since(began).Seconds()
	}
}

// BenchmarkThroughput sends from pod to pod through a Service, in turns with a direct
// connection and with the loopback fabric's relay. It reports the medians of the turns' ratios.
func BenchmarkThroughput(b *testing.B) {
	f := networktest.Namespaces(b)
	server := attach(b, f, "server")
	publish(b, f, service, corev1.ProtocolTCP, at(server, 80))
	routed := stream(b, attach(b, f, "client"), service, listen(b, server, 80))

	relaying, listener := networktest.Loopback(b), listenOnMachine(b)
	client, pod := attach(b, relaying, "client"), attach(b, relaying, "server")
	pod.Forward(18473, func() (history.Party, netip.AddrPort, bool) { return "server", addressOf(listener.Addr()), true })
	relayed := stream(b, client, at(pod, 18473), listener)
	direct := stream(b, client, addressOf(listener.Addr()), listener)

	var rates, ofDirect, ofRelay []float64
	for b.Loop() {
		for range 31 {
			plain, own, relay := direct(), routed(), relayed()
			rates, ofDirect, ofRelay = append(rates, transferSize/1e6/own), append(ofDirect, plain/own), append(ofRelay, relay/own)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(rates), "MB/s")
	b.ReportMetric(median(ofDirect), "x-direct")
	b.ReportMetric(median(ofRelay), "x-relay")
}

// BenchmarkRun opens a fabric, runs one program on one host and closes it, on each network in turns.
func BenchmarkRun(b *testing.B) {
	routing, dir := newNetwork(b)
	relaying, err := loopback.New()
	must(b, err)
	defer relaying.Close()
	run := func(n network.Network) float64 {
		began := time.Now()
		f := n.Open(network.Options{Dir: dir})
		host := attach(b, f, "a")
		process, err := host.Start(proc.Spec{Path: "/bin/true"})
		must(b, err)
		<-process.Done()
		host.Close()
		must(b, errors.Join(f.Err(), f.Close()))
		return time.Since(began).Seconds() * 1000
	}
	var routed, relayed []float64
	for b.Loop() {
		for range 51 {
			routed, relayed = append(routed, run(routing)), append(relayed, run(relaying))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(routed), "namespaces-ms")
	b.ReportMetric(median(relayed), "loopback-ms")
}
