// Package doctor finds out what a host can do, by trying each thing once.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
	"github.com/seatrial/seatrial/internal/network/namespaces"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/disk"
)

// Ability is one thing that a scenario may need of its host.
type Ability struct {
	Name string
	// Lack says why the host cannot do it, and how to change that. It is nil if the host can.
	Lack error
}

var errNoNetwork = errors.New("it needs the real network")

// Examine installs nothing. engine says why a Docker engine cannot be used.
func Examine(ctx context.Context, programs tools.Options, engine func(context.Context) error) ([]Ability, error) {
	found, err := tools.List(ctx, programs)
	if err != nil {
		return nil, err
	}
	installed := func(wanted ...tools.Program) (lack error) {
		for _, program := range wanted {
			if !slices.ContainsFunc(found, func(f tools.Found) bool { return f.Program == program && f.Path != "" }) {
				return fmt.Errorf("%s is not installed; a run installs it, and so does `seatrial tools install`", program)
			}
		}
		return nil
	}
	containers := func(_ network.Fabric, host network.PrivateHost) error {
		if err := installed(tools.Crun); err != nil {
			return err
		}
		runtime := container.NewEngine(programs)
		defer runtime.Close()
		return runtime.Check(ctx, host)
	}
	return []Ability{
		{"a control plane and stub pods", installed(tools.APIServer, tools.ControllerManager, tools.Kubectl)},
		{"a local MySQL", installed(tools.MySQLD)},
		{"the loopback network", onLoopback()},
		{"a pod's files for a controller (inCluster)", sandbox.Check()},
		{"the real network (namespaces)", namespaces.Check()},
		{"slow links and resets on the real network", onRealNetwork(delays)},
		{"NetworkPolicy", onRealNetwork(policies)},
		{"containers", onRealNetwork(containers)},
		{"images as their root", onRealNetwork(func(_ network.Fabric, host network.PrivateHost) error { return container.CheckOverlay(host) })},
		{"images that change user or own files as several", onRealNetwork(func(network.Fabric, network.PrivateHost) error { return userns.Mapped().Lack })},
		{"disk faults and the sizes of volumes", onRealNetwork(func(fabric network.Fabric, _ network.PrivateHost) error { return disk.Check(fabric) })},
		{"MySQL on a Docker engine", engine(ctx)},
	}, ctx.Err()
}

func onLoopback() error {
	n, err := loopback.New()
	if err != nil {
		return err
	}
	fabric := n.Open(network.Options{})
	const anyPort = 0
	_, err = fabric.Offer("", netip.AddrPortFrom(n.ServiceRange().Addr().Next(), anyPort), nil)
	return errors.Join(err, fabric.Close(), n.Close())
}

func onRealNetwork(try func(network.Fabric, network.PrivateHost) error) (err error) {
	if namespaces.Check() != nil {
		return errNoNetwork
	}
	dir, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	n, err := namespaces.New(dir)
	if err != nil {
		return err
	}
	fabric := n.Open(network.Options{Dir: dir, Note: func(string, ...any) {}})
	defer func() { err = errors.Join(err, fabric.Close(), n.Close()) }()
	host, err := fabric.Attach("doctor", nil)
	if err != nil {
		return err
	}
	return try(fabric, host.(network.PrivateHost))
}

func policies(fabric network.Fabric, host network.PrivateHost) error {
	listener, err := host.Listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	return fabric.Guard(func(network.Attempt) bool { return true })
}

func delays(fabric network.Fabric, host network.PrivateHost) error {
	// The rules wait until a host has a namespace.
	listener, err := host.Listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	_, err = fabric.Impair(network.Fault{Parties: []history.Party{"doctor"}, Delay: time.Millisecond})
	return err
}
