package network

import (
	"context"
	"io"
	"net"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

// Network holds the addresses of one control plane. Like the other interfaces
// here, it is safe for concurrent use.
type Network interface {
	// ServiceRange is where the API server takes the addresses of Services from.
	ServiceRange() netip.Prefix
	// Tunnel is a Unix socket on which the API server reaches pods and Services by
	// HTTP CONNECT. It is empty if the API server can dial them itself.
	Tunnel() string
	// Open gives a run its fabric.
	Open(Options) Fabric
	// Close follows that of every fabric.
	Close() error
}

// Options describe a run to its fabric.
type Options struct {
	// Namespace is the run's.
	Namespace string
	// Dir is a scratch directory that outlasts the fabric.
	Dir string
	// Egress is what the run may reach outside its network.
	Egress []Destination
	// Note is told why something cannot be reached, where that need not end the run.
	Note func(format string, args ...any)
	// Unresolved, if set, is told of each name beyond the cluster that the fabric's DNS denies.
	Unresolved func(name string)
}

// Destination is a TCP server outside a run's network.
type Destination struct {
	// Host is a name or an address.
	Host string
	Port uint16
}

// Fabric is the network of one run.
type Fabric interface {
	// Attach gives a party an address. pod says how the party resolves names, and is
	// nil for one that is no pod.
	Attach(party history.Party, pod *corev1.Pod) (Host, error)
	// TakeOver makes a pod's address that of the party which runs in its place.
	TakeOver(party history.Party, address netip.Addr) (Host, error)
	// Publish replaces all that a Service's addresses lead to. Established connections go on.
	Publish(service string, frontends []Frontend) error
	// ServeNames says where the cluster's DNS gets its records, if the fabric has one.
	ServeNames(zone func() clusterdns.Zone)
	// Offer has an address that only the party from dials lead to where route says.
	Offer(from history.Party, address netip.AddrPort, route Route) (io.Closer, error)
	// Dial connects over TCP on behalf of a party in this process, subject to the
	// faults. Across a partition it blocks until that heals or ctx ends.
	Dial(ctx context.Context, party history.Party, address netip.AddrPort) (net.Conn, error)
	// Impair puts a fault in force, on established connections as on new ones.
	Impair(Fault) (Impairment, error)
	// Guard has allows decide on each new connection between two hosts, or from one to the DNS, the
	// API server or the outside. One that it denies is dropped. It is called once at most, and
	// gives [errors.ErrUnsupported] on a fabric that does not route packets.
	Guard(allows func(Attempt) bool) error
	// Err reports a fault that may not have been applied as asked.
	Err() error
	// Close ends every listener and connection.
	Close() error
}

// Frontend is one port of a Service, at one of its addresses.
type Frontend struct {
	Address  netip.AddrPort
	Protocol corev1.Protocol
	// Backends are the pods' addresses, for a fabric that routes packets.
	Backends []netip.AddrPort
	// Route is for a fabric that relays. It is nil while nothing could answer.
	Route Route
}

// Impairment is a fault that has been put in force.
type Impairment interface {
	// Heal ends it.
	Heal() error
	// Felt reports whether a partition or a delay has applied to any connection, open or
	// being opened, and whether another fault has cost a packet, a reply or a true answer.
	Felt() (bool, error)
	// Spent is closed once a Reset has had its Times.
	Spent() <-chan struct{}
}

// Host is where one party runs.
type Host interface {
	// Address is the one that others dial.
	Address() netip.Addr
	// BindAddress is the one on which the party's own servers listen.
	BindAddress() (netip.Addr, error)
	// Forward has a port of Address lead to where route says, which is an address on this host.
	Forward(port uint16, route Route)
	// Start runs a program of the machine's on this host.
	Start(proc.Spec) (*proc.Process, error)
	// Adopt makes the connections of a process and its descendants the party's, until release.
	Adopt(pid int) (release func())
	// Listen takes a free port of this host's 127.0.0.1.
	Listen() (net.Listener, error)
	// ListenForAPI listens where the party will look for the API server, behind their link.
	ListenForAPI() (net.Listener, error)
	// Dial connects over TCP to a server on this host, past every fault.
	Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Close follows the end of the party's processes.
	Close()
}

// PrivateHost is a Host whose ports are its own, and whose programs resolve names
// through the cluster's DNS. Only there can containers run.
type PrivateHost interface {
	Host
	// ResolverFiles are the files in /etc that tell programs about names.
	ResolverFiles() ([]Mount, error)
	// StartAsRoot is Start for the root of the network's user namespace. The mounts
	// are made first, and last as long as a process sees them.
	StartAsRoot(spec proc.Spec, mounts ...Mount) (*proc.Process, error)
	// ShareMounts has every program that the run starts from now on begin with the mounts
	// of the mount namespace at a path, or with the machine's if that is "".
	ShareMounts(namespace string)
	// GiveToGroup makes all in a directory a group's, as a kubelet does for fsGroup.
	GiveToGroup(dir string, group uint32, readOnly bool) error
}

// Mount is a bind mount, unless it has a Type.
type Mount struct{ Source, Target, Type, Options string }
