package node_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/cluster/node"
)

// nodeFailures run side by side on one plane, each on nodes of its own.
var nodeFailures = map[string]func(*rig){
	"a lost node's pods run on, cut off and unreported, until it is back": testLostNode,
	"a pod that is deleted by force runs on until its name is needed":     testOrphan,
	"the out-of-service taint and the Node's deletion free pods":          testFreedPods,
	"a NoExecute taint evicts as tolerations say":                         testTaint,
	"a reboot stops containers and starts the pod anew":                   testReboot,
	"a drain spares DaemonSets and waits for a budget":                    testDrain,
}

const (
	toleratesAll = "\ntolerations: [{operator: Exists}]"
	sleeper      = `containers: [{name: main, image: host, command: [sleep, "600"]}]`
)

func on(node int) string { return fmt.Sprintf("\nnodeName: node-%d", node) }

func unready(pod *corev1.Pod) bool { return !ready(pod) }

// machine gives a Node's readiness, and then its taints.
func (r *rig) machine(name string) (state []string) {
	machine := must(r.typed.CoreV1().Nodes().Get(r.ctx, name, metav1.GetOptions{}))
	i := slices.IndexFunc(machine.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	state = append(state, string(machine.Status.Conditions[i].Status))
	for _, taint := range machine.Spec.Taints {
		state = append(state, taint.ToString())
	}
	return state
}

func (r *rig) taint(name, key string) {
	patch := fmt.Appendf(nil, `{"spec": {"taints": [{"key": %q, "effect": "NoExecute"}]}}`, key)
	must(r.typed.CoreV1().Nodes().Patch(r.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}))
}

// answers reports whether a pod's server does within a time.
func (r *rig) answers(pod string, within time.Duration) bool {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: within}).Get("http://" + r.pod(pod).Status.PodIP + ":18462/")
	return err == nil && response.Body.Close() == nil
}

func testLostNode(r *rig) {
	r.apply(service(""))
	r.applyPod("web", serverContainer+on(1)+toleratesAll)
	r.applyPod("brief", sleeper+on(1)+"\ntolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 4}]")
	r.awaitPublished(1)
	await(r, "brief", ready)

	r.Expect(r.tenant.Lose(r.ctx, "node-1")).To(Succeed())
	r.Expect(r.answers("web", 200*time.Millisecond)).To(BeFalse())
	_, _, err := r.exec("SPDY", "web", "", "true")
	r.Expect(err).To(MatchError(ContainSubstring("no route to node node-1")))
	r.Expect(r.typed.CoreV1().Pods(r.namespace).GetLogs("web", &corev1.PodLogOptions{}).Do(r.ctx).Error()).To(HaveOccurred())
	r.Expect(r.tenant.Kill(r.ctx, "web", node.KillOptions{})).To(Succeed())
	r.applyPod("late", one+on(1)+toleratesAll)

	r.Expect(condition(await(r, "brief", terminating), corev1.DisruptionTarget).Reason).To(Equal("DeletionByTaintManager"))
	r.Expect(r.machine("node-1")).To(ConsistOf("Unknown", "node.kubernetes.io/unreachable:NoSchedule", "node.kubernetes.io/unreachable:NoExecute"))
	r.awaitPublished(0)
	r.Expect(r.pod("web").Status.ContainerStatuses).To(ConsistOf(And(HaveField("Ready", true), HaveField("RestartCount", int32(0)))))
	r.Expect(r.processes()).NotTo(ContainElements(Or(Equal("pod/brief/main ended"), Equal("pod/late/main began"))))

	r.Expect(r.tenant.Reconnect(r.ctx, "node-1")).To(Succeed())
	r.Expect(r.machine("node-1")).To(ConsistOf("True"))
	awaitGone[corev1.Pod](r, "brief")
	await(r, "late", ready)
	await(r, "web", restarted(1))
	r.awaitPublished(1)
	r.Expect(r.answers("web", patience)).To(BeTrue())
}

func testOrphan(r *rig) {
	for _, name := range []string{"a", "b"} {
		r.applyPod(name, serverContainer+on(2))
		await(r, name, ready)
	}
	r.Expect(r.tenant.Lose(r.ctx, "node-2")).To(Succeed())
	r.deletePod("a", client.GracePeriodSeconds(0))
	r.deletePod("b", client.GracePeriodSeconds(0))
	r.applyPod("a", serverContainer+on(3))
	await(r, "a", ready)
	r.Expect(r.answers("a", patience)).To(BeTrue())
	r.Expect(r.processes()[2:]).To(Equal([]string{"pod/a/main ended", "pod/a/main began"}))

	r.Expect(r.tenant.Reconnect(r.ctx, "node-2")).To(Succeed())
	r.Expect(r.processes()[4:]).To(Equal([]string{"pod/b/main ended"}))
}

