package node_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

// polite is a container's command that says when it runs and, on SIGTERM, what its hook has left in a file.
const polite = `command: [sh, -c, 'trap "cat hook; echo term; exit 0" TERM; echo up; sleep 600 & wait']`

func withHooks(image, fields, hooks string) string {
	return fmt.Sprintf("containers: [{name: main, image: %s, lifecycle: {%s}, %s}]", image, hooks, fields)
}

func exitCode(pod *corev1.Pod) int32 {
	return pod.Status.ContainerStatuses[0].State.Terminated.ExitCode
}

func (r *rig) awaitWarning(pod, reason, message string) {
	r.t.Helper()
	r.awaitEventThat(pod, corev1.EventTypeWarning, reason, Equal(message))
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func TestAPreStopSleepIsSatOutThoughTheContainerHasExited(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", withHooks("app", "", "preStop: {sleep: {seconds: 1}}"))
	r.applyPod("b", withHooks("app", "", "preStop: {sleep: {seconds: 3000}}")+"\nterminationGracePeriodSeconds: 3600")
	began := time.Now()
	for _, pod := range []string{"b", "a"} {
		await(r, pod, ready)
		r.deletePod(pod)
		// A fault that changes nothing returns after the kubelet has seen the deletion.
		r.Expect(r.tenant.Resume(pod)).To(Succeed())
		r.Expect(r.tenant.Kill(r.ctx, pod, node.KillOptions{})).To(Succeed())
	}
	r.Expect(exitCode(awaitGone[corev1.Pod](r, "a"))).To(BeEquivalentTo(137))
	r.Expect(time.Since(began)).To(BeNumerically(">=", time.Second))
	r.Expect(r.pod("b")).To(And(Satisfy(terminating), Satisfy(inPhase(corev1.PodRunning)), Not(Satisfy(ready))))
	r.deletePod("b", client.GracePeriodSeconds(1))
	awaitGone[corev1.Pod](r, "b")
}

func TestSIGTERMFollowsAPreStopCommandWhetherOrNotItFails(t *testing.T) {
	r := newRig(t, onHost)
	for pod, code := range map[string]int{"good": 0, "bad": 3} {
		r.applyPod(pod, withHooks("host", polite, fmt.Sprintf("preStop: {exec: {command: [sh, -c, 'sleep 0.1; echo drained > hook; exit %d']}}", code)))
		r.awaitLine("pod/"+pod+"/main", "up")
		r.deletePod(pod)
		r.Expect(exitCode(awaitGone[corev1.Pod](r, pod))).To(BeZero())
		r.Expect(r.lines("pod/" + pod + "/main")).To(Equal([]string{"up", "drained", "term"}))
	}
	r.awaitWarning("bad", "FailedPreStopHook", "PreStopHook failed")
	r.Expect(r.lines(node.LogSource)).To(And(ContainElement(HaveSuffix("pod/bad failed: its command exited with 3")), Not(ContainElement(ContainSubstring("pod/good")))))
}

func TestAPreStopCommandEndsWithItsContainer(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", withHooks("host", `command: [sh, -c, 'until [ -e hook ]; do sleep 0.01; done']`, "preStop: {exec: {command: [sh, -c, 'touch hook; sleep 3000']}}")+
		"\nterminationGracePeriodSeconds: 3600")
	await(r, "a", ready)
	r.deletePod("a")
	r.Expect(exitCode(awaitGone[corev1.Pod](r, "a"))).To(BeZero())
	r.awaitWarning("a", "FailedPreStopHook", "PreStopHook failed")
}

func TestAHookThatUsesUpTheGracePeriodStillLeavesTimeToStop(t *testing.T) {
	r := newRig(t, onHost, scenario.PodRule{Image: "app", StopAfter: 100 * time.Millisecond})
	const grace = "\nterminationGracePeriodSeconds: 1"
	r.applyPod("command", withHooks("host", polite, "preStop: {exec: {command: [sh, -c, 'echo stuck > hook; sleep 600']}}")+grace)
	r.applyPod("sleep", withHooks("app", "", "preStop: {sleep: {seconds: 1}}")+grace)
	r.awaitLine("pod/command/main", "up")
	await(r, "sleep", ready)
	began := time.Now()
	r.deletePod("command")
	r.deletePod("sleep")
	r.Expect(exitCode(awaitGone[corev1.Pod](r, "command"))).To(BeZero())
	r.Expect(time.Since(began)).To(BeNumerically(">=", time.Second))
	r.Expect(r.lines("pod/command/main")).To(Equal([]string{"up", "stuck", "term"}))
	r.Expect(exitCode(awaitGone[corev1.Pod](r, "sleep"))).To(BeZero())
}

