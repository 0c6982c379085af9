package node_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/scenario"
)

var unpullable = scenario.PodRule{Image: "app:typo", PullFails: true}

func TestAnImageThatCannotBePulledIsTriedAgainAfterABackOffUntilItIsChanged(t *testing.T) {
	r := newRig(t, unpullable)
	r.applyPod("a", "containers: [{name: main, image: app:typo}]")
	r.Eventually(func() (reasons []string) {
		all, _ := states[corev1.Pod](r, "a")
		for _, pod := range all {
			for _, status := range pod.Status.ContainerStatuses {
				reasons = append(reasons, status.State.Waiting.Reason)
			}
		}
		reasons = slices.Compact(reasons)
		return reasons[:min(len(reasons), 4)]
	}).Should(Equal([]string{"ErrImagePull", "ImagePullBackOff", "ErrImagePull", "ImagePullBackOff"}))
	r.Expect(r.pod("a")).To(Satisfy(inPhase(corev1.PodPending)))
	r.awaitEvent("a", "Warning", "Failed", `Failed to pull image "app:typo"`)
	r.awaitEvent("a", "Warning", "Failed", "Error: ErrImagePull")
	r.awaitEvent("a", "Normal", "BackOff", `Back-off pulling image "app:typo"`)
	r.awaitEvent("a", "Warning", "Failed", "Error: ImagePullBackOff")
	events, _ := states[corev1.Event](r, "a-")
	r.Expect(events).To(HaveLen(4))

	r.applyPod("a", one)
	r.Expect(await(r, "a", ready)).NotTo(Satisfy(restarted(1)))
}

func TestAMissingImageThatMayNotBePulledSaysSo(t *testing.T) {
	r := newRig(t, unpullable)
	r.applyPod("a", "containers: [{name: main, image: app:typo, imagePullPolicy: Never}]")
	await(r, "a", waitingFor("ErrImageNeverPull"))
	r.awaitEvent("a", "Warning", "ErrImageNeverPull", `Container image "app:typo" is not present with pull policy of Never`)
}
