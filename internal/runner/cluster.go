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

// cluster is a control plane with its simulated node, for runs to use.
type cluster struct {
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

func startCluster(ctx context.Context, programs tools.Options, needs *needs) (_ *cluster, err error) {
	c := &cluster{}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.close())
		}
	}()
	dir, remove, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	c.dir = dir
	c.atClose(remove)
	if c.path, err = searchPath(ctx, programs, filepath.Join(dir, "bin")); err != nil {
		return nil, err
	}
	if c.network, err = networks[needs.network](dir); err != nil {
		return nil, err
	}
	c.atClose(c.network.Close)

	c.plane, err = controlplane.Start(ctx, controlplane.Options{
		Tools: programs, CRDs: needs.crds, ServiceRange: c.network.ServiceRange(), Tunnel: c.network.Tunnel(), Dir: filepath.Join(dir, "plane"),
	})
	if err != nil {
		return nil, err
	}
	c.atClose(c.plane.Stop)
	if c.node, err = node.Start(ctx, node.Options{Plane: c.plane, Dir: filepath.Join(dir, "node")}); err != nil {
		return nil, err
	}
	c.atClose(infallible(c.node.Stop))

	config := c.plane.Config()
	config.WarningHandler = rest.NoWarnings{}
	if c.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.kinds, err = kinds.New(config); err != nil {
		return nil, err
	}
	return c, c.kinds.Load()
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
