package network

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

// Fault impairs the links between two sets of parties. A party's link to itself
// is never impaired. It has one of Delay, Loss, Reset and DNS, or else is a partition.
type Fault struct {
	Parties []history.Party
	// From are the other ends. Empty means everything, the other Parties included.
	From []history.Party
	// SparesAPI leaves the API server out of the other ends.
	SparesAPI bool
	// OneWay impairs only what Parties send: they still hear From. A new
	// connection needs both directions, whichever side dials.
	OneWay bool
	// Delay is added to each impaired direction, and the delays of several faults
	// add up.
	Delay time.Duration
	// Loss is the percentage of the packets that each impaired direction loses. A
	// relay has no packets, and holds data back for as long as TCP would take to resend it.
	Loss int
	// Reset does not go with OneWay.
	Reset *Reset
	// DNS impairs no link, but the answers that Parties get.
	DNS DNSFault
}

// DNSFault is a way in which the cluster's DNS goes wrong.
type DNSFault int

const (
	// FailingDNS answers SERVFAIL.
	FailingDNS DNSFault = iota + 1
	// StaleDNS answers as it would have when the fault began.
	StaleDNS
)

// firstResend is Linux's shortest retransmission timeout, which doubles with each loss.
const firstResend = 200 * time.Millisecond

// impairment is a Fault in force on Links, whose mu guards felt and the counts.
type impairment struct {
	Fault
	links *Links
	felt  bool
	// resets counts the connections that it has doomed, and resetting those whose callers have yet to hear.
	resets int
	// requests counts those that Nth is about.
	requests  int
	resetting sync.WaitGroup
	spent     chan struct{}
}

func (f *Fault) covers(sender, receiver history.Party) bool {
	hits := func(party, other history.Party) bool {
		return slices.Contains(f.Parties, party) && (len(f.From) == 0 || slices.Contains(f.From, other)) && (!f.SparesAPI || other != history.APIServer)
	}
	return sender != receiver && (hits(sender, receiver) || !f.OneWay && hits(receiver, sender))
}

// Impair puts a fault in force, on established connections as on new ones. What a
// partition holds back, closes and resets included, is delivered in order once it has healed.
func (l *Links) Impair(fault Fault) Impairment {
	fault.Parties, fault.From = slices.Clone(fault.Parties), slices.Clone(fault.From)
	i := &impairment{Fault: fault, links: l, spent: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(l.faults, i)
	// A connection that is idle feels it too.
	for k := range l.open {
		l.between(k.caller(), k.server, roundTrip)
	}
	l.announce()
	return i
}

// Heal returns once the resets that the fault has begun have reached their callers.
func (i *impairment) Heal() error {
	defer i.resetting.Wait()
	l := i.links
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = slices.DeleteFunc(l.faults, func(other *impairment) bool { return other == i })
	l.announce()
	return nil
}

func (i *impairment) Felt() (bool, error) {
	i.links.mu.Lock()
	defer i.links.mu.Unlock()
	return i.felt, nil
}

func (i *impairment) Spent() <-chan struct{} { return i.spent }

// link is the two ends of one connection.
type link struct {
	// callers are the parties that may have dialled: one, unless they cannot be
	// told apart, or none. If "" comes first, the caller may be no party at all.
	// Links.mu guards it.
	callers []history.Party
	server  history.Party
	// doomed is set once a Reset has withheld a reply.
	doomed atomic.Bool
}

// caller is the first of callers, or "". It needs Links.mu.
func (k *link) caller() history.Party {
	if len(k.callers) == 0 {
		return ""
	}
	return k.callers[0]
}

// doubt says why the callers cannot be told apart. It needs Links.mu.
func (k *link) doubt() error {
	if k.caller() == "" {
		return fmt.Errorf("a network fault needs to know who wrote to %s, but the caller closed its socket before it could be named", k.server)
	}
	return fmt.Errorf("a network fault needs to know which of %s connected to %s, but they share a process or hide their sockets from this user",
		history.JoinParties(k.callers, ", "), k.server)
}

// direction is a set of the ways along a link.
type direction int

const (
	toServer direction = 1 << iota
	toCaller
	roundTrip = toServer | toCaller
)

// condition is the sum of the faults on a link.
type condition struct {
	cut   bool
	delay time.Duration
	// loss is a sum of percentages, which only tells one state from another.
	loss   int
	resets bool
}

// condition returns the state of a link, and a channel that is closed when it may have changed.
func (l *Links) condition(k *link, way direction) (condition, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.between(k.caller(), k.server, way)
	for i, other := range k.callers {
		if i > 0 && l.doubt == nil && l.between(other, k.server, way) != state {
			l.doubt = k.doubt()
		}
	}
	return state, l.changed
}

func (l *Links) between(caller, server history.Party, way direction) condition {
	var state condition
	l.eachFault(caller, server, way, func(f *impairment) {
		switch {
		case f.Loss > 0:
			state.loss += f.Loss
		case f.Reset != nil:
			state.resets = true
		default:
			state.cut = state.cut || f.Delay == 0
			state.delay += f.Delay
			f.felt = true
		}
	})
	return state
}

// loses decides whether one attempt to cross a link is lost.
func (l *Links) loses(k *link, way direction) (lost bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.eachFault(k.caller(), k.server, way, func(f *impairment) {
		if rand.IntN(100) < f.Loss {
			lost, f.felt = true, true
		}
	})
	return lost
}

// eachFault calls add for each fault and each of the ways that it covers. It needs mu.
func (l *Links) eachFault(caller, server history.Party, way direction, add func(*impairment)) {
	for _, f := range l.faults {
		if way&toServer != 0 && f.covers(caller, server) {
			add(f)
		}
		if way&toCaller != 0 && f.covers(server, caller) {
			add(f)
		}
	}
}

// cross waits until something sent at the given time has crossed the link, and
// reports whether a partition held it up.
func (l *Links) cross(ctx context.Context, k *link, way direction, sent time.Time) (held bool, err error) {
	var resending time.Duration
	for {
		state, changed := l.condition(k, way)
		if state.loss == 0 {
			resending = 0
		}
		var arrived <-chan time.Time
		if state.cut {
			held = true
		} else if wait := state.delay + resending - time.Since(sent); wait > 0 {
			arrived = time.After(wait)
		} else if state.loss > 0 && l.loses(k, way) {
			resending = 2*resending + firstResend
			continue
		} else {
			return held, nil
		}
		select {
		case <-arrived:
		case <-changed:
		case <-ctx.Done():
			return held, ctx.Err()
		case <-l.ctx.Done():
			return held, l.ctx.Err()
		}
	}
}
