package controlplane_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/tools"
)

// The parts of this test share one plane, since each start costs seconds.
func TestAPlaneOfOnesOwn(t *testing.T) {
	t.Parallel()
	cluster := planetest.Own(t)
	server, client := cluster.APIServer(), clientOf(cluster.Plane)
	answers := func(within time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), within)
		defer cancel()
		_, err := client.CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
		return err
	}

	collectorHasBegun := func(t *testing.T, wait func()) {
		collected := false
		unfollow := cluster.FollowProbe(func() { collected = true })
		wait()
		unfollow()
		NewWithT(t).Expect(collected).To(BeTrue(), "the garbage collector has removed nothing yet")
	}

	t.Run("the garbage collector learns of a later CRD before Sync returns", func(t *testing.T) {
		crds, namespace := apiextensions.NewForConfigOrDie(cluster.Config()).CustomResourceDefinitions(), cluster.Namespace(t)
		seen := record(t, cluster.Plane, func(c *history.Change) bool { return c.Kind == "PodTemplate" })
		collectorHasBegun(t, func() {
			must(crds.Create(t.Context(), definition("Late", "lates"), metav1.CreateOptions{}))
			NewWithT(t).Eventually(func() bool {
				return apihelpers.IsCRDConditionTrue(must(crds.Get(t.Context(), "lates.example.com", metav1.GetOptions{})), apiextensionsv1.Established)
			}).Should(BeTrue())
			must(cluster.Sync(t.Context()))
		})
		NewWithT(t).Expect(seen()).To(BeEmpty(), "the probe is in no run's history")
		collectsChildrenOf(t, cluster.Plane, namespace, "Late", "lates")
	})
	t.Run("etcd forgets only what no follower may read", func(t *testing.T) { keepsHistoryForFollowersAlone(t, cluster) })
	t.Run("a frozen API server is silent until it is resumed", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(server.Freeze()).To(Succeed())
		g.Expect(answers(200 * time.Millisecond)).To(MatchError(context.DeadlineExceeded))
		g.Expect(cluster.Sync(t.Context())).To(BeNumerically(">", 1))
		g.Expect(server.Resume()).To(Succeed())
		g.Expect(answers(time.Minute)).To(Succeed())
	})
	t.Run("a stopped API server comes back with its objects and its controllers", func(t *testing.T) {
		g, namespace := NewWithT(t), cluster.Namespace(t)
		server.Stop()
		g.Expect(answers(time.Minute)).To(MatchError(ContainSubstring("connection refused")))
		g.Expect(server.Freeze()).To(MatchError(ContainSubstring("not running")))
		collectorHasBegun(t, func() { g.Expect(server.Start(t.Context())).To(Succeed()) })
		collectsChildrenOf(t, cluster.Plane, namespace, "Late", "lates")
		g.Expect(cluster.Err()).To(Succeed())
	})
	t.Run("it is worn once 64 MB have changed", func(t *testing.T) {
		g, big := NewWithT(t), endpoints("default", "big")
		big.Annotations = map[string]string{"ballast": strings.Repeat("x", 1<<20)}
		wornAfter := func(writes int) bool {
			for range writes {
				g.Expect(cluster.Put(t.Context(), big)).To(Succeed())
			}
			must(cluster.Flush(t.Context()))
			return cluster.Worn()
		}
		g.Expect(wornAfter(56)).To(BeFalse())
		g.Expect(wornAfter(8)).To(BeTrue())
	})
	t.Run("Stop leaves nothing", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(server.Freeze()).To(Succeed())
		g.Expect(cluster.Plane.Stop()).To(Succeed())
		g.Expect(cluster.Done()).To(BeClosed())
		g.Expect(os.ReadDir(cluster.Dir)).To(BeEmpty())
		g.Expect(server.Start(t.Context())).To(MatchError(controlplane.ErrStopped))
		g.Expect(cluster.Sync(t.Context())).Error().To(MatchError(controlplane.ErrStopped))
		g.Expect(cluster.Put(t.Context(), endpoints("default", "e"))).To(MatchError(controlplane.ErrStopped))
	})
}

// options are for a start that is meant to fail.
func options(t *testing.T) controlplane.Options {
	parent := t.TempDir()
	t.Cleanup(func() { NewWithT(t).Expect(os.ReadDir(parent)).To(BeEmpty(), "the failed start left files") })
	return controlplane.Options{Dir: filepath.Join(parent, "p"), ServiceRange: netip.MustParsePrefix("127.255.0.0/24")}
}

// fake puts a script in the place of the API server.
func fake(t *testing.T, script string) tools.Options {
	dir := t.TempDir()
	for _, program := range []tools.Program{tools.APIServer, tools.ControllerManager} {
		must(0, os.WriteFile(filepath.Join(dir, string(program)), []byte("#!/bin/sh\n"+script), 0o755))
	}
	return tools.Options{Dir: dir}
}

func TestAServerThatExitsAsItStartsIsQuoted(t *testing.T) {
	o := options(t)
	o.Tools = fake(t, "echo unknown flag: --new >&2; exit 2")
	NewWithT(t).Expect(controlplane.Start(t.Context(), o)).Error().
		To(MatchError(ContainSubstring("kube-apiserver exited with status 2; its log ends:\n  unknown flag: --new")))
}

func TestAStartThatIsCancelledLeavesNothing(t *testing.T) {
	for _, after := range []time.Duration{0, 20 * time.Millisecond, 400 * time.Millisecond} {
		o := options(t)
		o.Tools = fake(t, "exec /bin/sleep 600")
		ctx, cancel := context.WithTimeout(t.Context(), after)
		NewWithT(t).Expect(controlplane.Start(ctx, o)).Error().To(MatchError(context.DeadlineExceeded))
		cancel()
	}
}

func TestACRDWhoseNamesClashIsNamed(t *testing.T) {
	t.Parallel()
	g, o := NewWithT(t), options(t)
	o.CRDs = []*apiextensionsv1.CustomResourceDefinition{definition("Twin", "firsts"), definition("Twin", "seconds")}
	_, err := controlplane.Start(t.Context(), o)
	rejected, ok := errors.AsType[*controlplane.CRDError](err)
	g.Expect(ok).To(BeTrue(), "%v", err)
	g.Expect(rejected.Name).To(BeElementOf("firsts.example.com", "seconds.example.com"))
	g.Expect(err).To(MatchError(ContainSubstring("already in use")))
}
