//go:build linux

package holder

import (
	"net/netip"
	"os"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// addResets adds the chains that fill the ResetQueue: one for what the other faults have
// let through, and one for the replies of the servers that listen in the router.
func (c SetFaults) addResets(rules ruleSet) {
	last := nftables.ChainPriorityRef(*nftables.ChainPriorityFilter + 20)
	for name, hook := range map[string]*nftables.ChainHook{"resets": nftables.ChainHookPrerouting, "own-resets": nftables.ChainHookOutput} {
		to := chain(name, nftables.ChainTypeFilter, hook, last)
		rules.add(to, between(netip.Addr{}, c.Spared), verdict(expr.VerdictAccept))
		rules.add(to, between(c.Spared, netip.Addr{}), verdict(expr.VerdictAccept))
		for _, fault := range c.Faults {
			for _, way := range fault.Ways {
				if fault.Reset {
					rules.add(to, between(way.From, way.To), ofProtocol(unix.IPPROTO_TCP), ResetQueue.target())
				}
			}
		}
	}
}

func anyResets(faults []Fault) bool {
	return slices.ContainsFunc(faults, func(f Fault) bool { return f.Reset })
}

// AskListens reports whether a TCP server listens on a port of the host, or else the router, that has an address.
type AskListens struct {
	Router  int
	Address netip.AddrPort
}

func (c AskListens) do(s *state, _ []*os.File) (reply Reply, err error) {
	err = s.withRouter(c.Router, func(r *router) error {
		place, isHost := r.hosts[c.Address.Addr()]
		if !isHost {
			place = r.namespace
		}
		sockets, err := place.sockets(netlink.TCP_LISTEN)
		reply.Listens = slices.ContainsFunc(sockets, func(socket netlink.SocketID) bool { return socket.SourcePort == c.Address.Port() })
		return err
	})
	return reply, err
}
