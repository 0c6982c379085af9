package node_test

import (
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func restarted(times int32) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount >= times
	}
}

func TestAStubBecomesReadyInOneStatusWrite(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	r.applyPod("b", one)
	pod := await(r, "a", ready)

	r.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
	r.Expect(pod.Status.Conditions).To(And(HaveLen(5), HaveEach(HaveField("Status", corev1.ConditionTrue))))
	r.Expect(pod.Status.QOSClass).To(Equal(corev1.PodQOSBestEffort))
	r.Expect(pod.Status.ContainerStatuses).To(ConsistOf(And(
		HaveField("Ready", true), HaveField("Started", HaveValue(BeTrue())), HaveField("State.Running", Not(BeNil())),
		HaveField("ImageID", HavePrefix("app@sha256:")), HaveField("RestartCount", BeZero()),
	)))
	r.Expect(netip.MustParseAddr(pod.Status.PodIP).IsLoopback()).To(BeTrue())
	r.Expect(await(r, "b", ready).Status.PodIP).NotTo(Equal(pod.Status.PodIP))
	all, _ := states[corev1.Pod](r, "a")
	r.Expect(all).To(HaveLen(3), "created, bound, ready")
}

func TestReadyAfterShowsARunningPodThatIsNotReadyYet(t *testing.T) {
	const delay = 300 * time.Millisecond
	r := newRig(t, scenario.PodRule{ReadyAfter: delay})
	began := time.Now()
	r.applyPod("a", one)
	await(r, "a", ready)
	r.Expect(time.Since(began)).To(BeNumerically(">=", delay))
	all, _ := states[corev1.Pod](r, "a")
	r.Expect(all).To(ContainElement(Satisfy(func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodRunning && condition(p, corev1.PodReady).Reason == "ContainersNotReady"
	})))
}

func TestAContainerThatKeepsExitingBacksOff(t *testing.T) {
	r := newRig(t, scenario.PodRule{ExitCode: ptr.To(1)})
	r.applyPod("a", one)
	await(r, "a", restarted(3))
	pod := await(r, "a", waitingFor("CrashLoopBackOff"))
	r.Expect(pod.Status.Phase).To(Equal(corev1.PodRunning))
	r.Expect(pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode).To(BeEquivalentTo(1))

	var starts []time.Time
	for _, entry := range r.history.Entries() {
		if entry.Process != nil && entry.Process.Phase == history.Began {
			starts = append(starts, entry.At)
		}
	}
	r.Expect(starts[2].Sub(starts[1])).To(BeNumerically(">=", 250*time.Millisecond))
	r.Expect(starts[3].Sub(starts[2])).To(BeNumerically(">=", 500*time.Millisecond))
}

func TestTheRestartPolicyDecidesWhatAnExitLeadsTo(t *testing.T) {
	r := newRig(t, scenario.PodRule{Pod: "*-zero", ExitCode: ptr.To(0)}, scenario.PodRule{Pod: "*-one", ExitCode: ptr.To(1)})
	for _, c := range []struct {
		pod, policy string
		outcome     func(*corev1.Pod) bool
	}{
		{"always-zero", "Always", restarted(1)},
		{"onfailure-zero", "OnFailure", inPhase(corev1.PodSucceeded)},
		{"onfailure-one", "OnFailure", restarted(1)},
		{"never-zero", "Never", inPhase(corev1.PodSucceeded)},
		{"never-one", "Never", inPhase(corev1.PodFailed)},
	} {
		r.applyPod(c.pod, one+"\nrestartPolicy: "+c.policy)
		await(r, c.pod, c.outcome)
	}
}

func TestInitContainersRunInOrderAndSidecarsStopLast(t *testing.T) {
	r := newRig(t, scenario.PodRule{Container: "first", ReadyAfter: 20 * time.Millisecond}, scenario.PodRule{Container: "main", StopAfter: 20 * time.Millisecond})
	r.applyPod("a", one+"\ninitContainers: [{name: first, image: i}, {name: side, image: i, restartPolicy: Always}, {name: second, image: i}]")
	await(r, "a", ready)
	r.deletePod("a")
	awaitGone[corev1.Pod](r, "a")
	r.Expect(r.processes()).To(Equal([]string{
		"pod/a/first began", "pod/a/first ended", "pod/a/side began", "pod/a/second began", "pod/a/second ended", "pod/a/main began",
		"pod/a/main ended", "pod/a/side ended",
	}))
}

func TestAFailingInitContainerHoldsThePodBack(t *testing.T) {
	r := newRig(t, scenario.PodRule{Container: "init", ExitCode: ptr.To(2)})
	const spec = one + "\ninitContainers: [{name: init, image: i}]"
	r.applyPod("retried", spec)
	r.applyPod("once", spec+"\nrestartPolicy: Never")

	pod := await(r, "retried", waitingFor("CrashLoopBackOff"))
	r.Expect(pod.Status.Phase).To(Equal(corev1.PodPending))
	r.Expect(condition(pod, corev1.PodInitialized).Reason).To(Equal("ContainersNotInitialized"))
	await(r, "once", inPhase(corev1.PodFailed))
	r.Expect(r.processes()).NotTo(ContainElement(ContainSubstring("main")))
}

