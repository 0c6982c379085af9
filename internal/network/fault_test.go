//go:build linux

package network_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

func TestAPartitionSilencesJustTheDirectionsThatItNames(t *testing.T) {
	a, b, other := []history.Party{"a"}, []history.Party{"b"}, []history.Party{"other"}
	for name, test := range map[string]struct {
		fault      network.Fault
		toB, fromB bool
	}{
		"the caller from everything":  {fault: network.Fault{Parties: a}},
		"the server from everything":  {fault: network.Fault{Parties: b}},
		"both from everything":        {fault: network.Fault{Parties: []history.Party{"a", "b"}}},
		"the server from the caller":  {fault: network.Fault{Parties: b, From: a}},
		"the caller one way":          {fault: network.Fault{Parties: a, From: b, OneWay: true}, fromB: true},
		"the server one way":          {fault: network.Fault{Parties: b, OneWay: true}, toB: true},
		"the server from a bystander": {fault: network.Fault{Parties: b, From: other}, toB: true, fromB: true},
		"a bystander from everything": {fault: network.Fault{Parties: other}, toB: true, fromB: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			pod := w.newPod("b")
			caller, server := pod.connect("a")
			self, selfServer := pod.connect("b")
			heal := w.Impair(test.fault).Heal
			self.say("me")
			selfServer.hears("me")
			var held []end
			for _, way := range []struct {
				from, to end
				open     bool
			}{{caller, server, test.toB}, {server, caller, test.fromB}} {
				way.from.say("word")
				if way.open {
					way.to.hears("word")
				} else {
					way.to.hearsNothing()
					held = append(held, way.to)
				}
			}
			_ = heal()
			for _, e := range held {
				e.hears("word")
			}
		})
	}
}

func TestTheEndOfAConnectionWaitsForTheHealToo(t *testing.T) {
	for want, linger := range map[error]int{io.EOF: -1, syscall.ECONNRESET: 0} {
		w := newWorld(t)
		pod := w.newPod("b")
		caller, server := pod.dial(), pod.accept()
		server.say("hello")
		caller.hears("hello")
		heal := w.Impair(network.Fault{Parties: []history.Party{"b"}}).Heal
		w.must(server.Conn.(*net.TCPConn).SetLinger(linger))
		server.Close()
		caller.hearsNothing()
		_ = heal()
		caller.endsWith(want)
	}
}

func TestWhatAServerSaidBeforeItDiedArrivesOnceHealed(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	caller, server := pod.connect("a")
	heal := w.Impair(network.Fault{Parties: []history.Party{"b"}, OneWay: true}).Heal
	server.say("committed")
	server.Close()
	for range 3 {
		caller.say("more")
		caller.hearsNothing()
	}
	_ = heal()
	caller.hears("committed")
	caller.endsWith(io.EOF)
}

func TestANewConnectionNeedsBothDirections(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	heal := w.Impair(network.Fault{Parties: []history.Party{"b"}, OneWay: true}).Heal
	ctx, cancel := context.WithTimeout(t.Context(), silence)
	defer cancel()
	if _, err := w.Dial(ctx, "a", pod.address); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("dialling gives %v, want a timeout", err)
	}
	_ = heal()

	cut := w.Impair(network.Fault{Parties: []history.Party{"b"}, OneWay: true})
	heal = cut.Heal
	impatient := pod.dial()
	gomega.NewWithT(t).Eventually(cut.Felt, limit, time.Millisecond).Should(gomega.BeTrue())
	patient := pod.dial()
	impatient.say("never seen")
	patient.say("hello")
	pod.acceptsNothing()
	impatient.Close()
	_ = heal()
	pod.accept().hears("hello")
	pod.acceptsNothing()
}

func TestALinkIsCutUntilItsLastFaultHeals(t *testing.T) {
	w := newWorld(t)
	caller, server := w.newPod("b").connect("a")
	first, second := w.Impair(network.Fault{Parties: []history.Party{"a"}}).Heal, w.Impair(network.Fault{Parties: []history.Party{"a"}}).Heal
	caller.say("hello")
	_ = first()
	_ = first()
	server.hearsNothing()
	_ = second()
	server.hears("hello")
}

