//go:build linux

package namespaces_test

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

func TestAGuardJudgesNewConnectionsAfterTranslationAndSparesTheRest(t *testing.T) {
	f := networktest.Namespaces(t)
	a, b := attach(t, f, "a"), attach(t, f, "b")
	open, shut, onA := listen(t, b, 8080), listen(t, b, 8081), listen(t, a, 80)
	old, err := dial(t, a, at(b, 8081), limit)
	must(t, err)
	defer old.Close()
	must(t, f.Guard(func(attempt network.Attempt) bool {
		return attempt.From.Party == "a" && attempt.To.Party == "b" && attempt.Protocol == corev1.ProtocolTCP && attempt.Port == 8080
	}))
	answer(t, old, shut)
	refused(t, a, service)
	publish(t, f, service, corev1.ProtocolTCP, at(b, 8080))
	reach(t, a, service, open)
	reach(t, b, service, open)
	reach(t, b, at(b, 8081), shut)
	timesOut(t, a, at(b, 8081))
	timesOut(t, b, addressOf(onA.Addr()))
	timesOut(t, attach(t, f, "late"), service)
}

func TestAGuardLetsTheAnswerToADatagramPass(t *testing.T) {
	f := networktest.Namespaces(t)
	must(t, f.Guard(func(attempt network.Attempt) bool {
		return attempt.From.Party == "a" && attempt.Protocol == corev1.ProtocolUDP
	}))
	a, err := namespaces.ListenUDP(attach(t, f, "a"), 53)
	must(t, err)
	defer a.Close()
	b, err := namespaces.ListenUDP(attach(t, f, "b"), 53)
	must(t, err)
	defer b.Close()
	send := func(from, to net.PacketConn, patience time.Duration) error {
		_, err := from.WriteTo([]byte{1}, to.LocalAddr())
		must(t, errors.Join(err, to.SetReadDeadline(time.Now().Add(patience))))
		_, _, err = to.ReadFrom(make([]byte, 1))
		return err
	}
	if err := send(b, a, silence); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("unasked: got %v, want silence", err)
	}
	must(t, send(a, b, limit))
	must(t, send(b, a, limit))
}

func TestAGuardKnowsTheDNSAndWhatLiesOutside(t *testing.T) {
	f := networktest.Namespaces(t, network.Destination{Host: "outside.invalid", Port: 443})
	var last atomic.Pointer[network.Attempt]
	must(t, f.Guard(func(attempt network.Attempt) bool {
		last.Store(&attempt)
		return attempt.To.IsDNS
	}))
	a := attach(t, f, "a")
	address, err := netip.ParseAddr(output(t, a.Start, role("resolve", "A", "outside.invalid")))
	must(t, err)
	for began := time.Now(); last.Load().To.IsDNS && time.Since(began) < limit; {
		timesOut(t, a, netip.AddrPortFrom(address, 443))
	}
	if to := last.Load().To; to.Name != "outside.invalid" || to.Address.IsPrivate() {
		t.Errorf("got %+v, want the name and a public address", to)
	}
}
