package node

import (
	"errors"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/disk"
)

// Disks are the volumes that the run's pods have in use, and their faults.
func (t *Tenant) Disks() *disk.Set { return t.tenancy.Disks }

func plainDirectories() *disk.Set {
	return disk.NewSet(disk.Options{Lack: errors.New("it was given no disks")})
}

// diskUser is the pod's name to the disks.
func (pv *podVolumes) diskUser() string { return pv.scope.localName(pv.key) }

// hostDir holds the hostPaths of the pod's machine, which are all on one disk.
func (pv *podVolumes) hostDir() string {
	return filepath.Join(pv.scope.dir, "hosts", pv.pod.Spec.NodeName)
}

// attachDisk puts a volume that containers write to on its disk.
func (pv *podVolumes) attachDisk(volume *corev1.Volume) error {
	dir, size := pv.dataDir(volume), int64(0)
	switch claim, isClaim := claimOf(pv.pod, volume); {
	case isClaim:
		pv.mirror.mu.Lock()
		if bound := pv.mirror.boundVolume(pv.mirror.claims[claim]); bound != nil {
			size = bound.Spec.Capacity.Storage().Value()
		}
		pv.mirror.mu.Unlock()
	case volume.HostPath != nil:
		dir = pv.hostDir()
	case volume.EmptyDir != nil && volume.EmptyDir.SizeLimit != nil:
		size = volume.EmptyDir.SizeLimit.Value()
	}
	return pv.scope.tenancy.Disks.Attach(pv.diskUser(), dir, size)
}

// detachDisks follows the end of the pod's containers.
func (pv *podVolumes) detachDisks() {
	if err := pv.scope.tenancy.Disks.Detach(pv.diskUser()); err != nil {
		pv.scope.fail(fmt.Errorf("unmount the volumes of %s: %w", pv.party, err))
	}
}

// resizeDisk follows the expansion of a volume.
func (s *runScope) resizeDisk(volume *corev1.PersistentVolume) error {
	return s.tenancy.Disks.Resize(s.volumeDir(volume), volume.Spec.Capacity.Storage().Value())
}

// restorePower follows the end of the pod's containers. It leaves what was synced, and nothing of what was in memory.
func (pv *podVolumes) restorePower() error {
	err := pv.scope.tenancy.Disks.RestorePower(pv.diskUser())
	for i := range pv.pod.Spec.Volumes {
		if volume := &pv.pod.Spec.Volumes[i]; volume.EmptyDir != nil && volume.EmptyDir.Medium != corev1.StorageMediumDefault {
			err = errors.Join(err, proc.Empty(pv.dataDir(volume)))
		}
	}
	if err = errors.Join(err, proc.Empty(pv.path("shm"))); err != nil {
		return fmt.Errorf("drop what %s had not synced: %w", pv.party, err)
	}
	return nil
}

// blameDisks makes a failure to start one that a cluster would have too, if the pod's disks have failed it.
func (pv *podVolumes) blameDisks(err error) error {
	if errors.As(err, new(*cri.Refusal)) || !pv.scope.tenancy.Disks.HasFailed(pv.diskUser()) {
		return err
	}
	return &cri.Refusal{Reason: "RunContainerError", Cause: err}
}
