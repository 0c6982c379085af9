package node_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/node"
)

// The parts of this test do what other runs would feel, on one plane, since each start costs seconds.
func TestASiteOfOnesOwn(t *testing.T) {
	t.Parallel()
	s := startCluster(planetest.Own(t))
	t.Cleanup(s.node.Stop)

	t.Run("a node that is added takes pods once it is uncordoned", func(t *testing.T) {
		r := s.rig(t)
		r.apply(`{apiVersion: v1, kind: Node, metadata: {name: extra}, spec: {unschedulable: true}}`)
		r.applyPod("a", one+`
affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [extra]}]}]}}}`)
		r.Expect(condition(await(r, "a", unschedulable), corev1.PodScheduled).Message).To(ContainSubstring("1 node(s) were unschedulable"))
		r.apply(`{apiVersion: v1, kind: Node, metadata: {name: extra}}`)
		r.Expect(await(r, "a", ready).Spec.NodeName).To(Equal("extra"))
	})
	t.Run("containers restart while the API server is down, and their status follows", func(t *testing.T) {
		r := s.rig(t)
		r.apply(workload("StatefulSet", "replicas: 1", one))
		await(r, "web-0", ready)

		s.APIServer().Kill()
		r.Expect(r.tenant.Kill(r.ctx, "web-0", node.KillOptions{})).To(Succeed())
		r.Eventually(r.processes).Should(HaveLen(3))
		r.Expect(s.APIServer().Start(r.ctx)).To(Succeed())
		await(r, "web-0", restarted(1))

		r.apply(workload("StatefulSet", "replicas: 2", one))
		await(r, "web", func(s *appsv1.StatefulSet) bool { return s.Status.ReadyReplicas == 2 })
	})
	t.Run("nodes fail", func(t *testing.T) {
		for name, test := range nodeFailures {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(s.rig(t, onHost, serves))
			})
		}
	})
}
