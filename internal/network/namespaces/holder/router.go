//go:build linux

package holder

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"

	"github.com/google/nftables"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// mtu is loopback's, near enough: no packet leaves the machine.
const mtu = 65535

// router is the middle of one run's network. Each host has a link to it and to
// nothing else, so every packet between two hosts passes its rules with the
// sender's own address.
type router struct {
	namespace namespace
	gateway   netip.Addr
	links     *netlink.Handle

	mu     sync.Mutex
	closed bool
	hosts  map[netip.Addr]namespace
	// inhabited are the hosts on which a program has been started.
	inhabited map[netip.Addr]bool
	rules     ruleBook
	services  []Service
	filter    filter
}

// AddRouter begins a run's network.
type AddRouter struct {
	Router  int
	Gateway netip.Addr
	// Local are the addresses for which the router answers unless a host has them,
	// so that dialling a port with no server is refused. All others are unreachable.
	Local []netip.Prefix
}

func (c AddRouter) do(s *state, _ []*os.File) (_ Reply, err error) {
	r := &router{gateway: c.Gateway, hosts: map[netip.Addr]namespace{}, inhabited: map[netip.Addr]bool{}}
	r.namespace, err = newNamespace(func(namespace) (err error) {
		if r.links, err = netlink.NewHandle(unix.NETLINK_ROUTE); err != nil {
			return err
		}
		lo := loopbackLink()
		errs := []error{
			setParameter("ipv4/ip_forward", "1"), setParameter("ipv4/icmp_ratelimit", "0"),
			r.links.LinkSetUp(lo), r.links.AddrAdd(lo, &netlink.Addr{IPNet: alone(c.Gateway)}),
		}
		for _, prefix := range c.Local {
			errs = append(errs, r.links.RouteReplace(&netlink.Route{
				Dst: ipNet(prefix), LinkIndex: lo.Attrs().Index, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST, Table: unix.RT_TABLE_LOCAL,
			}))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		if r.links != nil {
			r.links.Close()
		}
		return Reply{}, fmt.Errorf("make the run's router: %w", err)
	}
	r.rules = ruleBook{router: r.namespace, bodies: map[string]*nftables.Chain{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routers[c.Router] = r
	return Reply{}, nil
}

// RemoveRouter ends a run's network, and whatever still runs in it.
type RemoveRouter struct{ Router int }

func (c RemoveRouter) do(s *state, _ []*os.File) (Reply, error) {
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		s.mu.Lock()
		delete(s.routers, c.Router)
		s.mu.Unlock()
		r.closed = true
		r.links.Close()
		// The kernel keeps this waiting for a grace period, which no run need share.
		defer s.closing.Go(r.rules.close)
		errs := []error{r.evict(slices.Collect(maps.Keys(r.hosts))...), r.filter.close(), r.namespace.Close()}
		for _, host := range r.hosts {
			errs = append(errs, host.Close())
		}
		return errors.Join(errs...)
	})
}

// AddHost gives an address a namespace, with a link to the router.
type AddHost struct{ Place }

func (c AddHost) do(s *state, _ []*os.File) (Reply, error) {
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		host, err := newNamespace(func(host namespace) error { return r.connect(c.Host, host) })
		if err != nil {
			return fmt.Errorf("connect %s to the run's router: %w", c.Host, err)
		}
		r.hosts[c.Host] = host
		return nil
	})
}

// connect runs in the host's namespace.
func (r *router) connect(address netip.Addr, host namespace) error {
	near := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{Name: linkName(address), MTU: mtu, Flags: net.FlagUp, TxQLen: -1},
		PeerName:  "eth0", PeerNamespace: netlink.NsFd(host.fd()), PeerTxQLen: -1,
	}
	if err := r.links.LinkAdd(near); err != nil {
		return err
	}
	inside, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer inside.Close()
	far, err := inside.LinkByName(near.PeerName)
	if err != nil {
		return err
	}
	err = errors.Join(
		inside.LinkSetUp(loopbackLink()), inside.LinkSetUp(far), inside.AddrAdd(far, &netlink.Addr{IPNet: alone(address)}),
		inside.RouteAdd(&netlink.Route{LinkIndex: far.Attrs().Index, Gw: r.gateway.AsSlice(), Flags: int(netlink.FLAG_ONLINK)}),
		r.links.RouteReplace(routeTo(address, near.Index)),
	)
	if err != nil {
		return errors.Join(err, r.links.LinkDel(near))
	}
	// The router's end drops packets until the kernel has noticed its carrier, which asking after it brings about.
	_, err = r.links.LinkByIndex(near.Index)
	return err
}

// routeTo is in the local table, where it is more specific than the router's own addresses.
func routeTo(address netip.Addr, link int) *netlink.Route {
	return &netlink.Route{Dst: alone(address), LinkIndex: link, Scope: netlink.SCOPE_LINK, Table: unix.RT_TABLE_LOCAL}
}

// RemoveHost gives an address back to the router.
type RemoveHost struct{ Place }

func (c RemoveHost) do(s *state, _ []*os.File) (Reply, error) {
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		host, known := r.hosts[c.Host]
		if !known {
			return nil
		}
		defer delete(r.hosts, c.Host)
		// The route outlasts the processes, so that peers hear of their end. The kernel
		// removes the link with the namespace, and keeps nobody waiting.
		return errors.Join(r.evict(c.Host), r.links.RouteDel(routeTo(c.Host, 0)), host.Close())
	})
}

func loopbackLink() netlink.Link {
	return &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1, Name: "lo"}}
}

func linkName(address netip.Addr) string { return fmt.Sprintf("veth%x", address.As4()) }

func alone(address netip.Addr) *net.IPNet { return ipNet(netip.PrefixFrom(address, address.BitLen())) }

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
