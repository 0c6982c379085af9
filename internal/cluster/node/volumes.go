package node

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// volumeProtection is the finalizer that admission puts on every PersistentVolume.
const volumeProtection = "kubernetes.io/pv-protection"

func (b *volumeBinder) volumeChanged(old, volume *corev1.PersistentVolume) {
	if volume == nil {
		if old != nil {
			b.goroutines.start(func() {
				if err := proc.RemoveAll(b.volumeDir(old)); err != nil {
					b.note("remove the data of persistentvolume/%s: %v", old.Name, err)
				}
			})
		}
		return
	}
	if !b.inUse(volume) {
		b.volumes.add(volume.Name)
		b.retryClaims()
	}
}

// inUse reports whether a volume's claim exists, or is another run's business.
func (b *volumeBinder) inUse(volume *corev1.PersistentVolume) bool {
	ref := volume.Spec.ClaimRef
	if ref == nil || ref.UID == "" {
		return false
	}
	claim := b.mirror.claims[objectName{Namespace: ref.Namespace, Name: ref.Name}]
	return !b.owns(ref.Namespace) || claim != nil && claim.UID == ref.UID
}

// syncVolume makes a volume that no claim holds available, or reclaims it.
func (b *volumeBinder) syncVolume(ctx context.Context, name string) error {
	if err := b.mirror.catchUp(ctx); err != nil {
		return err
	}
	b.mirror.mu.Lock()
	volume := b.mirror.volumes[objectName{Name: name}].DeepCopy()
	idle := volume != nil && !b.inUse(volume)
	b.mirror.mu.Unlock()
	if !idle {
		return nil
	}

	phase := corev1.VolumeAvailable
	if ref := volume.Spec.ClaimRef; ref != nil && ref.UID != "" {
		phase = corev1.VolumeReleased
	}
	var err error
	switch volumes := b.client.CoreV1().PersistentVolumes(); {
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
