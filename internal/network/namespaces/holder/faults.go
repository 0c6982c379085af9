//go:build linux

package holder

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Fault drops the packets that go certain ways, unless it has one of Delay, Loss and Reset.
type Fault struct {
	ID    int
	Ways  []Way
	Delay time.Duration
	// Loss is the percentage that it drops.
	Loss int
	// Reset leaves TCP segments to whoever inspects the ResetQueue.
	Reset bool
	// OneWay lets bare TCP acknowledgements through, so that data still flows the other way.
	OneWay bool
	// Within are the ways between the addresses of one party, which no fault impairs.
	Within []Way
}

// Way is a direction between two addresses. One that is not valid stands for any other.
type Way struct{ From, To netip.Addr }

func (f Fault) cuts() bool { return f.Delay == 0 && f.isCertain() }

// isCertain reports whether every connection that goes its ways feels it.
func (f Fault) isCertain() bool { return f.Loss == 0 && !f.Reset }

func (f Fault) covers(from, to netip.Addr) bool {
	return from != to && !slices.Contains(f.Within, Way{from, to}) && slices.ContainsFunc(f.Ways, func(w Way) bool {
		return (!w.From.IsValid() || w.From == from) && (!w.To.IsValid() || w.To == to)
	})
}

// filter is the faults of one router.
type filter struct {
	faults []Fault
	// felt holds the faults that are known to have met a packet or a connection.
	felt map[int]bool
	// delays is nil until a fault has a delay.
	delays *delayLine
	// lent close the queues that the harness inspects.
	lent []func() error
}

func (f *filter) close() error {
	var errs []error
	for _, closeQueue := range f.lent {
		errs = append(errs, closeQueue())
	}
	if f.delays != nil {
		errs = append(errs, f.delays.close())
	}
	return errors.Join(errs...)
}

// faultChain comes after a Service's address has been translated, and so sees the pod's.
func faultChain() *nftables.Chain {
	return chain("faults", nftables.ChainTypeFilter, nftables.ChainHookPrerouting, nftables.ChainPriorityFilter)
}

// SetFaults replaces all of a router's faults.
type SetFaults struct {
	Router int
	Faults []Fault
	// Spared is an address to which packets pass in any case.
	Spared netip.Addr
}

func (c SetFaults) do(s *state, _ []*os.File) (Reply, error) {
	return Reply{}, s.withRouter(c.Router, func(r *router) (err error) {
		if err := r.readCounters(); err != nil {
			return err
		}
		slow := slices.ContainsFunc(c.Faults, func(f Fault) bool { return f.Delay > 0 })
		if slow && r.filter.delays == nil {
			if r.filter.delays, err = newDelayLine(r.namespace); err != nil {
				return fmt.Errorf("delaying packets needs the kernel's module nfnetlink_queue: %w", err)
			}
		}
		if r.filter.delays != nil {
			r.filter.delays.follow(c.Faults)
		}
		rules := c.rules()
		if anyResets(c.Faults) || anyResets(r.filter.faults) {
			c.addResets(rules)
		}
		if err := r.rules.replace(rules); err != nil {
			if r.filter.delays != nil {
				r.filter.delays.follow(r.filter.faults)
			}
			if slow {
				return fmt.Errorf("delaying packets needs the kernel's modules nft_compat and xt_NFQUEUE: %w", err)
			}
			if anyResets(c.Faults) {
				return fmt.Errorf("resetting connections needs the kernel's modules nft_compat and xt_NFQUEUE, which `sudo modprobe -a` loads: %w", err)
			}
			return err
		}
		r.filter.faults = c.Faults
		return r.findConnections(c.Spared)
	})
}

