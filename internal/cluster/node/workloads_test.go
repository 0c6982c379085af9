package node_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
)

// workload is a manifest whose pods have the label app=web.
func workload(kind, spec, podSpec string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: web}
spec: {%s, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s}}}`, kind, spec, podSpec)
}

func (r *rig) pods() []corev1.Pod {
	return must(r.typed.CoreV1().Pods(r.namespace).List(r.ctx, metav1.ListOptions{})).Items
}

func TestADeploymentGetsReadyPodsRollsAndIsCollected(t *testing.T) {
	r := newRig(t)
	r.apply(workload("Deployment", "replicas: 3", one))
	deployment := await(r, "web", func(d *appsv1.Deployment) bool { return d.Status.AvailableReplicas == 3 })

	r.apply(workload("Deployment", "replicas: 3", "containers: [{name: main, image: app:2}]"))
	r.Eventually(r.pods).Should(And(HaveLen(3), HaveEach(And(Satisfy(func(p corev1.Pod) bool { return ready(&p) }), HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Image", "app:2")))))))

	r.Expect(r.objects.Delete(r.ctx, deployment)).To(Succeed())
	r.Eventually(r.pods).Should(BeEmpty())
}

func TestADaemonSetGetsAPodOnEveryNode(t *testing.T) {
	r := newRig(t)
	r.apply(workload("DaemonSet", "minReadySeconds: 0", one))
	await(r, "web", func(d *appsv1.DaemonSet) bool { return d.Status.NumberReady == 9 })
}

const job = `apiVersion: batch/v1
kind: Job
metadata: {name: task}
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, ` + one + `}}}`

func TestAJobOfStubsCompletes(t *testing.T) {
	r := newRig(t)
	r.apply(job)
	done := await(r, "task", func(j *batchv1.Job) bool { return j.Status.CompletionTime != nil })
	r.Expect(done.Status.Succeeded).To(BeEquivalentTo(1))
}

func TestARuleChosenByOwnerFailsAJob(t *testing.T) {
	r := newRig(t, scenario.PodRule{Owner: "Job", ExitCode: ptr.To(3)})
	r.applyPod("bystander", one)
	r.apply(job)
	await(r, "task", func(j *batchv1.Job) bool { return j.Status.Failed == 1 })
	r.Expect(r.pod("task-").Status.ContainerStatuses[0].State.Terminated).To(And(HaveField("ExitCode", int32(3)), HaveField("Reason", "Error")))
	await(r, "bystander", ready)
}

func TestARuleFindsTheOwnerOfAnOwner(t *testing.T) {
	r := newRig(t, scenario.PodRule{Owner: "deployment", NeverReady: true})
	r.apply(workload("Deployment", "replicas: 1", one))
	r.Expect(ready(await(r, "web-", inPhase(corev1.PodRunning)))).To(BeFalse())
}

func TestADisruptionBudgetStopsTheSecondEviction(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	r.applyPod("b", one)
	r.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}`)
	await(r, "all", func(b *policyv1.PodDisruptionBudget) bool { return b.Status.DisruptionsAllowed == 1 })

	evict := func(name string) error {
		return r.typed.PolicyV1().RESTClient().Post().AbsPath("/api/v1/namespaces", r.namespace, "pods", name, "eviction").
			Body(&policyv1.Eviction{ObjectMeta: r.meta(name)}).MaxRetries(0).Do(r.ctx).Error()
	}
	r.Expect(evict("a")).To(Succeed())
	r.Expect(condition(awaitGone[corev1.Pod](r, "a"), corev1.DisruptionTarget).Status).To(Equal(corev1.ConditionTrue))
	r.Expect(evict("b")).To(MatchError(apierrors.IsTooManyRequests, "too many requests"))
}

func TestADeletedNamespaceGoesWithItsPods(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one)
	await(r, "a", ready)
	namespaces := r.typed.CoreV1().Namespaces()
	r.Expect(namespaces.Delete(r.ctx, r.namespace, metav1.DeleteOptions{})).To(Succeed())
	awaitGone[corev1.Pod](r, "a")
	// The namespace controller waits five seconds before each of its two passes.
	r.Eventually(func() error {
		_, err := namespaces.Get(r.ctx, r.namespace, metav1.GetOptions{})
		return err
	}, 2*patience, "100ms").Should(MatchError(apierrors.IsNotFound, "not found"))
}