func testFreedPods(r *rig) {
	r.applyPod("a", one+on(4))
	r.applyPod("b", one+on(5)+toleratesAll)
	await(r, "a", ready)
	await(r, "b", ready)
	r.Expect(r.tenant.Lose(r.ctx, "node-4")).To(Succeed())
	r.Expect(r.tenant.Lose(r.ctx, "node-5")).To(Succeed())
	r.Expect(r.typed.CoreV1().Nodes().Delete(r.ctx, "node-5", metav1.DeleteOptions{})).To(Succeed())
	await(r, "a", unready)
	r.taint("node-4", corev1.TaintNodeOutOfService)
	r.Expect(awaitGone[corev1.Pod](r, "a").Status.Phase).To(Equal(corev1.PodFailed))
	r.Expect(condition(awaitGone[corev1.Pod](r, "b"), corev1.DisruptionTarget).Reason).To(Equal("DeletionByPodGC"))
}

func testTaint(r *rig) {
	r.applyPod("at-once", one+on(6))
	r.applyPod("later", one+on(6)+"\ntolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 20}]")
	r.applyPod("never", one+on(6)+"\ntolerations: [{key: repair, operator: Exists}]")
	await(r, "never", ready)
	tainted := time.Now()
	r.taint("node-6", "repair")
	awaitGone[corev1.Pod](r, "at-once")
	awaitGone[corev1.Pod](r, "later")
	r.Expect(time.Since(tainted)).To(BeNumerically(">=", 500*time.Millisecond))
	r.Expect(r.pod("never")).NotTo(Satisfy(terminating))
}

func testReboot(r *rig) {
	r.applyPod("a", `volumes: [{name: disk, emptyDir: {}}, {name: ram, emptyDir: {medium: Memory}}]
initContainers:
- name: init
  image: host
  volumeMounts: [{name: disk, mountPath: /d}, {name: ram, mountPath: /r}]
  command: [sh, -c, 'printf d >> /d/n; printf r >> /r/n; cat /d/n /r/n; echo']
containers: [{name: main, image: host, command: [sh, -c, 'trap "echo term; exit" TERM; echo up; sleep 600 & wait']}]`+on(7)+toleratesAll)
	r.awaitLine("pod/a/main", "up")
	before := await(r, "a", ready)

	r.Expect(r.tenant.ShutDown(r.ctx, "node-7")).To(Succeed())
	r.Expect(r.processes()).To(ContainElement("pod/a/main ended"))
	r.awaitLine("pod/a/main", "term")
	r.Expect(r.machine("node-7")).To(ConsistOf("False", "node.kubernetes.io/not-ready:NoSchedule", "node.kubernetes.io/not-ready:NoExecute"))
	await(r, "a", unready)

	r.Expect(r.tenant.Boot(r.ctx, "node-7")).To(Succeed())
	r.Expect(r.machine("node-7")).To(ConsistOf("True"))
	after := await(r, "a", ready)
	r.Expect(after).To(And(HaveField("UID", before.UID), Satisfy(restarted(1))))
	r.Expect(r.lines("pod/a/init")).To(Equal([]string{"dr", "ddr"}))
}

func testDrain(r *rig) {
	r.apply(workload("DaemonSet", "minReadySeconds: 0", one+", nodeSelector: {kubernetes.io/hostname: node-8}"))
	r.applyPod("free", one+on(8))
	r.applyPod("guarded", one+on(8))
	r.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: strict}, spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}}`)
	daemon := await(r, "web-", ready)
	await(r, "guarded", ready)

	r.Expect(r.tenant.Cordon(r.ctx, "node-8", true)).To(Succeed())
	r.Expect(r.machine("node-8")).To(ConsistOf("True", "node.kubernetes.io/unschedulable:NoSchedule"))
	ctx, giveUp := context.WithCancel(r.ctx)
	left := make(chan []string, 1)
	go func() { left <- r.tenant.Drain(ctx, "node-8") }()
	r.Expect(condition(awaitGone[corev1.Pod](r, "free"), corev1.DisruptionTarget).Reason).To(Equal("EvictionByEvictionAPI"))
	r.Consistently(left, time.Second).ShouldNot(Receive())
	giveUp()
	r.Expect(<-left).To(ConsistOf(HavePrefix("pod/guarded on node/node-8 was not evicted: The disruption budget strict ")))

	r.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: strict}, spec: {minAvailable: 0, selector: {matchLabels: {app: guarded}}}}`)
	ctx, giveUp = context.WithTimeout(r.ctx, patience)
	defer giveUp()
	r.Expect(r.tenant.Drain(ctx, "node-8")).To(BeEmpty())
	r.Expect(r.pods()).To(ConsistOf(HaveField("UID", daemon.UID)))
	r.Expect(r.tenant.Cordon(r.ctx, "node-8", false)).To(Succeed())
	r.Expect(r.machine("node-8")).To(ConsistOf("True"))
}
