package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
)

// site is a control plane with its simulated node: a cluster for runs to use.
type site struct {
	cleanup
	plane   *controlplane.Plane
	network network.Network
	node    *node.Node
	kinds   *kinds.Catalog
	objects dynamic.Interface
	// dir holds the runs' scratch directories.
	dir string
	// path is the PATH of the processes that runs start: it leads to our kubectl first.
	path string
}

func startSite(ctx context.Context, programs tools.Options, needs *needs) (_ *site, err error) {
	s := &site{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	dir, remove, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	s.dir = dir
	s.atClose(remove)
	if s.path, err = searchPath(ctx, programs, filepath.Join(dir, "bin")); err != nil {
		return nil, err
	}
	if s.network, err = networks[needs.network](dir); err != nil {
		return nil, err
	}
	s.atClose(s.network.Close)

	s.plane, err = controlplane.Start(ctx, controlplane.Options{
		Tools: programs, CRDs: needs.crds, ServiceRange: s.network.ServiceRange(), Tunnel: s.network.Tunnel(), Dir: filepath.Join(dir, "plane"),
	})
	if err != nil {
		return nil, err
	}
	s.atClose(s.plane.Stop)
	if s.node, err = node.Start(ctx, node.Options{Plane: s.plane, Dir: filepath.Join(dir, "node")}); err != nil {
		return nil, err
	}
	s.atClose(infallible(s.node.Stop))

	config := s.plane.Config()
	config.WarningHandler = rest.NoWarnings{}
	if s.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if s.kinds, err = kinds.New(config); err != nil {
		return nil, err
	}
	return s, s.kinds.Load()
}

// searchPath links kubectl alone into dir, since its own directory may hold anything.
func searchPath(ctx context.Context, programs tools.Options, dir string) (string, error) {
	kubectl, err := tools.Find(ctx, tools.Kubectl, programs)
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	path := strings.Join([]string{dir, filepath.Dir(self), os.Getenv("PATH")}, string(filepath.ListSeparator))
	return path, os.Symlink(kubectl, filepath.Join(dir, "kubectl"))
}
