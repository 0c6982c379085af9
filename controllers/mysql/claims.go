package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/clustering"
)

// The members' claims are the cluster's, and not the StatefulSet's: that can be
// deleted by mistake, and its template cannot follow spec.storage.

// errCannotGrow says that the API server has refused a larger claim.
var errCannotGrow = errors.New("cannot grow")

func claimSpec(cluster *v1.MySQLCluster) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: cluster.Spec.StorageClassName,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *cluster.Spec.Storage}},
	}
}

// createClaims makes those that are missing, and returns the others.
func (r *reconciler) createClaims(ctx context.Context, cluster *v1.MySQLCluster) (existing []*corev1.PersistentVolumeClaim, err error) {
	for i := range clustering.MemberCount(cluster) {
		want := &corev1.PersistentVolumeClaim{ObjectMeta: ownedMeta(cluster, mysqld.ClaimName(cluster.MemberName(i))), Spec: claimSpec(cluster)}
		have := &corev1.PersistentVolumeClaim{}
		err := r.find(ctx, client.ObjectKeyFromObject(want), have)
		switch owner := metav1.GetControllerOf(have); {
		case apierrors.IsNotFound(err) && cluster.Spec.Offline:
		case apierrors.IsNotFound(err):
			// The StatefulSet may be quicker to replace a claim that was deleted.
			if err := client.IgnoreAlreadyExists(r.create(ctx, cluster, want)); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, wrap("get "+describe(want), err)
		case owner != nil && owner.Kind == clusterKind && owner.UID != cluster.UID:
			return nil, fmt.Errorf("%s exists and is not this cluster's", describe(want))
		case have.DeletionTimestamp == nil:
			existing = append(existing, have)
		}
	}
	return existing, nil
}

// adoptClaim takes a claim that is nobody's, or that an earlier release left to the StatefulSet.
func (r *reconciler) adoptClaim(ctx context.Context, cluster *v1.MySQLCluster, have *corev1.PersistentVolumeClaim) (*corev1.PersistentVolumeClaim, error) {
	next := have.DeepCopy()
	// Before there is a primary, a StatefulSet of that name may be a predecessor's.
	next.OwnerReferences = slices.DeleteFunc(next.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "StatefulSet" && owner.Name == cluster.Name && cluster.Status.Primary != ""
	})
	if metav1.GetControllerOf(next) != nil {
		return have, nil
	}
	own := ownedMeta(cluster, have.Name)
	next.OwnerReferences, next.Labels = append(next.OwnerReferences, own.OwnerReferences...), overlay(next.Labels, own.Labels)
	return next, r.update(ctx, cluster, next)
}

// growClaim raises the request of a claim, which can be done only once it is bound.
func (r *reconciler) growClaim(ctx context.Context, cluster *v1.MySQLCluster, have *corev1.PersistentVolumeClaim) error {
	if have.Status.Phase != corev1.ClaimBound || have.Spec.Resources.Requests.Storage().Cmp(*cluster.Spec.Storage) >= 0 {
		return nil
	}
	next := have.DeepCopy()
	next.Spec.Resources.Requests[corev1.ResourceStorage] = *cluster.Spec.Storage
	err := r.update(ctx, cluster, next)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return fmt.Errorf("the volumes %w to %s: %w", errCannotGrow, cluster.Spec.Storage, err)
	}
	return err
}

// tendClaims adopts every claim, and then lets each grow.
func (r *reconciler) tendClaims(ctx context.Context, cluster *v1.MySQLCluster, claims []*corev1.PersistentVolumeClaim) (err error) {
	for i := range claims {
		if claims[i], err = r.adoptClaim(ctx, cluster, claims[i]); err != nil {
			return err
		}
	}
	for _, claim := range claims {
		if err := r.growClaim(ctx, cluster, claim); err != nil {
			return err
		}
	}
	return nil
}
