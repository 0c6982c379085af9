package node

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// volumeProtection is the finalizer that admission puts on every PersistentVolume.
const volumeProtection = "kubernetes.io/pv-protection"

// volumeDir holds a PersistentVolume's data, whatever the volume says its source is.
func (t *Tenant) volumeDir(volume *corev1.PersistentVolume) string {
	return filepath.Join(t.dir, "volumes", string(volume.UID))
}

func (t *Tenant) volumeChanged(old, volume *corev1.PersistentVolume) {
	if volume == nil {
		if old != nil {
			t.crew.start(func() {
				if err := proc.RemoveAll(t.volumeDir(old)); err != nil {
					t.note("remove the data of persistentvolume/%s: %v", old.Name, err)
				}
			})
		}
		return
	}
	if !t.inUse(volume) {
		t.volumes.add(volume.Name)
		t.retryClaims()
	}
}

// inUse reports whether a volume's claim exists, or is another run's business.
func (t *Tenant) inUse(volume *corev1.PersistentVolume) bool {
	ref := volume.Spec.ClaimRef
	if ref == nil || ref.UID == "" {
		return false
	}
	claim := t.mirror.claims[objectName{Namespace: ref.Namespace, Name: ref.Name}]
	return !t.owns(ref.Namespace) || claim != nil && claim.UID == ref.UID
}

// syncVolume makes a volume that no claim holds available, or reclaims it.
func (t *Tenant) syncVolume(ctx context.Context, name string) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	volume := t.mirror.volumes[objectName{Name: name}].DeepCopy()
	idle := volume != nil && !t.inUse(volume)
	t.mu.Unlock()
	if !idle {
		return nil
	}

	phase := corev1.VolumeAvailable
	if ref := volume.Spec.ClaimRef; ref != nil && ref.UID != "" {
		phase = corev1.VolumeReleased
	}
	var err error
	switch volumes := t.client.CoreV1().PersistentVolumes(); {
	case volume.Status.Phase != phase:
		volume.Status.Phase = phase
		_, err = volumes.UpdateStatus(ctx, volume, metav1.UpdateOptions{})
	case volume.DeletionTimestamp != nil:
		if i := slices.Index(volume.Finalizers, volumeProtection); i >= 0 {
			volume.Finalizers = slices.Delete(volume.Finalizers, i, i+1)
			_, err = volumes.Update(ctx, volume, metav1.UpdateOptions{})
		}
	case phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		err = volumes.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(volume.ResourceVersion))
	}
	if err != nil {
		return fmt.Errorf("reclaim persistentvolume/%s: %w", name, err)
	}
	return nil
}
