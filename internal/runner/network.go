package runner

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/scenario"
)

// The networks, and the choice of the better one that a run can have.
const (
	Loopback   = "loopback"
	Namespaces = "namespaces"
	anyNetwork = "auto"
)

// networks start each network, given the scratch directory of its control plane.
var networks = map[string]func(dir string) (network.Network, error){
	Loopback:   func(string) (network.Network, error) { return loopback.New() },
	Namespaces: namespaces.New,
}

// NetworkChoices are the values of --network.
func NetworkChoices() []string { return []string{anyNetwork, Namespaces, Loopback} }

// ChooseNetwork checks the value of --network, or else of SEATRIAL_NETWORK, for Options.
func ChooseNetwork(written string) (string, error) {
	if written = cmp.Or(written, os.Getenv("SEATRIAL_NETWORK")); written != "" && !slices.Contains(NetworkChoices(), written) {
		return "", fmt.Errorf("the network is auto, namespaces or loopback, not %q", written)
	}
	return written, nil
}

// Network is the one that overrides the scenarios' choice, or "".
func (p *Pool) Network() string { return p.options.Network }

// networkOf chooses a run's network. A scenario that says nothing keeps loopback,
// where its programs share 127.0.0.1 with each other and with the machine.
func (p *Pool) networkOf(s *scenario.Scenario, mysql *MySQL) (string, error) {
	at, what, needed := s.NeedsNamespaces()
	asked := cmp.Or(p.options.Network, s.Network, Loopback)
	if s.NeedsDisks() {
		asked = cmp.Or(p.options.Network, s.Network, anyNetwork)
	}
	if needed && p.options.Network == Loopback {
		return "", &check.Inconclusive{Position: at, Message: what + " cannot run with --network loopback"}
	}
	if !needed && asked == Loopback {
		return Loopback, nil
	}

	obstacle := obstacleToNamespaces(s, mysql)
	switch {
	case obstacle == "":
		return Namespaces, nil
	case needed:
		return "", &check.Inconclusive{Position: at, Message: what + " needs a real network, which this run cannot have", Details: []string{obstacle}}
	case asked == Namespaces:
		return "", &check.Inconclusive{Message: "this run cannot have --network namespaces", Details: []string{obstacle}}
	}
	return Loopback, nil
}

// obstacleToNamespaces says why a run cannot have the real network; "" if it can.
func obstacleToNamespaces(s *scenario.Scenario, mysql *MySQL) string {
	if s.HasFunc() {
		return "a `func` controller shares the test's process and so its network; run it with `go`"
	}
	if mysql.mode == onEngine {
		return "a Docker engine's containers cannot join it; use --mysql rootless"
	}
	if err := namespaces.Check(); err != nil {
		return err.Error()
	}
	return ""
}

func (r *Run) openFabric() error {
	notes := r.logs.Writer(node.LogSource)
	options := network.Options{
		Namespace: r.namespace, Dir: r.dir,
		Note:       func(format string, args ...any) { fmt.Fprintf(notes, format+"\n", args...) },
		Unresolved: func(name string) { r.unresolved.Store(name, true) },
	}
	for _, egress := range r.scenario.Egress {
		options.Egress = append(options.Egress, network.Destination{Host: egress.Host, Port: uint16(egress.Port)})
	}
	r.fabric = r.cluster.network.Open(options)
	r.atClose(r.fabric.Close)
	return nil
}

// Dial connects a Go test to the address of a pod or a Service, as the party of `run` steps.
func (r *Run) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if err := r.tenant.RouteServices(ctx); err != nil {
		return nil, err
	}
	return r.fabric.Dial(ctx, history.Commands, address)
}
