package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storage "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
)

// noProvisioner marks a StorageClass whose volumes are made by hand.
const noProvisioner = "kubernetes.io/no-provisioner"

// csiDriver is the driver of every volume that the node provisions.
const csiDriver = "harness.seatrial.dev"

// volumeBinder provisions, binds, expands and reclaims PersistentVolumes.
type volumeBinder struct {
	*runScope
	mirror  *mirror
	claims  *queue[objectName]
	volumes *queue[string]
	// seed fetches the data that a claim is to begin with.
	seed func(*corev1.PersistentVolumeClaim) error
}

func newVolumeBinder(m *mirror, seed func(*corev1.PersistentVolumeClaim) error) *volumeBinder {
	b := &volumeBinder{runScope: m.runScope, mirror: m, seed: seed}
	b.claims, b.volumes = newQueue(m, b.syncClaim), newQueue(m, b.syncVolume)
	return b
}

// boundVolume returns the volume of a claim that is bound, or else nil.
func (m *mirror) boundVolume(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	if claim == nil || claim.Status.Phase != corev1.ClaimBound {
		return nil
	}
	return m.volumes[objectName{Name: claim.Spec.VolumeName}]
}

// provisioningClass returns the class that would make a volume for a claim, or
// nil. The node stands in for every provisioner.
func (m *mirror) provisioningClass(claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	class := m.classes[objectName{Name: storage.GetPersistentVolumeClaimClass(claim)}]
	if class == nil || class.Provisioner == noProvisioner || claim.Spec.VolumeName != "" {
		return nil
	}
	return class
}

// matchingVolume returns the existing volume that a claim should be bound to, or nil.
func (m *mirror) matchingVolume(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	var candidates []*corev1.PersistentVolume
	for _, volume := range m.volumes {
		if (claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume.Name) && storage.CheckAccessModes(claim, volume) {
			if storage.IsVolumeBoundToClaim(volume, claim) {
				return volume
			}
			candidates = append(candidates, volume)
		}
	}
	// A selector that does not parse matches nothing.
	volume, _ := storage.FindMatchingVolume(claim, candidates, nil, nil, false, true)
	return volume
}

// awaitsConsumer reports whether a claim's class puts off binding until a pod uses it, and none does.
func (m *mirror) awaitsConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class := m.classes[objectName{Name: storage.GetPersistentVolumeClaimClass(claim)}]
	if class == nil || claim.Spec.VolumeName != "" || ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
		return false
	}
	for _, pod := range m.pods {
		if slices.Contains(claimsOf(pod), nameOf(claim)) {
			return false
		}
	}
	return true
}

func outgrown(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0
}

func (b *volumeBinder) claimChanged(key objectName, claim *corev1.PersistentVolumeClaim) {
	if claim != nil {
		b.retryClaim(key)
		for clone, other := range b.mirror.claims {
			if source := other.Spec.DataSource; source != nil && source.Name == key.Name {
				b.retryClaim(clone)
			}
		}
		return
	}
	for _, volume := range b.mirror.volumes {
		if ref := volume.Spec.ClaimRef; ref != nil && ref.Namespace == key.Namespace && ref.Name == key.Name {
			b.volumes.add(volume.Name)
		}
	}
}

// podChanged takes up the claims that wait for their first consumer.
func (b *volumeBinder) podChanged(old, pod *corev1.Pod) {
	if old == nil && pod != nil {
		for _, claim := range claimsOf(pod) {
			b.retryClaim(claim)
		}
	}
}

func (b *volumeBinder) retryClaim(key objectName) {
	if claim := b.mirror.claims[key]; claim != nil && (claim.Status.Phase != corev1.ClaimBound || outgrown(claim)) {
		b.claims.add(key)
	}
}

func (b *volumeBinder) retryClaims() {
	for key := range b.mirror.claims {
		b.retryClaim(key)
	}
}

