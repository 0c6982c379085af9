//go:build linux

package namespaces

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// The ranges are those that kubeadm's users know. No packet to them is ever sent on the machine's own network.
var (
	podRange     = netip.MustParsePrefix("10.244.0.0/16")
	serviceRange = netip.MustParsePrefix("10.96.0.0/16")
	// gateway is the router's address, and that of the cluster's DNS.
	gateway = podRange.Addr().Next()
	// apiAddress is that of the Service kubernetes.
	apiAddress = netip.AddrPortFrom(serviceRange.Addr().Next(), 443)
	localhost  = netip.AddrFrom4([4]byte{127, 0, 0, 1})
)

// cluster is the network of one control plane.
type cluster struct {
	holder *holder.Holder
	pool   *network.Pool
	tunnel *tunnel

	mu      sync.Mutex
	opened  int
	fabrics map[*fabric]struct{}
}

// New starts a network. dir is the scratch directory in which containers will leave
// files. Only the network may be able to remove those, so dir goes with it.
func New(dir string) (network.Network, error) {
	h, err := holder.Start(dir)
	if err != nil {
		return nil, err
	}
	c := &cluster{holder: h, pool: network.NewPool(podRange.Addr()), fabrics: map[*fabric]struct{}{}}
	if c.tunnel, err = openTunnel(c); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return c, nil
}

// Contains reports whether an address is one that a run's network may have.
func Contains(address netip.Addr) bool {
	return podRange.Contains(address) || serviceRange.Contains(address) || address == gateway || address.IsLoopback() || address.IsUnspecified()
}

func (c *cluster) ServiceRange() netip.Prefix { return serviceRange }

func (c *cluster) Tunnel() string { return c.tunnel.path }

func (c *cluster) Close() error { return errors.Join(c.tunnel.close(), c.holder.Close()) }

// Check says why this host cannot have the network, and how to allow it.
func Check() error { return check() }

var check = sync.OnceValue(func() (err error) {
	dir, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	const forbidden = "it needs unprivileged user namespaces, which this host forbids; %s: %w"
	n, err := New(dir)
	if err != nil {
		return fmt.Errorf(forbidden, userns.Remedy, err)
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	f := n.Open(network.Options{Dir: dir})
	defer func() { err = errors.Join(err, f.Close()) }()
	switch err := try(f); {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf(forbidden, userns.Remedy, err)
	case err != nil:
		return fmt.Errorf("it needs a writable /proc/sys/net and the kernel's modules veth, nf_tables and nft_nat, which `sudo modprobe -a` loads: %w", err)
	}
	return nil
})

// try does once what every run does.
func try(f network.Fabric) error {
	host, err := f.Attach("check", nil)
	if err != nil {
		return err
	}
	defer host.Close()
	process, err := host.Start(proc.Spec{Path: "/bin/sh", Args: []string{"-c", ":"}})
	if err != nil {
		return err
	}
	<-process.Done()
	return f.Publish("check", []network.Frontend{{
		Address: netip.AddrPortFrom(apiAddress.Addr().Next(), 1), Protocol: corev1.ProtocolTCP, Backends: []netip.AddrPort{netip.AddrPortFrom(host.Address(), 1)},
	}})
}
