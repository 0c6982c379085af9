//go:build linux

package networktest_test

import (
	"errors"
	"io/fs"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
)

func TestAServerIsReachedByAddressAndThroughAServiceInTurns(t *testing.T) {
	onBoth(t, func(r run) {
		servers := []server{r.serve("a"), r.serve("b"), r.serve("c")}
		r.connect("client", servers[1].address, servers[1])
		r.publish(new(atomic.Pointer[[]server]), servers...)
		for i := range 7 {
			r.connect("client", r.service, servers[i%len(servers)])
		}
	})
}

func TestADialIsRefusedWhereNothingListensOrNoBackendIs(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		r.refuses("client", netip.AddrPortFrom(a.Address(), port+1))
		r.refuses("client", netip.AddrPortFrom(r.attach("stub").Address(), port))
		r.refuses("client", r.service)
		var backends atomic.Pointer[[]server]
		r.publish(&backends, a)
		r.publish(&backends)
		r.refuses("client", r.service)
	})
}

func TestAConnectionOutlivesTheChangeAndTheRemovalOfItsService(t *testing.T) {
	onBoth(t, func(r run) {
		a, b := r.serve("a"), r.serve("b")
		var backends atomic.Pointer[[]server]
		r.publish(&backends, a)
		near, far := r.connect("client", r.service, a)
		r.publish(&backends, b)
		r.connect("client", r.service, b)
		near.talksWith(far)
		r.must(r.Publish("service", nil))
		r.refuses("client", r.service)
		near.hearsNothing()
		near.talksWith(far)
	})
}

func TestAnOfferLeadsToThePartysLatestHostUntilItIsClosed(t *testing.T) {
	onBoth(t, func(r run) {
		r.attach("webhook")
		webhook := r.listen("webhook", r.attach("webhook"))
		r.refuses("webhook", r.service)
		offer, err := r.Offer(history.APIServer, r.service, webhook.route)
		r.must(err)
		if _, err := r.Offer(history.APIServer, r.service, webhook.route); err == nil {
			r.t.Error("one address was offered twice")
		}
		for range 10 {
			r.connect(history.APIServer, r.service, webhook)
		}
		fault := r.impair(cut("webhook", history.APIServer))
		r.blocks(history.APIServer, r.service)
		r.must(fault.Heal())
		r.must(offer.Close())
		r.refuses(history.APIServer, r.service)
	})
}

func TestAProgramStartsWithItsStreamsDirectoryAndEnvironment(t *testing.T) {
	onBoth(t, func(r run) {
		var out, errs strings.Builder
		dir, host := r.t.TempDir(), r.attach("a")
		process, err := host.Start(proc.Spec{
			Path: "/bin/sh", Args: []string{"-c", `read line; echo "$line $WORD $PWD"; echo oops >&2; exit 3`},
			Env: []string{"WORD=word"}, Dir: dir, Stdin: strings.NewReader("line\n"), Stdout: &out, Stderr: &errs,
		})
		r.must(err)
		if code := process.ExitCode(); code != 3 || out.String() != "line word "+dir+"\n" || errs.String() != "oops\n" {
			r.t.Errorf("got status %d, output %q and errors %q", code, &out, &errs)
		}
		if _, err := host.Start(proc.Spec{Path: dir + "/missing"}); !errors.Is(err, fs.ErrNotExist) {
			r.t.Errorf("a missing program: got %v", err)
		}
	})
}

func TestAnAddressThatIsTakenOverHasTheNewPartysFaultsAndOutlivesIt(t *testing.T) {
	onBoth(t, func(r run) {
		pod := r.attach("pod")
		host, err := r.TakeOver("controller", pod.Address())
		r.must(err)
		controller := r.listen("controller", host)
		pod.Forward(port, controller.route)
		fault := r.impair(cut("controller"))
		r.blocks("client", controller.address)
		r.must(fault.Heal())
		host.Close()
		host.Close()
		r.connect("client", controller.address, controller)
	})
}

func TestAClosedHostRefuses(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		r.connect("client", a.address, a)
		a.Close()
		r.refuses("client", a.address)
	})
}

func TestCloseEndsConnectionsAndDialsEvenAcrossAPartition(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		r.impair(cut("a"))
		dialled := make(chan error, 1)
		go func() {
			_, err := r.Dial(r.t.Context(), "client", a.address)
			dialled <- err
		}()
		near.hearsNothing()
		r.must(r.Close())
		near.ends()
		far.ends()
		if <-dialled == nil {
			r.t.Error("a dial got through")
		}
	})
}
