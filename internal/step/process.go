package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
)

// process is a party that can be killed, stopped and frozen.
type process interface {
	// Kill leaves it down until Start, or lets it come back as it would in a cluster.
	Kill(ctx context.Context, down bool) error
	Stop(ctx context.Context) error
	Start(ctx context.Context) error
	Freeze() error
	Resume() error
}

func (ps *Parties) process(party history.Party) (process, error) {
	if name, isPod := party.Pod(); isPod {
		return podProcess{ps.tenant, name}, nil
	}
	switch party {
	case history.Clients:
		return nil, invalidf("traffic can be stopped, started, partitioned or slowed, and nothing else")
	case history.APIServer:
		if !ps.objects.isolated {
			return nil, invalidf("this run shares its API server; set `isolation: cluster`")
		}
		return apiServerProcess{ps.apiServer}, nil
	}
	return controllerProcess{ps.controllers(), party}, nil
}

type podProcess struct {
	tenant *node.Tenant
	name   string
}

func (p podProcess) Kill(ctx context.Context, down bool) error {
	return p.tenant.Kill(ctx, p.name, node.KillOptions{Down: down})
}
func (p podProcess) Stop(ctx context.Context) error  { return p.tenant.Stop(ctx, p.name) }
func (p podProcess) Start(ctx context.Context) error { return p.tenant.Start(ctx, p.name) }
func (p podProcess) Freeze() error                   { return p.tenant.Freeze(p.name) }
func (p podProcess) Resume() error                   { return p.tenant.Resume(p.name) }

type controllerProcess struct {
	launcher *launcher.Launcher
	party    history.Party
}

func (p controllerProcess) Kill(ctx context.Context, down bool) error {
	return p.launcher.Kill(ctx, p.party, down)
}
func (p controllerProcess) Stop(ctx context.Context) error  { return p.launcher.Stop(ctx, p.party) }
func (p controllerProcess) Start(ctx context.Context) error { return p.launcher.Start(ctx, p.party) }
func (p controllerProcess) Freeze() error                   { return p.launcher.Freeze(p.party) }
func (p controllerProcess) Resume() error                   { return p.launcher.Resume(p.party) }

type apiServerProcess struct{ *controlplane.APIServer }

func (p apiServerProcess) Kill(context.Context, bool) error {
	p.APIServer.Kill()
	return nil
}

func (p apiServerProcess) Stop(context.Context) error {
	p.APIServer.Stop()
	return nil
}