func TestASidecarsPreStopHookRunsAtOnceAndItsSIGTERMComesLast(t *testing.T) {
	r := newRig(t, onHost)
	const mount = "volumeMounts: [{name: shared, mountPath: /shared}]"
	r.applyPod("a", `terminationGracePeriodSeconds: 3600
volumes: [{name: shared, emptyDir: {}}]
initContainers: [{name: side, image: host, restartPolicy: Always, command: [sleep, "600"], `+mount+`, lifecycle: {preStop: {exec: {command: [touch, /shared/go]}}}}]
`+withHooks("host", `command: [sleep, "600"], `+mount, "preStop: {exec: {command: [sh, -c, 'until [ -e /shared/go ]; do sleep 0.01; done']}}"))
	await(r, "a", ready)
	r.deletePod("a")
	awaitGone[corev1.Pod](r, "a")
	r.Expect(r.processes()[2:]).To(Equal([]string{"pod/a/main ended", "pod/a/side ended"}))
}

func TestAPostStartHookHoldsBackItsContainerAndTheNext(t *testing.T) {
	r := newRig(t, onHost)
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}}`)
	r.applyPod("a", `volumes: [{name: flags, configMap: {name: flags}}]
containers:
- name: main
  image: host
  command: [sh, -c, 'echo up; exec sleep 600']
  volumeMounts: [{name: flags, mountPath: /flags}]
  lifecycle: {postStart: {exec: {command: [sh, -c, 'until [ -e /flags/go ]; do sleep 0.01; done']}}}
- {name: next, image: app}`)
	pod := await(r, "a", func(p *corev1.Pod) bool {
		return len(p.Status.ContainerStatuses) > 0 && p.Status.ContainerStatuses[0].ContainerID != ""
	})
	r.Expect(pod.Status.Phase).To(Equal(corev1.PodPending))
	r.Expect(pod.Status.ContainerStatuses).To(HaveEach(And(
		HaveField("State.Waiting.Reason", "ContainerCreating"), HaveField("Ready", false), HaveField("Started", HaveValue(BeFalse())),
	)))
	r.Expect(r.processes()).To(Equal([]string{"pod/a/main began"}))
	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {go: ""}}`)
	await(r, "a", ready)
}

func TestADeletionDoesNotWaitForAPostStartHook(t *testing.T) {
	r := newRig(t, onHost)
	for pod, hook := range map[string]string{"command": "exec: {command: [sleep, '600']}", "sleep": "sleep: {seconds: 600}"} {
		r.applyPod(pod, withHooks("host", polite, "postStart: {"+hook+"}")+"\nterminationGracePeriodSeconds: 3600")
		r.awaitLine("pod/"+pod+"/main", "up")
		r.deletePod(pod)
		r.Expect(exitCode(awaitGone[corev1.Pod](r, pod))).To(BeZero())
		all, _ := states[corev1.Pod](r, pod)
		r.Expect(all).NotTo(ContainElement(Satisfy(ready)))
	}
}

func TestAFailedPostStartHookStopsItsContainerUnderTheRestartPolicy(t *testing.T) {
	r := newRig(t, onHost, scenario.PodRule{Image: "app", Exec: []scenario.StubExec{{Matches: "^register", ExitCode: 1}}})
	r.applyPod("stub", withHooks("app", "", "postStart: {exec: {command: [register, now]}}"))
	r.applyPod("once", withHooks("host", `command: [sleep, "600"]`, "postStart: {exec: {command: ['false']}}")+"\nrestartPolicy: Never")
	r.applyPod("typo", withHooks("host", `command: [sleep, "600"]`, "postStart: {exec: {command: [no-such-program]}}"))
	r.applyPod("deaf", withHooks("host", `command: [sleep, "600"]`, "postStart: {httpGet: {port: 18463}}"))
	r.applyPod("side", one+"\ninitContainers: [{name: side, image: app, restartPolicy: Always, lifecycle: {postStart: {exec: {command: [register]}}}}]")
	await(r, "stub", restarted(2))
	await(r, "side", waitingFor("CrashLoopBackOff"))
	r.Expect(exitCode(await(r, "once", inPhase(corev1.PodFailed)))).To(BeEquivalentTo(143))
	for _, pod := range []string{"stub", "once", "typo", "deaf", "side"} {
		r.awaitWarning(pod, "FailedPostStartHook", "PostStartHook failed")
		all, _ := states[corev1.Pod](r, pod)
		r.Expect(all).NotTo(ContainElement(Satisfy(ready)), pod)
	}
	r.Expect(r.processes()).NotTo(ContainElement("pod/side/main began"))
}

