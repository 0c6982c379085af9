package container

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/network"
)

// ApplyFSGroup gives a volume to a pod's fsGroup, if it has one. Where that group
// does not exist, the container's user is ours, and so owns the volume already.
func ApplyFSGroup(host network.Host, pod *corev1.PodSecurityContext, dir string, readOnly bool) error {
	private, ok := host.(network.PrivateHost)
	if !ok || pod == nil || pod.FSGroup == nil || !userns.Mapped().HasGroup(uint32(*pod.FSGroup)) {
		return nil
	}
	return private.GiveToGroup(dir, uint32(*pod.FSGroup), readOnly)
}
