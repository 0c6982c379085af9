package node_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node"
)

func claim(size, more string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}, ` + more + `}}`
}

const usesClaim = one + "\nvolumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"

func bound(c *corev1.PersistentVolumeClaim) bool { return c.Status.Phase == corev1.ClaimBound }

func TestAStatefulSetsPodFindsItsDataAgainUntilItIsWiped(t *testing.T) {
	r := newRig(t, onHost)
	r.apply(workload("StatefulSet",
		"replicas: 1, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]",
		`containers: [{name: main, image: host, volumeMounts: [{name: data, mountPath: /data}], command: [sh, -c, 'printf x >> /data/starts; cat /data/starts; echo; exec sleep 600']}]`))
	starts := func() []string { return r.lines("pod/web-0/main") }
	r.Eventually(starts).Should(Equal([]string{"x"}))
	r.deletePod("web-0")
	r.Eventually(starts).Should(Equal([]string{"x", "xx"}))
	r.Expect(r.tenant.Kill(r.ctx, "web-0", node.KillOptions{Wipe: true})).To(Succeed())
	r.Eventually(starts).Should(Equal([]string{"x", "xx", "x"}))
}

func TestAWipeRunsTheInitContainersAgain(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `volumes: [{name: work, emptyDir: {}}]
initContainers: [{name: init, image: host, volumeMounts: [{name: work, mountPath: /w}], command: [sh, -c, 'echo filled >> /w/f']}]
containers: [{name: main, image: host, volumeMounts: [{name: work, mountPath: /shared}], command: [sh, -c, 'cat /shared/f; exec sleep 600']}]`)
	r.awaitLine("pod/a/main", "filled")
	r.Expect(r.tenant.Kill(r.ctx, "a", node.KillOptions{Wipe: true})).To(Succeed())
	await(r, "a", func(p *corev1.Pod) bool { return ready(p) && restarted(1)(p) })
	r.Eventually(func() []string { return r.lines("pod/a/main") }).Should(Equal([]string{"filled", "filled"}))
}

func TestAClaimGetsTheDefaultClassGrowsAndIsReclaimed(t *testing.T) {
	r := newRig(t)
	r.apply(claim("1Gi", ""))
	first := await(r, "data", bound)
	r.Expect(first.Spec.StorageClassName).To(HaveValue(Equal("standard")))

	r.apply(claim("2Gi", ""))
	await(r, "data", func(c *corev1.PersistentVolumeClaim) bool { return c.Status.Capacity.Storage().String() == "2Gi" })
	await(r, first.Spec.VolumeName, func(v *corev1.PersistentVolume) bool {
		return v.Status.Phase == corev1.VolumeBound && v.Spec.Capacity.Storage().String() == "2Gi"
	})

	r.Expect(r.objects.Delete(r.ctx, first)).To(Succeed())
	awaitGone[corev1.PersistentVolume](r, first.Spec.VolumeName)
}

func TestAClaimInUseOutlastsItsDeletion(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", usesClaim)
	r.Expect(condition(await(r, "a", unschedulable), corev1.PodScheduled).Message).To(ContainSubstring(`persistentvolumeclaim "data" not found`))
	r.apply(claim("1Gi", ""))
	await(r, "a", ready)

	r.Expect(r.objects.Delete(r.ctx, await(r, "data", bound))).To(Succeed())
	await(r, "data", func(c *corev1.PersistentVolumeClaim) bool { return c.DeletionTimestamp != nil })
	r.deletePod("a")
	awaitGone[corev1.PersistentVolumeClaim](r, "data")
}

func TestAClaimWaitsForItsClassAndThenForItsFirstConsumer(t *testing.T) {
	r := newRig(t)
	r.apply(claim("1Gi", "storageClassName: $NS"))
	await(r, "data-", func(e *corev1.Event) bool { return e.Reason == "ProvisioningFailed" })

	r.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer, reclaimPolicy: Retain}`)
	r.applyPod("unrelated", one)
	await(r, "unrelated", ready)
	_, pending := states[corev1.PersistentVolumeClaim](r, "data")
	r.Expect(pending.Status.Phase).To(Equal(corev1.ClaimPending))

	r.applyPod("a", usesClaim)
	await(r, "a", ready)
	used := await(r, "data", bound)
	r.deletePod("a")
	r.Expect(r.objects.Delete(r.ctx, used)).To(Succeed())
	await(r, used.Spec.VolumeName, func(v *corev1.PersistentVolume) bool { return v.Status.Phase == corev1.VolumeReleased })
}

func TestAVolumeMadeByHandIsBoundAndDecidesTheNode(t *testing.T) {
	r := newRig(t)
	r.apply(claim("1Gi", "storageClassName: ''"))
	r.applyPod("a", usesClaim)
	await(r, "a", unschedulable)
	r.apply(`apiVersion: v1
kind: PersistentVolume
metadata: {name: $NS}
spec:
  capacity: {storage: 5Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-7]}]}]}}`)
	r.Expect(await(r, "a", ready).Spec.NodeName).To(Equal("node-7"))
	r.Expect(await(r, "data", bound).Status.Capacity.Storage().String()).To(Equal("5Gi"))
}

func TestAnEphemeralVolumeComesAndGoesWithItsPod(t *testing.T) {
	r := newRig(t)
	r.applyPod("a", one+"\nvolumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]")
	await(r, "a", ready)
	r.deletePod("a")
	awaitGone[corev1.PersistentVolumeClaim](r, "a-v")
}

func TestAHostPathIsNeverTheHostsOwn(t *testing.T) {
	r := newRig(t, onHost)
	r.applyPod("a", `restartPolicy: Never
volumes: [{name: etc, hostPath: {path: /etc}}]
containers: [{name: main, image: host, volumeMounts: [{name: etc, mountPath: /mounted}], command: [sh, -c, 'ls -A /mounted | wc -l']}]`)
	await(r, "a", inPhase(corev1.PodSucceeded))
	r.Expect(strings.Fields(r.lines("pod/a/main")[0])).To(Equal([]string{"0"}))
}
