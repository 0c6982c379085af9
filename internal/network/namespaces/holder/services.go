//go:build linux

package holder

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Service is a port that leads to each of its backends in turn.
type Service struct {
	Address netip.AddrPort
	// Protocol is IPPROTO_TCP or IPPROTO_UDP.
	Protocol uint8
	Backends []netip.AddrPort
}

// SetServices replaces all of a router's Services.
type SetServices struct {
	Router   int
	Services []Service
}

func (c SetServices) do(s *state, _ []*os.File) (Reply, error) {
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		if err := r.rules.replace(translations(c.Services)); err != nil {
			return fmt.Errorf("route the Services' addresses: %w", err)
		}
		before := r.services
		r.services = c.Services
		return r.namespace.run(func() error {
			// Else a segment that a partition has put out of its window goes untranslated, and draws a reset.
			return errors.Join(setParameter("netfilter/nf_conntrack_tcp_be_liberal", "1"), forgetFlows(before, c.Services))
		})
	})
}

func translations(services []Service) ruleSet {
	arriving := chain("services", nftables.ChainTypeNAT, nftables.ChainHookPrerouting, nftables.ChainPriorityNATDest)
	leaving := chain("hairpins", nftables.ChainTypeNAT, nftables.ChainHookPostrouting, nftables.ChainPriorityNATSource)
	rules, seen := ruleSet{arriving: nil, leaving: nil}, map[netip.Addr]bool{}
	// This matches nothing. The kernel tracks connections only while some rule translates,
	// and those to the last Service have to outlive it.
	rules.add(leaving, between(netip.IPv4Unspecified(), netip.IPv4Unspecified()), []expr.Any{&expr.Masq{}})
	for _, service := range services {
		port := compare(expr.PayloadBaseTransportHeader, portOffset, expr.CmpOpEq, binaryutil.BigEndian.PutUint16(service.Address.Port()))
		for i, backend := range service.Backends {
			// Each rule takes its share of the connections that the rules before it have left.
			turn := []expr.Any{
				&expr.Numgen{Register: 1, Type: unix.NFT_NG_INCREMENTAL, Modulus: uint32(len(service.Backends) - i)},
				&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: make([]byte, 4)},
			}
			rules.add(arriving, between(netip.Addr{}, service.Address.Addr()), ofProtocol(service.Protocol), port, turn, []expr.Any{
				&expr.Immediate{Register: 1, Data: backend.Addr().AsSlice()},
				&expr.Immediate{Register: 2, Data: binaryutil.BigEndian.PutUint16(backend.Port())},
				&expr.NAT{Type: expr.NATTypeDestNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: 1, RegProtoMin: 2},
			})
			// A pod that reaches itself would otherwise answer itself, past the router.
			if pod := backend.Addr(); !seen[pod] {
				seen[pod] = true
				rules.add(leaving, between(pod, pod), []expr.Any{&expr.Masq{}})
			}
		}
	}
	return rules
}

// forgetFlows lets the datagrams to a Service whose backends have changed find one
// anew. UDP has no close, so they would go the old way for as long as they kept coming.
func forgetFlows(before, after []Service) error {
	var filters []netlink.CustomConntrackFilter
	for _, service := range slices.Concat(before, after) {
		equal := func(other Service) bool {
			return other.Address == service.Address && other.Protocol == service.Protocol && slices.Equal(other.Backends, service.Backends)
		}
		if service.Protocol != unix.IPPROTO_UDP || slices.ContainsFunc(before, equal) && slices.ContainsFunc(after, equal) {
			continue
		}
		filter := &netlink.ConntrackFilter{}
		if err := errors.Join(filter.AddProtocol(service.Protocol), filter.AddIP(netlink.ConntrackOrigDstIP, service.Address.Addr().AsSlice())); err != nil {
			return err
		}
		filters = append(filters, filter)
	}
	if len(filters) == 0 {
		return nil
	}
	_, err := netlink.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, filters...)
	return err
}