// syncClaim binds a claim, to a new volume if need be, or expands its volume.
func (b *volumeBinder) syncClaim(ctx context.Context, key objectName) error {
	if err := b.mirror.catchUp(ctx); err != nil {
		return err
	}
	b.mirror.mu.Lock()
	claim := b.mirror.claims[key]
	if claim == nil || claim.DeletionTimestamp != nil || b.mirror.awaitsConsumer(claim) {
		b.mirror.mu.Unlock()
		return nil
	}
	volume, class := b.mirror.boundVolume(claim), b.mirror.provisioningClass(claim)
	if volume == nil {
		volume = b.mirror.matchingVolume(claim)
	}
	className := storage.GetPersistentVolumeClaimClass(claim)
	unknownClass := className != "" && b.mirror.classes[objectName{Name: className}] == nil
	b.mirror.mu.Unlock()

	var err error
	switch {
	case volume != nil:
		err = b.bind(ctx, claim.DeepCopy(), volume.DeepCopy())
	case class != nil:
		err = b.provision(ctx, claim, class)
	case unknownClass:
		b.warnings.add(warning{referenceTo("PersistentVolumeClaim", claim), "persistentvolume-controller", "ProvisioningFailed",
			fmt.Sprintf("storageclass.storage.k8s.io %q not found", className)})
	}
	if err != nil {
		return fmt.Errorf("bind persistentvolumeclaim/%s: %w", key.Name, err)
	}
	return nil
}

// provision binds a claim to a new volume, once its source of data is there.
func (b *volumeBinder) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) error {
	if err := b.seed(claim); errors.As(err, new(unmet)) {
		b.warnings.add(warning{referenceTo("PersistentVolumeClaim", claim), "persistentvolume-controller", "ProvisioningFailed", err.Error()})
		return nil
	} else if err != nil {
		return err
	}
	volume, err := b.client.CoreV1().PersistentVolumes().Create(ctx, b.newVolume(claim, class), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return b.bind(ctx, claim.DeepCopy(), volume)
}

func (b *volumeBinder) newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{history.RunLabel: b.tenancy.Namespace},
			Annotations: map[string]string{storage.AnnDynamicallyProvisioned: class.Provisioner},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			MountOptions:                  class.MountOptions,
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			ClaimRef:                      ptr.To(referenceTo("PersistentVolumeClaim", claim)),
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name},
			},
		},
	}
}

// bind makes whichever writes are still missing for a claim and a volume to be
// bound to each other, at the size that the claim asks for.
func (b *volumeBinder) bind(ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) (err error) {
	volumes, claims := b.client.CoreV1().PersistentVolumes(), b.client.CoreV1().PersistentVolumeClaims(claim.Namespace)
	options := metav1.UpdateOptions{FieldManager: "kube-controller-manager"}

	if err := b.plantSeed(claim, volume); err != nil {
		return err
	}
	wanted := *claim.Spec.Resources.Requests.Storage()
	small := volume.Spec.Capacity.Storage().Cmp(wanted) < 0
	if ref := volume.Spec.ClaimRef; ref == nil || ref.UID != claim.UID || small {
		volume.Spec.ClaimRef = ptr.To(referenceTo("PersistentVolumeClaim", claim))
		if small {
			volume.Spec.Capacity[corev1.ResourceStorage] = wanted
		}
		if volume, err = volumes.Update(ctx, volume, options); err != nil {
			return err
		}
	}
	if volume.Status.Phase != corev1.VolumeBound {
		volume.Status.Phase = corev1.VolumeBound
		if volume, err = volumes.UpdateStatus(ctx, volume, options); err != nil {
			return err
		}
	}
	if !metav1.HasAnnotation(claim.ObjectMeta, storage.AnnBindCompleted) || claim.Spec.VolumeName == "" {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storage.AnnBindCompleted, "yes")
		if claim.Spec.VolumeName == "" {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storage.AnnBoundByController, "yes")
		}
		if by := volume.Annotations[storage.AnnDynamicallyProvisioned]; by != "" {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storage.AnnStorageProvisioner, by)
		}
		claim.Spec.VolumeName = volume.Name
		if claim, err = claims.Update(ctx, claim, options); err != nil {
			return err
		}
	}
	if claim.Status.Phase != corev1.ClaimBound || outgrown(claim) {
		if err := b.resizeDisk(volume); err != nil {
			return err
		}
		claim.Status.Phase, claim.Status.AccessModes, claim.Status.Capacity = corev1.ClaimBound, volume.Spec.AccessModes, volume.Spec.Capacity
		_, err = claims.UpdateStatus(ctx, claim, options)
	}
	return err
}
