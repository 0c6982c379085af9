package clustering

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// AnnotationGeneration, on a StatefulSet, is the generation of the cluster that it was made from.
const AnnotationGeneration = "seatrial.dev/generation"

// A view is the newest that a loop knows of its cluster's objects. It begins at
// the API server and takes from the cache only what is newer, so it never goes
// back behind a predecessor's writes or its own, and costs no request at rest.
type view struct {
	key     types.NamespacedName
	cache   client.Reader
	api     client.Client
	timeout time.Duration

	// primed is cleared when a write fails or its effect is unknown. The next
	// refresh then goes to the API server.
	primed  bool
	cluster *v1.MySQLCluster
	// The rest are nil while they do not exist.
	set                        *appsv1.StatefulSet
	secret, spare, certificate *corev1.Secret
	keys                       mysqld.Keys
	pods                       [maxMembers]*corev1.Pod
	// gone holds the last pod of each name that is known to have been deleted.
	gone [maxMembers]types.UID
}

func (v *view) refresh(ctx context.Context) error {
	if err := update(ctx, v, v.key.Name, &v.cluster); err != nil {
		return err
	}
	if v.cluster == nil || v.cluster.DeletionTimestamp != nil || v.cluster.Annotations[v1.AnnotationClusteringStopped] == "true" {
		return errDormant
	}
	var reads errgroup.Group
	reads.Go(func() error { return update(ctx, v, v.key.Name, &v.set) })
	reads.Go(func() error { return update(ctx, v, v.key.Name, &v.secret) })
	reads.Go(func() error { return update(ctx, v, v.key.Name+mysqld.SpareSuffix, &v.spare) })
	reads.Go(func() error { return update(ctx, v, v.key.Name+mysqld.CertificateSuffix, &v.certificate) })
	for i := range MemberCount(v.cluster) {
		reads.Go(func() error { return v.refreshPod(ctx, i) })
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	v.refreshKeys()
	v.primed = true
	return nil
}

// refreshKeys keeps the old ones if the Secrets have gone: the servers still have them.
func (v *view) refreshKeys() {
	// The reconciler reports a Secret that is of no use.
	if keys, err := mysqld.ReadKeys(mysqld.Newest(dataOf(v.spare), dataOf(v.secret)), dataOf(v.certificate)); err == nil {
		v.keys = keys
	}
}

func dataOf(secret *corev1.Secret) map[string][]byte {
	if secret == nil {
		return nil
	}
	return secret.Data
}

func (v *view) refreshPod(ctx context.Context, i int) error {
	before := v.pods[i]
	if err := update(ctx, v, v.cluster.MemberName(i), &v.pods[i]); err != nil {
		return err
	}
	switch pod := v.pods[i]; {
	case pod == nil && before != nil:
		v.gone[i] = before.UID
	case pod != nil && (pod.UID == v.gone[i] || pod.Labels[v1.LabelCluster] != v.key.Name):
		v.pods[i] = nil
	}
	return nil
}

// update brings one object up to date, or sets it to nil. That the cache lacks
// an object may only mean that it is behind, so the API server is asked.
func update[T any, P interface {
	*T
	client.Object
}](ctx context.Context, v *view, name string, known *P) error {
	object := P(new(T))
	if v.primed {
		switch err := v.cache.Get(ctx, types.NamespacedName{Namespace: v.key.Namespace, Name: name}, object); {
		case err == nil:
			if *known == nil || newer(object, *known) {
				*known = object
			}
			return nil
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("read %s from the cache: %w", name, err)
		case *known == nil:
			return nil
		}
	}
	err := v.get(ctx, name, object)
	if err == nil {
		*known = object
	} else if apierrors.IsNotFound(err) {
		*known = nil
	}
	return client.IgnoreNotFound(err)
}

func newer(a, b client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err != nil || order > 0
}

// get reads from the API server.
func (v *view) get(ctx context.Context, name string, into client.Object) error {
	ctx, cancel := context.WithTimeout(ctx, v.timeout)
	defer cancel()
	if err := v.api.Get(ctx, types.NamespacedName{Namespace: v.key.Namespace, Name: name}, into); err != nil {
		return fmt.Errorf("get %T %s: %w", into, name, err)
	}
	return nil
}

// outdated reports whether a member's pod differs from the one that would replace it.
func (v *view) outdated(i int) bool {
	pod := v.pods[i]
	return pod != nil && v.setIsCurrent() && pod.Labels[appsv1.StatefulSetRevisionLabel] != v.set.Status.UpdateRevision
}

// setIsCurrent reports whether the StatefulSet follows the spec, and its status follows it.
func (v *view) setIsCurrent() bool {
	return v.set != nil && v.set.Status.ObservedGeneration == v.set.Generation &&
		v.set.Annotations[AnnotationGeneration] == strconv.FormatInt(v.cluster.Generation, 10)
}

// rolledOut reports whether the pods are as near to the spec as they are going to get.
func (v *view) rolledOut(members []member) bool {
	return v.cluster.Annotations[v1.AnnotationReconciliationStopped] == "true" ||
		v.setIsCurrent() && !slices.ContainsFunc(members, func(m member) bool { return m.outdated })
}