func TestADeletedPodIsKilledWhenItsGracePeriodEnds(t *testing.T) {
	r := newRig(t, scenario.PodRule{Pod: "slow", StopAfter: time.Hour})
	r.applyPod("slow", one+"\nterminationGracePeriodSeconds: 1")
	r.applyPod("quick", one+"\nterminationGracePeriodSeconds: 3600")
	await(r, "slow", ready)
	await(r, "quick", ready)

	began := time.Now()
	r.deletePod("slow")
	r.deletePod("quick")
	r.Expect(awaitGone[corev1.Pod](r, "quick").Status.Phase).To(Equal(corev1.PodSucceeded))
	r.Expect(awaitGone[corev1.Pod](r, "slow").Status.ContainerStatuses[0].State.Terminated.ExitCode).To(BeEquivalentTo(137))
	r.Expect(time.Since(began)).To(BeNumerically(">=", time.Second))
}

func TestASecondDeletionShortensTheGracePeriod(t *testing.T) {
	r := newRig(t, scenario.PodRule{StopAfter: time.Hour})
	r.applyPod("a", one+"\nterminationGracePeriodSeconds: 3600")
	await(r, "a", ready)
	r.deletePod("a")
	r.deletePod("a", client.GracePeriodSeconds(0))
	r.Eventually(r.processes).Should(ContainElement("pod/a/main ended"))
}

func TestAFinalizerKeepsAPodWhoseContainersHaveEnded(t *testing.T) {
	r := newRig(t)
	r.apply(`{apiVersion: v1, kind: Pod, metadata: {name: a, finalizers: [example.com/keep]}, spec: {` + one + `}}`)
	await(r, "a", ready)
	r.deletePod("a")
	pod := await(r, "a", func(p *corev1.Pod) bool { return ptr.Deref(p.DeletionGracePeriodSeconds, 1) == 0 })
	r.Expect(ready(pod)).To(BeFalse())
	r.Expect(r.objects.Patch(r.ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
	awaitGone[corev1.Pod](r, "a")
}

func TestAPodFailsAtItsActiveDeadline(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one+"\nactiveDeadlineSeconds: 1")
	r.Expect(await(r, "a", inPhase(corev1.PodFailed)).Status.Reason).To(Equal("DeadlineExceeded"))
}

func TestANewImageRestartsTheContainerUnderItsNewRule(t *testing.T) {
	r := newRig(t, scenario.PodRule{Image: "app:1", NeverReady: true})
	r.applyPod("a", one)
	before := await(r, "a", inPhase(corev1.PodRunning))
	r.applyPod("a", "containers: [{name: main, image: app:2}]")
	after := await(r, "a", ready)
	r.Expect(after.Status.ContainerStatuses[0]).To(And(HaveField("Image", "app:2"), HaveField("RestartCount", int32(1))))
	r.Expect(after.Status.PodIP).To(Equal(before.Status.PodIP))
}

func TestAReadinessGateHoldsAPodUntilItsConditionIsTrue(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one+"\nreadinessGates: [{conditionType: example.com/open}]")
	pod := await(r, "a", func(p *corev1.Pod) bool { return condition(p, corev1.PodReady).Reason == "ReadinessGatesNotReady" })
	open := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"example.com/open","status":"True"}]}}`))
	r.Expect(r.objects.Status().Patch(r.ctx, pod, open)).To(Succeed())
	r.Expect(condition(await(r, "a", ready), "example.com/open").Status).To(Equal(corev1.ConditionTrue))
}

func TestAStatusThatSomeoneOverwritesIsPutBack(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	pod := await(r, "a", ready)
	unready := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`))
	r.Expect(r.objects.Status().Patch(r.ctx, pod, unready)).To(Succeed())
	r.Expect(ready(pod)).To(BeFalse())
	await(r, "a", ready)
}

func TestAPodWaitsForTheConfigMapsAndSecretsThatItNames(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", `volumes: [{name: config, configMap: {name: config}}]
containers:
- name: main
  image: app
  volumeMounts: [{name: config, mountPath: /config}]
  env: [{name: P, valueFrom: {secretKeyRef: {name: login, key: password}}}]`)
	event := await(r, "a-", func(e *corev1.Event) bool { return e.Reason == "FailedMount" })
	r.Expect(event.Message).To(ContainSubstring(`configmap "config" not found`))

	r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}`)
	pod := await(r, "a", waitingFor("CreateContainerConfigError"))
	r.Expect(pod.Status.ContainerStatuses[0].State.Waiting.Message).To(Equal(`secret "login" not found`))

	r.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: p}}`)
	await(r, "a", ready)
}
