// Package planetest lets the tests of a package share one control plane.
//
//	func TestMain(m *testing.M) { planetest.Main(m) }
package planetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
)

// Cluster is a control plane with what it was started on.
type Cluster struct {
	*controlplane.Plane
	Network network.Network
	// Dir is scratch space that goes with the plane.
	Dir string

	removeDir func() error
}

var shared struct {
	crds    []*apiextensionsv1.CustomResourceDefinition
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs the tests, and then stops the shared plane if one of them started it.
// The plane has the given CRDs. A test binary in which Main returns exits with the tests' status.
func Main(m *testing.M, crds ...*apiextensionsv1.CustomResourceDefinition) {
	shared.crds = crds
	m.Run()
	if shared.cluster != nil {
		if err := errors.Join(shared.cluster.Err(), shared.cluster.Stop()); err != nil {
			fmt.Fprintln(os.Stderr, "the shared control plane:", err)
			os.Exit(1)
		}
	}
}

// Shared returns the package's cluster, which it starts on first use.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	shared.once.Do(func() { shared.cluster, shared.err = Start(context.Background(), shared.crds...) })
	if shared.err != nil {
		t.Fatalf("start the shared control plane: %v", shared.err)
	}
	return shared.cluster
}

// Plane returns the shared cluster's control plane.
func Plane(t testing.TB) *controlplane.Plane {
	t.Helper()
	return Shared(t).Plane
}

// Namespace makes a namespace on the shared plane, and purges it when the test ends.
func Namespace(t testing.TB) string {
	t.Helper()
	return Shared(t).Namespace(t)
}

// Own starts a cluster for one test, which may kill its API server.
func Own(t testing.TB, crds ...*apiextensionsv1.CustomResourceDefinition) *Cluster {
	t.Helper()
	cluster, err := Start(t.Context(), crds...)
	if err != nil {
		t.Fatalf("start a control plane: %v", err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	return cluster
}

// Start starts a cluster, which the caller must stop.
func Start(ctx context.Context, crds ...*apiextensionsv1.CustomResourceDefinition) (_ *Cluster, err error) {
	c := &Cluster{}
	if c.Dir, c.removeDir, err = proc.Scratch(); err != nil {
		return nil, err
	}
	if c.Network, err = loopback.New(); err != nil {
		return nil, errors.Join(err, c.removeDir())
	}
	c.Plane, err = controlplane.Start(ctx, controlplane.Options{
		Tools: tools.Options{Progress: os.Stderr}, CRDs: crds, ServiceRange: c.Network.ServiceRange(), Dir: filepath.Join(c.Dir, "plane"),
	})
	if err != nil {
		return nil, errors.Join(err, c.Network.Close(), c.removeDir())
	}
	return c, nil
}

// Stop stops the plane and gives up its addresses and its directory.
func (c *Cluster) Stop() error {
	return errors.Join(c.Plane.Stop(), c.Network.Close(), c.removeDir())
}

// Namespace makes a namespace, and purges it when the test ends.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:8])
	if err := c.CreateNamespace(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Purge(context.Background(), name); err != nil {
			t.Error(err)
		}
	})
	return name
}
