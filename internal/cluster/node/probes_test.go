package node_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

// failing is a probe that kills at its first try.
const failing = "{exec: {command: ['false']}, periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 1}"

func (r *rig) awaitEvent(pod, kind, reason, message string) {
	r.t.Helper()
	r.awaitEventThat(pod, kind, reason, HavePrefix(message))
}

func (r *rig) awaitEventThat(pod, kind, reason string, message OmegaMatcher) {
	r.t.Helper()
	r.Eventually(func() []*corev1.Event {
		all, _ := states[corev1.Event](r, pod+"-")
		return all
	}).Should(ContainElement(And(HaveField("Type", kind), HaveField("Reason", reason), HaveField("Message", message))))
}

func lastExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	return pod.Status.ContainerStatuses[0].LastTerminationState.Terminated
}

func TestAFailedLivenessProbeStopsItsContainerGracefullyUnderTheRestartPolicy(t *testing.T) {
	r := newRig(t, onHost)
	spec := withHooks("host", polite+", livenessProbe: "+failing, "preStop: {exec: {command: [sh, -c, 'echo drained > hook']}}")
	policies := map[string]string{"always": "Always", "failure": "OnFailure", "never": "Never"}
	for pod, policy := range policies {
		r.applyPod(pod, spec+"\nrestartPolicy: "+policy)
	}
	for _, pod := range []string{"always", "failure"} {
		r.Expect(lastExit(await(r, pod, restarted(1))).ExitCode).To(BeZero())
		r.Expect(r.lines("pod/" + pod + "/main")[:3]).To(Equal([]string{"up", "drained", "term"}))
		r.awaitEvent(pod, "Warning", "Unhealthy", `Liveness probe failed: command ["false"] exits with 1`)
		r.awaitEvent(pod, "Normal", "Killing", "Container main failed liveness probe, will be restarted")
	}
	r.Expect(await(r, "never", inPhase(corev1.PodSucceeded))).NotTo(Satisfy(restarted(1)))
}

func TestAFailedStartupProbeRestartsAContainerThatWasNeverStarted(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `containers: [{name: main, image: host, command: [sleep, "600"], startupProbe: `+failing+`}]`)
	await(r, "a", restarted(1))
	r.awaitEvent("a", "Normal", "Killing", "Container main failed startup probe")
	all, _ := states[corev1.Pod](r, "a")
	r.Expect(all).NotTo(ContainElement(HaveField("Status.ContainerStatuses", ContainElement(HaveField("Started", HaveValue(BeTrue()))))))
}

func TestASidecarLetsTheNextStartOnceItsStartupProbePassesThoughItIsNotReady(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", one+`
initContainers: [{name: side, image: host, restartPolicy: Always, command: [sleep, "600"], startupProbe: {exec: {command: ['true']}}, readinessProbe: `+failing+`}]`)
	r.Expect(await(r, "a", inPhase(corev1.PodRunning))).NotTo(Satisfy(ready))
}

func TestAFrozenServerIsKilledWithinItsProbesOwnGracePeriod(t *testing.T) {
	r := newRig(t, serves)
	r.applyPod("a", `terminationGracePeriodSeconds: 3600
containers:
- name: main
  image: server
  readinessProbe: {httpGet: {port: 18462}}
  livenessProbe: {httpGet: {port: 18462}, periodSeconds: 1, failureThreshold: 1, terminationGracePeriodSeconds: 1}`)
	await(r, "a", ready)
	r.Expect(r.tenant.Freeze("a")).To(Succeed())
	r.Expect(lastExit(await(r, "a", restarted(1)))).To(And(HaveField("ExitCode", int32(137)), HaveField("Reason", "Error")))
	await(r, "a", ready)
}

func TestEndpointsFollowAReadinessProbeBothWays(t *testing.T) {
	r := newRig(t, serves)
	r.apply(service(""))
	r.apply(workload("StatefulSet", "replicas: 1",
		"containers: [{name: main, image: server, ports: [{name: http, containerPort: 18462}], readinessProbe: {httpGet: {port: http}, periodSeconds: 1, failureThreshold: 1}}]"))
	r.awaitPublished(1)
	r.Expect(r.tenant.Freeze("web-0")).To(Succeed())
	r.awaitPublished(0)
	r.awaitEvent("web-0", "Warning", "Unhealthy", "Readiness probe failed")
	r.Expect(r.tenant.Resume("web-0")).To(Succeed())
	r.awaitPublished(1)
	r.Expect(r.pod("web-0")).NotTo(Satisfy(restarted(1)))
}

func TestAProbeThatOnlyTheImageCouldPassKillsNothing(t *testing.T) {
	r := newRig(t, onHost, scenario.PodRule{Image: "other", Runtime: "process", Command: []string{"sleep", "600"}})
	r.applyPod("stub", "containers: [{name: main, image: app, startupProbe: "+failing+", livenessProbe: "+failing+"}]")
	r.applyPod("command", "containers: [{name: main, image: other, livenessProbe: "+failing+"}]")
	r.applyPod("beside", `containers: [{name: main, image: host, command: [sleep, "600"], livenessProbe: `+failing+"}, {name: agent, image: app}]")
	r.awaitLine(node.LogSource, "pod/command is not killed by its liveness probe, which has never passed: a rule's command runs in the image's place")
	r.awaitLine(node.LogSource, "pod/beside is not killed by its liveness probe, which has never passed: container agent beside it")
	for _, pod := range []string{"stub", "command", "beside"} {
		await(r, pod, ready)
	}
	r.Expect(r.processes()).NotTo(ContainElement(HaveSuffix("ended")))
}
