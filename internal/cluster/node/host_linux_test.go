package node_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestPodsServicesAndTheKubeletListenOnLoopbackAlone(t *testing.T) {
	r := newRig(t, scenario.PodRule{HTTP: []scenario.StubHTTP{{Port: 18462}}})
	r.apply(service("type: LoadBalancer"))
	r.apply(workload("StatefulSet", "replicas: 1", webContainer))
	r.awaitPublished(1)
	web := await(r, "web", func(s *corev1.Service) bool { return len(s.Status.LoadBalancer.Ingress) == 1 })
	r.Expect(planetest.Listeners(t)).To(And(HaveEach(HavePrefix("127.")), ContainElements(
		r.pod("web-0").Status.PodIP+":18462", HavePrefix(web.Spec.ClusterIP+":"), HavePrefix(web.Status.LoadBalancer.Ingress[0].IP+":"),
	)))
}