func TestAStubPassesTheHooksThatItsRuleDoesNotFailAtOnce(t *testing.T) {
	r := newRig(t, scenario.PodRule{Exec: []scenario.StubExec{{Matches: "^known"}}, HTTP: []scenario.StubHTTP{{Port: 8080, Path: "/known", Status: 500}}})
	for i, handler := range []string{
		"{exec: {command: [unknown]}}", "{exec: {command: [known]}}", "{httpGet: {port: 9090}}", "{httpGet: {port: 8080, path: /known}}", "{sleep: {seconds: 0}}",
	} {
		pod := fmt.Sprint("p", i)
		r.applyPod(pod, withHooks("app", "", "postStart: "+handler+", preStop: "+handler)+"\nterminationGracePeriodSeconds: 3600")
		await(r, pod, ready)
		all, _ := states[corev1.Pod](r, pod)
		r.Expect(all).To(HaveLen(3), "created, bound, ready")
		r.deletePod(pod)
		r.Expect(exitCode(awaitGone[corev1.Pod](r, pod))).To(BeZero())
	}
	r.Expect(r.lines(node.LogSource)).To(BeEmpty())
}

func TestAnHTTPHookReachesItsPodAndTakesAnyAnswer(t *testing.T) {
	r := newRig(t, serves)
	r.applyPod("a", withHooks("server", "ports: [{name: http, containerPort: 18462}], readinessProbe: {httpGet: {port: http}}",
		"preStop: {httpGet: {port: http, path: /hook/stop, scheme: HTTPS}}"))
	await(r, "a", ready)
	r.deletePod("a")
	awaitGone[corev1.Pod](r, "a")
	r.Expect(r.lines("pod/a/main")).To(Equal([]string{"/hook/stop"}))
	r.Expect(r.lines(node.LogSource)).NotTo(ContainElement(ContainSubstring("Hook")))
}

func TestAHookThatOnlyTheImageOrAnotherHostCouldServeIsSkippedAndSaidToBe(t *testing.T) {
	r := newRig(t, scenario.PodRule{Runtime: "process", Command: []string{"sleep", "600"}})
	r.applyPod("a", withHooks("app", "", "postStart: {exec: {command: [sh, -c, /opt/image/register]}}, preStop: {httpGet: {host: 127.0.0.1, port: 18463}}"))
	await(r, "a", ready)
	r.deletePod("a")
	awaitGone[corev1.Pod](r, "a")
	r.Expect(r.lines(node.LogSource)).To(HaveExactElements(
		ContainSubstring(`PostStartHook of container main of pod/a is skipped: ["sh" "-c" "/opt/image/register"]`),
		ContainSubstring("PreStopHook of container main of pod/a is skipped: it is for the host 127.0.0.1"),
	))
}

func TestADeletedPodThatIsFrozenNeitherRunsItsHookNorStopsUntilItResumes(t *testing.T) {
	r := newRig(t, onHost)
	const hook = "preStop: {exec: {command: [sh, -c, 'echo drained > hook']}}"
	pods := []string{"app-left", "host-left", "app-resumed", "host-resumed"}
	for i, pod := range pods {
		r.applyPod(pod, withHooks([]string{"app", "host"}[i%2], polite, hook)+fmt.Sprint("\nterminationGracePeriodSeconds: ", []int{1, 3600}[i/2]))
		await(r, pod, ready)
		if i%2 == 1 {
			r.awaitLine("pod/"+pod+"/main", "up")
		}
		r.Expect(r.tenant.Freeze(pod)).To(Succeed())
		r.deletePod(pod)
	}
	for _, pod := range pods[:2] {
		r.Expect(exitCode(awaitGone[corev1.Pod](r, pod))).To(BeEquivalentTo(137), pod)
	}
	for _, pod := range pods[2:] {
		r.Expect(r.processes()).NotTo(ContainElement("pod/" + pod + "/main ended"))
		r.Expect(r.tenant.Resume(pod)).To(Succeed())
		r.Expect(exitCode(awaitGone[corev1.Pod](r, pod))).To(BeZero(), pod)
	}
	r.Expect(r.lines("pod/host-left/main")).To(Equal([]string{"up"}))
	r.Expect(r.lines("pod/host-resumed/main")).To(Equal([]string{"up", "drained", "term"}))
}
