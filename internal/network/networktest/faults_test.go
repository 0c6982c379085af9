//go:build linux

package networktest_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

func TestAPartitionFromAllHoldsBothWaysAndHealsWithNoByteLost(t *testing.T) {
	onBoth(t, func(r run) {
		a, b := r.serve("a"), r.serve("b")
		r.publish(new(atomic.Pointer[[]server]), a)
		near, far := r.connect("client", r.service, a)
		fault := r.impair(cut("a"))
		var text strings.Builder
		for i := range 2000 {
			fmt.Fprintln(&text, i)
		}
		near.say(text.String())
		far.say("back")
		far.hearsNothing()
		near.hearsNothing()
		r.blocks("client", a.address)
		r.blocks("client", r.service)
		r.blocks("a", b.address)
		r.connect("client", b.address, b)
		r.must(fault.Heal())
		far.hears(text.String())
		near.hears("back")
	})
}

func TestAPartitionFromSomeSparesTheOthers(t *testing.T) {
	onBoth(t, func(r run) {
		a, b := r.serve("a"), r.serve("b")
		r.impair(cut("a", "b"))
		r.blocks("b", a.address)
		r.blocks("a", b.address)
		r.connect("client", a.address, a)
	})
}

func TestAPartyThatIsCutOneWayStillHears(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		fault := r.impair(network.Fault{Parties: []history.Party{"a"}, OneWay: true})
		for range 50 {
			near.say("heard")
			far.hears("heard")
		}
		far.say("held")
		near.hearsNothing()
		r.blocks("client", a.address)
		r.must(fault.Heal())
		near.hears("held")
	})
}

func TestAPartitionHoldsForAPartysNextAddress(t *testing.T) {
	onBoth(t, func(r run) {
		first := r.serve("a")
		fault := r.impair(cut("a"))
		first.Close()
		next := r.serve("a")
		r.blocks("client", next.address)
		r.must(fault.Heal())
		r.connect("client", next.address, next)
	})
}

func TestAPartysLinkToItselfIsNeverImpaired(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		r.publish(new(atomic.Pointer[[]server]), a)
		faults := []network.Impairment{r.impair(cut("a")), r.impair(cut("a", "a"))}
		r.connect("a", a.address, a)
		r.connect("a", r.service, a)
		for _, fault := range append(faults, r.impair(network.Fault{Parties: []history.Party{"a"}, Delay: time.Hour})) {
			r.wantFelt(fault, false)
		}
	})
}

func TestDelaysAddUpAndKeepTheOrderOnAnEstablishedConnection(t *testing.T) {
	onBoth(t, func(r run) {
		const delay = 40 * time.Millisecond
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		r.impair(network.Fault{Parties: []history.Party{"a"}, Delay: delay})
		r.impair(network.Fault{Parties: []history.Party{"client"}, From: []history.Party{"a"}, Delay: delay, OneWay: true})
		began := time.Now()
		near.talksWith(far)
		if took := time.Since(began); took < 3*delay {
			r.t.Errorf("a round trip took %v, want at least %v", took, 3*delay)
		}
		for i := range 20 {
			near.say(fmt.Sprintln(i))
		}
		for i := range 20 {
			far.hears(fmt.Sprintln(i))
		}
	})
}

func TestHealingADelayDeliversWhatItHolds(t *testing.T) {
	onBoth(t, func(r run) {
		a := r.serve("a")
		near, far := r.connect("client", a.address, a)
		fault := r.impair(network.Fault{Parties: []history.Party{"a"}, Delay: time.Hour})
		near.say("late")
		far.hearsNothing()
		r.must(fault.Heal())
		far.hears("late")
	})
}

func TestAFaultIsFeltByAnIdleConnectionOrANewOneAndByNoOther(t *testing.T) {
	onBoth(t, func(r run) {
		a, b, c := r.serve("a"), r.serve("b"), r.serve("c")
		r.connect("client", a.address, a)
		idle, fresh, none := r.impair(cut("a")), r.impair(cut("b")), r.impair(cut("c", "stranger"))
		r.wantFelt(idle, true)
		r.wantFelt(fresh, false)
		// The dial lasts until the fault has met it: one with a deadline may give up before it has sent anything.
		ctx, cancel := context.WithTimeout(r.t.Context(), limit)
		var dialling sync.WaitGroup
		dialling.Go(func() { _, _ = r.Dial(ctx, "client", b.address) })
		for felt, _ := fresh.Felt(); !felt && ctx.Err() == nil; felt, _ = fresh.Felt() {
			time.Sleep(time.Millisecond)
		}
		cancel()
		dialling.Wait()
		r.connect("client", c.address, c)
		r.must(fresh.Heal())
		r.wantFelt(fresh, true)
		r.wantFelt(none, false)
	})
}

func TestTheLinkToTheAPIHasItsOwnPartysFaults(t *testing.T) {
	onBoth(t, func(r run) {
		near, far := r.api("controller")
		otherNear, otherFar := r.api("other")
		r.impair(cut("controller", "pod"))
		near.talksWith(far)
		for _, fault := range []network.Fault{cut("controller"), cut("controller", history.APIServer), {Parties: []history.Party{"controller"}, Delay: time.Hour}} {
			impairment := r.impair(fault)
			near.say("watch")
			far.hearsNothing()
			otherNear.talksWith(otherFar)
			r.wantFelt(impairment, true)
			r.must(impairment.Heal())
			far.hears("watch")
		}
	})
}