// rules count for every fault before any has its effect, since the first effect ends the chain.
func (c SetFaults) rules() ruleSet {
	to := faultChain()
	rules := ruleSet{}
	rules.add(to, between(netip.Addr{}, c.Spared), verdict(expr.VerdictAccept))
	each := func(add func(Fault, Way)) {
		for _, fault := range c.Faults {
			for _, way := range fault.Ways {
				add(fault, way)
			}
		}
	}
	for _, fault := range c.Faults {
		for _, way := range fault.Within {
			rules.add(to, between(way.From, way.To), verdict(expr.VerdictAccept))
		}
	}
	each(func(f Fault, way Way) {
		if f.isCertain() {
			rules.add(to, between(way.From, way.To), []expr.Any{&expr.Counter{}}).UserData = []byte(strconv.Itoa(f.ID))
		}
	})
	for _, f := range c.Faults {
		if f.Loss == 0 {
			continue
		}
		// A packet draws once, however many of the fault's ways it goes.
		rules.add(to, drawLot())
		for _, way := range f.Ways {
			rules.add(to, between(way.From, way.To), lotBelow(f.Loss), []expr.Any{&expr.Counter{}}, verdict(expr.VerdictDrop)).UserData = []byte(strconv.Itoa(f.ID))
		}
	}
	each(func(f Fault, way Way) {
		if f.cuts() && !f.OneWay {
			rules.add(to, between(way.From, way.To), verdict(expr.VerdictDrop))
		}
	})
	each(func(f Fault, way Way) {
		if f.cuts() && f.OneWay {
			rules.add(to, between(way.From, way.To), bareAcknowledgement(), verdict(expr.VerdictAccept))
			rules.add(to, between(way.From, way.To), verdict(expr.VerdictDrop))
		}
	})
	each(func(f Fault, way Way) {
		if f.Delay > 0 {
			rules.add(to, between(way.From, way.To), delayQueue.target())
		}
	})
	return rules
}

func (r *router) readCounters() error {
	if r.filter.felt == nil {
		r.filter.felt = map[int]bool{}
	}
	if len(r.filter.faults) == 0 {
		return nil
	}
	rules, err := r.rules.read(faultChain())
	if err != nil {
		return fmt.Errorf("read the faults' counters: %w", err)
	}
	for _, rule := range rules {
		id, err := strconv.Atoi(string(rule.UserData))
		if err != nil {
			continue
		}
		for _, part := range rule.Exprs {
			if counter, ok := part.(*expr.Counter); ok && counter.Packets > 0 {
				r.filter.felt[id] = true
			}
		}
	}
	return nil
}

// findConnections counts a connection that is idle as having felt a fault. A client's
// socket may name a Service, but the server's has the client's own address.
func (r *router) findConnections(spared netip.Addr) error {
	for address, host := range r.hosts {
		if !slices.ContainsFunc(r.filter.faults, func(f Fault) bool { return f.isCertain() && !r.filter.felt[f.ID] }) {
			break
		}
		peers, err := host.peers()
		if err != nil {
			return fmt.Errorf("list the connections of %s: %w", address, err)
		}
		for _, peer := range peers {
			// The gateway is what a pod sees of its own call to a Service.
			if peer == spared || peer == r.gateway || peer.IsLoopback() || slices.ContainsFunc(r.services, func(s Service) bool { return s.Address.Addr() == peer }) {
				continue
			}
			for _, f := range r.filter.faults {
				if f.isCertain() && (f.covers(address, peer) || f.covers(peer, address)) {
					r.filter.felt[f.ID] = true
				}
			}
		}
	}
	return nil
}

// peers lists the far ends of the established TCP connections.
func (n namespace) peers() (peers []netip.Addr, err error) {
	sockets, err := n.sockets(netlink.TCP_ESTABLISHED)
	for _, socket := range sockets {
		if peer, ok := netip.AddrFromSlice(socket.Destination); ok {
			peers = append(peers, peer.Unmap())
		}
	}
	return peers, err
}

// sockets lists the TCP sockets that are in a state.
func (n namespace) sockets(state uint8) (found []netlink.SocketID, err error) {
	err = n.run(func() error {
		for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
			sockets, err := netlink.SocketDiagTCP(family)
			// A kernel may be without IPv6.
			if err != nil && family == unix.AF_INET {
				return err
			}
			for _, socket := range sockets {
				if socket.State == state {
					found = append(found, socket.ID)
				}
			}
		}
		return nil
	})
	return found, err
}

// AskFelt reports whether a fault, in force or not, has met a packet or a connection.
type AskFelt struct{ Router, Fault int }

func (c AskFelt) do(s *state, _ []*os.File) (reply Reply, err error) {
	err = s.withRouter(c.Router, func(r *router) error {
		err := r.readCounters()
		reply.Felt = r.filter.felt[c.Fault]
		return err
	})
	return reply, err
}
