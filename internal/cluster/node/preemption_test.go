package node_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func asking(requests string) string {
	return "containers: [{name: main, image: app:1, resources: {requests: {" + requests + "}}}]"
}

const onFirst = "\nnodeSelector: {kubernetes.io/hostname: node-1}"

func TestAPodWaitsForRoomAndOneThatNamesAFullNodeFails(t *testing.T) {
	r := newRig(t)
	r.applyPod("huge", asking("memory: 900Ti"))
	r.Expect(condition(await(r, "huge", unschedulable), corev1.PodScheduled).Message).To(Equal("0/9 nodes are available: 9 Insufficient memory."))

	r.applyPod("first", asking("cpu: 40")+onFirst)
	r.applyPod("second", asking("cpu: 40")+onFirst)
	r.applyPod("forced", asking("cpu: 40")+on(1))
	await(r, "second", unschedulable)
	r.Expect(await(r, "forced", inPhase(corev1.PodFailed)).Status).To(And(
		HaveField("Reason", "OutOfcpu"), HaveField("Message", HaveSuffix("requested: 40000, used: 40000, capacity: 64000"))))
	r.deletePod("first")
	await(r, "second", ready)
	r.Expect(r.processes()).NotTo(ContainElement("pod/forced/main began"))
}

func TestAPodOfHigherPriorityPreemptsAndTheRoomIsKeptForIt(t *testing.T) {
	r := newRig(t)
	r.apply(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS}, value: 100}`)
	r.Eventually(func() error {
		// Admission learns of the class by a watch.
		return r.objects.Create(r.ctx, &corev1.Pod{ObjectMeta: r.meta("trial"), Spec: corev1.PodSpec{
			PriorityClassName: r.namespace, Containers: []corev1.Container{{Name: "main", Image: "app"}},
		}})
	}).Should(Succeed())
	r.applyPod("victim", `containers: [{name: main, image: app:1, resources: {requests: {cpu: 40}}, lifecycle: {preStop: {sleep: {seconds: 1}}}}]`+onFirst)
	await(r, "victim", ready)
	r.applyPod("urgent", asking("cpu: 60")+onFirst+fmt.Sprintf("\npriorityClassName: %s", r.namespace))
	r.applyPod("small", asking("cpu: 10")+onFirst)

	r.Expect(condition(awaitGone[corev1.Pod](r, "victim"), corev1.DisruptionTarget).Reason).To(Equal(corev1.PodReasonPreemptionByScheduler))
	await(r, "urgent", ready)
	all, _ := states[corev1.Pod](r, "urgent")
	r.Expect(all).To(ContainElement(HaveField("Status.NominatedNodeName", "node-1")))
	r.Expect(r.processes()).To(HaveExactElements(HavePrefix("pod/"), HavePrefix("pod/"), "pod/victim/main ended", "pod/urgent/main began"))
	r.Expect(await(r, "small", unschedulable).Spec.NodeName).To(BeEmpty())
}
