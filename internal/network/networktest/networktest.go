// Package networktest gives tests a run's network.
package networktest

import (
	"testing"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/loopback"
	"github.com/seatrial/seatrial/internal/network/namespaces"
)

// Open returns a fabric of n, which is closed when the test ends.
func Open(t testing.TB, n network.Network, egress ...network.Destination) network.Fabric {
	t.Helper()
	fabric := n.Open(network.Options{Namespace: "test", Dir: scratch(t), Egress: egress, Note: t.Logf})
	t.Cleanup(func() { must(t, fabric.Close()) })
	return fabric
}

// Loopback returns a fabric on a loopback network of its own.
func Loopback(t testing.TB) network.Fabric {
	t.Helper()
	n, err := loopback.New()
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return Open(t, n)
}

// Namespaces returns a fabric on a real network of its own, or skips the test.
func Namespaces(t testing.TB, egress ...network.Destination) network.Fabric {
	t.Helper()
	NeedNamespaces(t)
	n, err := namespaces.New(scratch(t))
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return Open(t, n, egress...)
}

// NeedNamespaces skips a test on a host that cannot have the real network.
func NeedNamespaces(t testing.TB) {
	t.Helper()
	if err := namespaces.Check(); err != nil {
		t.Skipf("this host cannot have the real network: %v", err)
	}
}

func scratch(t testing.TB) string {
	t.Helper()
	dir, remove, err := proc.Scratch()
	must(t, err)
	t.Cleanup(func() { must(t, remove()) })
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
