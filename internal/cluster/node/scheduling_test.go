package node_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
)

func unschedulable(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

func (r *rig) zoneOf(pod corev1.Pod) string {
	return must(r.typed.CoreV1().Nodes().Get(r.ctx, pod.Spec.NodeName, metav1.GetOptions{})).Labels[corev1.LabelTopologyZone]
}

func TestAControllersPodsSpreadOverZones(t *testing.T) {
	r := newRig(t)
	r.apply(workload("Deployment", "replicas: 3", one))
	await(r, "web", func(d *appsv1.Deployment) bool { return d.Status.ReadyReplicas == 3 })
	pods := r.pods()
	r.Expect([]string{r.zoneOf(pods[0]), r.zoneOf(pods[1]), r.zoneOf(pods[2])}).To(ConsistOf("zone-a", "zone-b", "zone-c"))
}

func TestAPodThatFitsNowhereIsPlacedOnceThereIsRoom(t *testing.T) {
	r := newRig(t)
	const aloof = one + `
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {}}]}}`
	for _, name := range []string{"a", "b", "c", "d"} {
		r.applyPod(name, aloof)
	}
	r.Expect(condition(await(r, "d", unschedulable), corev1.PodScheduled).Message).
		To(Equal("0/9 nodes are available: 9 node(s) didn't match pod anti-affinity rules."))
	vacated := r.zoneOf(*await(r, "b", ready))
	r.deletePod("b")
	r.Expect(r.zoneOf(*await(r, "d", ready))).To(Equal(vacated))
}

func TestASchedulingGateHoldsAPodUntilItIsRemoved(t *testing.T) {
	r := newRig(t)
	r.applyPod("gated", one+"\nschedulingGates: [{name: example.com/wait}]")
	r.applyPod("foreign", one+"\nschedulerName: another")
	r.applyPod("later", one)
	await(r, "later", ready)
	r.Expect(r.pod("gated").Spec.NodeName).To(BeEmpty())
	r.Expect(r.pod("foreign").Spec.NodeName).To(BeEmpty())
	r.Expect(r.lines(node.LogSource)).To(ContainElement(ContainSubstring(`waits for the scheduler "another"`)))

	r.applyPod("gated", one)
	await(r, "gated", ready)
}

func TestRunsTakeNoNoticeOfEachOthersPods(t *testing.T) {
	r := newRig(t)
	other := r.rig(t)
	const exclusive = one + `
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/os, labelSelector: {}, namespaceSelector: {}}]}}`
	r.applyPod("a", exclusive)
	other.applyPod("a", exclusive)
	await(r, "a", ready)
	await(other, "a", ready)

	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{Down: true})).To(Succeed())
	r.Expect(other.pod("a")).To(Satisfy(ready))
}
