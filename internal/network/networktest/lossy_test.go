//go:build linux

package networktest_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

func resets(party history.Party, how network.Reset, from ...history.Party) network.Fault {
	return network.Fault{Parties: []history.Party{party}, From: from, Reset: &how}
}

func (e end) isReset() {
	e.run.t.Helper()
	if got, err := e.read(1, limit); !errors.Is(err, syscall.ECONNRESET) {
		e.run.t.Fatalf("heard %q, %v, want a reset", got, err)
	}
}

// asksInVain sends a request that arrives, and gets a reset for the reply.
func (e end) asksInVain(server end) {
	e.run.t.Helper()
	e.say("write")
	server.hears("write")
	server.say("done")
	e.isReset()
}

// api returns both ends of a party's connection to the API server.
func (r run) api(party history.Party) (near, far end) {
	host := r.attach(party)
	listener, err := host.ListenForAPI()
	r.must(err)
	near = r.own(host.Dial(r.t.Context(), netip.MustParseAddrPort(listener.Addr().String())))
	return near, server{run: r, listener: listener}.accept()
}

func TestAResetTakesThePlaceOfTheReplyOnOldAndNewConnections(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		r.publish(new(atomic.Pointer[[]server]), a)
		near, far := r.connect("client", a.address, a)
		viaService, behindService := r.connect("client", r.service, a)
		idle, idleFar := r.connect("client", a.address, a)
		fault := r.impair(resets("a", network.Reset{}, "client"))
		far.say("unasked")
		near.hears("unasked")
		r.connect("other", a.address, a)
		r.wantFelt(fault, false)
		near.asksInVain(far)
		r.wantFelt(fault, true)
		viaService.asksInVain(behindService)

		fresh, freshFar := r.dial("client", r.service), a.accept()
		freshFar.say("greeting")
		fresh.hears("greeting")
		fresh.say("write")
		freshFar.hears("write")
		freshFar.say("done")
		r.must(freshFar.Close())
		fresh.isReset()

		far.ends()
		behindService.ends()
		r.must(fault.Heal())
		idle.talksWith(idleFar)
	})
}

func TestAResetSparesTheFirstRepliesAndIsSpentAfterItsTimes(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		fault := r.impair(resets("client", network.Reset{AfterReplies: 1, Times: 2}))
		for range 2 {
			select {
			case <-fault.Spent():
				r.t.Fatal("it is spent too soon")
			default:
			}
			near, far := r.connect("client", a.address, a)
			near.asksInVain(far)
		}
		<-fault.Spent()
		near, far := r.connect("client", a.address, a)
		near.talksWith(far)
	})
}

func TestARefusalKeepsTheNthRequestFromItsServerAndSparesTheAPI(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		api, apiFar := r.api("controller")
		first, firstFar := r.connect("controller", a.address, a)
		second, secondFar := r.connect("controller", a.address, a)
		refusal := resets("controller", network.Reset{Refuse: true, Nth: 3, Times: 1})
		refusal.SparesAPI = true
		fault := r.impair(refusal)
		for _, pair := range [][2]end{{first, firstFar}, {api, apiFar}, {second, secondFar}, {api, apiFar}} {
			pair[0].say("read")
			pair[1].hears("read")
			pair[1].say("done")
			pair[0].hears("done")
		}
		r.wantFelt(fault, false)
		first.say("write")
		first.isReset()
		r.wantFelt(fault, true)
		if got, _ := firstFar.read(1, limit); len(got) > 0 {
			r.t.Errorf("the server heard %q", got)
		}
		second.talksWith(secondFar)
	})
}

func TestHealingAResetDoesNotDeliverTheReplyThatItWithheld(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		fault := r.impair(resets("a", network.Reset{Times: 1}))
		near.say("write")
		far.hears("write")
		far.say("done")
		<-fault.Spent()
		r.must(fault.Heal())
		near.isReset()
	})
}

func TestAResetWaitsForTheRequestAfterATLSHandshake(t *testing.T) {
	certificate := selfSigned(t)
	onBoth(t, func(r run) {
		a := r.serve("a")
		r.impair(resets("a", network.Reset{}))
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			// A server that asks for a certificate sends its tickets after the client's last message.
			config := &tls.Config{Certificates: []tls.Certificate{certificate}, MaxVersion: version, InsecureSkipVerify: true,
				ClientAuth: tls.RequireAnyClientCert, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
			near, far := tls.Client(r.dial("client", a.address), config), tls.Server(a.accept(), config)
			var shaking sync.WaitGroup
			shaking.Go(func() { _ = far.HandshakeContext(r.t.Context()) }) // The client's fails too.
			r.must(near.HandshakeContext(r.t.Context()))
			shaking.Wait()
			for range 3 {
				end{near, r}.hearsNothing()
			}
			end{near, r}.asksInVain(end{far, r})
		}
	})
}

func TestLostPacketsAreSentAgainAndOnlyALossIsFelt(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		all := r.impair(network.Fault{Parties: []history.Party{"a"}, Loss: 100, OneWay: true})
		far.say("lost")
		near.hearsNothing()
		r.becomesFelt(all)
		r.must(all.Heal())
		near.hears("lost")

		b := r.serve("b")
		near, far = r.connect("client", b.address, b)
		unused := r.impair(network.Fault{Parties: []history.Party{"b"}, From: []history.Party{"a"}, Loss: 100})
		some := r.impair(network.Fault{Parties: []history.Party{"b"}, Loss: 5})
		for i, felt := 0, false; !felt; i++ {
			if i == 2000 {
				r.t.Fatal("nothing was lost")
			}
			near.say(fmt.Sprintln(i))
			far.hears(fmt.Sprintln(i))
			felt, _ = some.Felt()
		}
		r.wantFelt(unused, false)
	})
}

func (r run) becomesFelt(fault network.Impairment) {
	r.t.Helper()
	for began := time.Now(); time.Since(began) < limit; time.Sleep(time.Millisecond) {
		if felt, _ := fault.Felt(); felt {
			return
		}
	}
	r.wantFelt(fault, true)
}

func TestTheLinkToTheAPILosesPacketsAndIsReset(t *testing.T) {
	onBoth(t, func(r run) {
		near, far := r.api("controller")
		near.talksWith(far)
		loss := r.impair(network.Fault{Parties: []history.Party{"controller"}, Loss: 100})
		r.wantFelt(loss, false)
		near.say("watch")
		far.hearsNothing()
		r.becomesFelt(loss)
		r.must(loss.Heal())
		far.hears("watch")
		r.impair(resets("controller", network.Reset{}))
		near.asksInVain(far)
	})
}

func selfSigned(t *testing.T) tls.Certificate {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}
