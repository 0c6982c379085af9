package network

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

// Fault impairs the links between two sets of parties. A party's link to itself
// is never impaired.
type Fault struct {
	Parties []history.Party
	// From are the other ends. Empty means everything, the other Parties included.
	From []history.Party
	// OneWay impairs only what Parties send: they still hear From. A new
	// connection needs both directions, whichever side dials.
	OneWay bool
	// Delay is added to each impaired direction, and the delays of several faults
	// add up. Zero is a partition.
	Delay time.Duration
}

// impairment is a Fault in force on Links, whose mu guards felt.
type impairment struct {
	Fault
	links *Links
	felt  bool
}

func (f *Fault) covers(sender, receiver history.Party) bool {
	hits := func(party, other history.Party) bool {
		return slices.Contains(f.Parties, party) && (len(f.From) == 0 || slices.Contains(f.From, other))
	}
	return sender != receiver && (hits(sender, receiver) || !f.OneWay && hits(receiver, sender))
}

// Impair puts a fault in force, on established connections as on new ones. What a
// partition holds back, closes and resets included, is delivered in order once it has healed.
func (l *Links) Impair(fault Fault) Impairment {
	fault.Parties, fault.From = slices.Clone(fault.Parties), slices.Clone(fault.From)
	i := &impairment{Fault: fault, links: l}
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

func (i *impairment) Heal() error {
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

// link is the two ends of one connection.
type link struct {
	// callers are the parties that may have dialled: one, unless they cannot be
	// told apart, or none. If "" comes first, the caller may be no party at all.
	// Links.mu guards it.
	callers []history.Party
	server  history.Party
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
	add := func(f *impairment) {
		state.cut = state.cut || f.Delay == 0
		state.delay += f.Delay
		f.felt = true
	}
	for _, f := range l.faults {
		if way&toServer != 0 && f.covers(caller, server) {
			add(f)
		}
		if way&toCaller != 0 && f.covers(server, caller) {
			add(f)
		}
	}
	return state
}

// cross waits until something sent at the given time has crossed the link, and
// reports whether a partition held it up.
func (l *Links) cross(ctx context.Context, k *link, way direction, sent time.Time) (held bool, err error) {
	for {
		state, changed := l.condition(k, way)
		var arrived <-chan time.Time
		if state.cut {
			held = true
		} else if wait := state.delay - time.Since(sent); wait > 0 {
			arrived = time.After(wait)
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
