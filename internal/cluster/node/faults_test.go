package node_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/database/mysql"
)

func TestAKillIsOnRecordWhenItReturnsAndTheContainerRestarts(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	await(r, "a", ready)
	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{})).To(Succeed())
	all, _ := states[corev1.Pod](r, "a")
	r.Expect(all[3:]).To(ContainElement(Not(Satisfy(ready))))

	status := await(r, "a", ready).Status.ContainerStatuses[0]
	r.Expect(status.RestartCount).To(BeEquivalentTo(1))
	r.Expect(status.LastTerminationState.Terminated.ExitCode).To(BeEquivalentTo(137))
}

func TestAFaultWaitsForANewPodToBeScheduled(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{})).To(Succeed())
	await(r, "a", restarted(1))
}

func TestAPodThatIsDownStaysDownThroughItsReplacementUntilStart(t *testing.T) {
	r := newRig(t)
	r.apply(workload("StatefulSet", "replicas: 1", one))
	old := await(r, "web-0", ready)
	r.Expect(r.tenant.Kill(r.ctx, "web-0", node.KillOptions{Down: true})).To(Succeed())
	r.Expect(r.pod("web-0")).To(Satisfy(waitingFor("CrashLoopBackOff")))

	r.deletePod("web-0")
	await(r, "web-0", func(p *corev1.Pod) bool { return p.UID != old.UID && waitingFor("ContainerCreating")(p) })
	r.Expect(r.processes()).To(Equal([]string{"pod/web-0/main began", "pod/web-0/main ended"}))
	r.Expect(r.tenant.Start(r.ctx, "web-0")).To(Succeed())
	r.Expect(r.pod("web-0")).To(Satisfy(ready))
}

func TestStopEndsAProcessGracefullyAndKeepsItDown(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `containers: [{name: main, image: host, command: [sh, -c, 'trap "echo bye; exit 0" TERM; echo up; sleep 600 & wait']}]`)
	r.awaitLine("pod/a/main", "up")
	r.Expect(r.tenant.Stop(r.ctx, "a")).To(Succeed())
	r.Expect(r.lines("pod/a/main")).To(Equal([]string{"up", "bye"}))
	r.Expect(r.pod("a")).NotTo(Satisfy(ready))
	r.Expect(r.tenant.Start(r.ctx, "a")).To(Succeed())
	await(r, "a", ready)
}

func TestUnreadyOutlastsARestart(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	r.Expect(r.tenant.SetUnready(r.ctx, "a", true)).To(Succeed())
	r.Expect(r.pod("a")).NotTo(Satisfy(ready))
	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{})).To(Succeed())
	r.Expect(await(r, "a", restarted(1))).NotTo(Satisfy(ready))
	r.Expect(r.tenant.SetUnready(r.ctx, "a", false)).To(Succeed())
	r.Expect(r.pod("a")).To(Satisfy(ready))
}

func TestAFrozenPodDoesNotHearThatItIsToStop(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one+"\nterminationGracePeriodSeconds: 1")
	r.Expect(r.tenant.Freeze("a")).To(Succeed())
	r.deletePod("a")
	r.Expect(awaitGone[corev1.Pod](r, "a").Status.ContainerStatuses[0].State.Terminated.ExitCode).To(BeEquivalentTo(137))
	r.Expect(r.tenant.Resume("a")).To(Succeed())
}

func TestAFaultThatHasNothingToHitSaysWhy(t *testing.T) {
	r := newRig(t)
	r.applyPod("unplaced", one+"\nnodeSelector: {disk: none}")
	r.applyPod("lost", one+"\nnodeName: nowhere")
	r.applyPod("stuck", "containers: [{name: main, image: a, envFrom: [{secretRef: {name: missing}}]}]")
	r.applyPod("stub", one)
	r.apply(job)
	done := await(r, "task-", inPhase(corev1.PodSucceeded))
	for pod, why := range map[string]string{
		"absent": "it does not exist", "unplaced": "it is on no node", "lost": `there is no node "nowhere"`, done.Name: "it has finished",
		"stuck": "all its containers are waiting",
	} {
		r.Expect(r.tenant.Kill(r.ctx, pod, node.KillOptions{})).To(And(MatchError(node.ErrNotRunning), MatchError(ContainSubstring(why))))
		r.Expect(r.tenant.Freeze(pod)).To(And(MatchError(node.ErrNotRunning), MatchError(ContainSubstring(why))))
	}
	await(r, "stub", ready)
	_, err := r.tenant.Server("stub", mysql.Database{}, node.Port{})
	r.Expect(err).To(MatchError(node.ErrNoDatabase))
}
