package bench_test

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/host/tools"
)

func init() { quiet.Libraries() }

// bareEnvtest starts envtest as kubebuilder's suites do, on the kube-apiserver that Seatrial uses.
func bareEnvtest(b *testing.B) (config *rest.Config, stop func()) {
	b.Helper()
	etcd, err := exec.LookPath("etcd")
	if err != nil {
		b.Fatalf("envtest needs an etcd on PATH, which `make bench` installs: %v", err)
	}
	env := &envtest.Environment{UseExistingCluster: new(false)}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	server := env.ControlPlane.GetAPIServer()
	if server.Path, err = tools.Find(b.Context(), tools.APIServer, tools.Options{}); err != nil {
		b.Fatal(err)
	}
	if env.ControlPlane.KubectlPath, err = tools.Find(b.Context(), tools.Kubectl, tools.Options{}); err != nil {
		b.Fatal(err)
	}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if config, err = env.Start(); err != nil {
		b.Fatal(err)
	}
	return config, func() {
		if err := env.Stop(); err != nil {
			b.Error(err)
		}
	}
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