func TestDelaysAddUpAndEndWithTheirFaults(t *testing.T) {
	w := newWorld(t)
	caller, server := w.newPod("b").connect("a")
	w.Impair(network.Fault{Parties: []history.Party{"a"}, Delay: 30 * time.Millisecond})
	w.Impair(network.Fault{Parties: []history.Party{"b"}, Delay: 40 * time.Millisecond, OneWay: true})
	began := time.Now()
	caller.say("ping")
	server.hears("ping")
	server.say("pong")
	caller.hears("pong")
	if took := time.Since(began); took < 100*time.Millisecond {
		t.Errorf("the round trip took %s, want 30ms there and 70ms back", took)
	}
	heal := w.Impair(network.Fault{Parties: []history.Party{"a"}, Delay: time.Hour}).Heal
	caller.say("ping")
	server.hearsNothing()
	_ = heal()
	server.hears("ping")
}

func TestWhateverTheFaultsAStreamArrivesWholeAndInOrder(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	caller, server := pod.dial(), pod.accept()
	random := rand.New(rand.NewPCG(7, 0))
	var whole strings.Builder
	chunks := make([]string, 300)
	for i := range chunks {
		chunks[i] = strings.Repeat(string(rune('a'+i%26)), 1+random.IntN(100_000))
		whole.WriteString(chunks[i])
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		heal := func() error { return nil }
		for _, chunk := range chunks {
			if _ = heal(); random.IntN(2) == 0 {
				heal = w.Impair(network.Fault{Parties: []history.Party{"b"}, Delay: time.Duration(random.IntN(3)) * time.Millisecond}).Heal
			}
			if _, err := io.WriteString(caller, chunk); err != nil {
				t.Error(err)
			}
		}
		_ = heal()
		caller.Close()
	})
	server.hears(whole.String())
	server.endsWith(io.EOF)
}

func TestASenderIntoAPartitionIsMadeToWait(t *testing.T) {
	w := newWorld(t)
	caller, _ := w.newPod("b").connect("a")
	w.Impair(network.Fault{Parties: []history.Party{"a"}})
	w.must(caller.SetWriteDeadline(time.Now().Add(300 * time.Millisecond)))
	if n, _ := caller.Write(make([]byte, 64<<20)); n > 17<<20 {
		t.Errorf("%d MiB went into the partition, want no more than the window", n>>20)
	}
}

func TestAListenerInThisProcessIsSubjectToItsLink(t *testing.T) {
	w := newWorld(t)
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	listener := w.Listener(inner, "controller/a/0", "apiserver")
	caller, server := w.hold(net.Dial("tcp", listener.Addr().String())), w.hold(listener.Accept())
	heal := w.Impair(network.Fault{Parties: []history.Party{"controller/a/0"}, From: []history.Party{"apiserver"}}).Heal
	caller.say("GET")
	server.hearsNothing()
	_ = heal()
	server.hears("GET")
	w.must(listener.Close())
	if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("accepting after Close gives %v", err)
	}
}

func TestAFaultIsHitByAnIdleConnectionAndByANewOneOnItsLinksOnly(t *testing.T) {
	w := newWorld(t)
	pod := w.newPod("b")
	caller, server := pod.connect("a")
	caller.say("hello")
	server.hears("hello")
	faults := map[history.Party]network.Impairment{}
	for _, party := range []history.Party{"a", "late", "absent"} {
		faults[party] = w.Impair(network.Fault{Parties: []history.Party{party}, Delay: time.Nanosecond})
	}
	pod.connect("late")
	w.Close()
	hit := map[history.Party]bool{}
	for party, fault := range faults {
		var err error
		hit[party], err = fault.Felt()
		w.must(err)
	}
	if !hit["a"] || !hit["late"] || hit["absent"] {
		t.Errorf("hit: %v, want a and late", hit)
	}
}
