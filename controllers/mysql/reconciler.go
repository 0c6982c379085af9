package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/clustering"
)

const firstRetry, longestRetry = 5 * time.Millisecond, 10 * time.Second

// reconciler makes the objects that a cluster owns. It runs on every change to
// any of them, and writes only what differs.
type reconciler struct {
	cache   client.Reader
	api     client.Client
	secrets secretMemory
	// jobImage runs backups and restores.
	jobImage string
}

func (r *reconciler) register(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("mysql").For(&v1.MySQLCluster{}).WithOptions(controller.Options{
		// No event tells of the end of somebody else's object that is in the way.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry),
	})
	// By label and not by owner, so that the end of a predecessor's objects is seen too.
	byLabel := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: clustercache.ClusterOf(object)}}
	})
	for _, kind := range []client.Object{
		&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &appsv1.StatefulSet{}, &policyv1.PodDisruptionBudget{},
		&corev1.PersistentVolumeClaim{}, &batchv1.CronJob{}, &batchv1.Job{},
	} {
		b = b.Watches(kind, byLabel)
	}
	return b.Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1.MySQLCluster{}
	if err := r.cache.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.DeletionTimestamp != nil {
		r.secrets.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	reconciled := metav1.Condition{Type: v1.ConditionReconciled, Status: metav1.ConditionFalse}
	if cluster.Annotations[v1.AnnotationReconciliationStopped] == "true" {
		reconciled.Reason, reconciled.Message = "ReconciliationStopped", v1.AnnotationReconciliationStopped+" is set"
		return reconcile.Result{}, setConditions(ctx, r.api, cluster, reconciled)
	}

	optionFile, refused := mysqld.OptionFile(cluster.Spec.Config)
	err := r.build(ctx, cluster, optionFile)
	switch {
	case errors.Is(err, errStale):
		return reconcile.Result{}, nil
	case errors.Is(err, errRestoring):
		reconciled.Reason, reconciled.Message, err = "Restoring", err.Error(), nil
	case errors.Is(err, errCannotGrow):
		// The CRD lets spec.storage be lowered again under this reason.
		reconciled.Reason, reconciled.Message = "CannotGrow", err.Error()
	case err != nil:
		reconciled.Reason, reconciled.Message = "Failed", err.Error()
	case refused != nil:
		reconciled.Reason, reconciled.Message = "ConfigIgnored", "part of spec.config is ignored: "+refused.Error()
	default:
		reconciled.Status, reconciled.Reason = metav1.ConditionTrue, "Reconciled"
	}
	return reconcile.Result{}, errors.Join(err, setConditions(ctx, r.api, cluster, reconciled))
}

// errStale says that the cache is behind. Its next change starts the reconciler again.
var errStale = errors.New("the cache is behind")

// build makes the StatefulSet only after all that its pods need.
func (r *reconciler) build(ctx context.Context, cluster *v1.MySQLCluster, optionFile string) error {
	if err := r.ensureSecret(ctx, cluster); err != nil {
		return err
	}
	authority, err := r.ensureCertificate(ctx, cluster)
	if err != nil {
		return err
	}
	if err := ensure(ctx, r, cluster, configMap(cluster, optionFile), syncConfigMap); err != nil {
		return err
	}
	for _, service := range services(cluster) {
		if err := ensure(ctx, r, cluster, service, syncService); err != nil {
			return err
		}
	}
	claims, err := r.createClaims(ctx, cluster)
	if err != nil {
		return err
	}
	if err := r.restore(ctx, cluster, claims); err != nil {
		return err
	}
	if err := ensure(ctx, r, cluster, statefulSet(cluster, optionFile, authority), syncStatefulSet); err != nil {
		return err
	}
	if err := ensure(ctx, r, cluster, disruptionBudget(cluster), syncDisruptionBudget); err != nil {
		return err
	}
	return errors.Join(r.tendClaims(ctx, cluster, claims), r.scheduleBackups(ctx, cluster))
}

// ensure creates an object, or has sync bring the existing one into line. It
// adopts an orphan that bears the cluster's label, and touches nobody else's.
func ensure[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r *reconciler, cluster *v1.MySQLCluster, want P, sync func(have, want P)) error {
	what := describe(want)
	have := P(new(T))
	if err := r.find(ctx, client.ObjectKeyFromObject(want), have); apierrors.IsNotFound(err) {
		return r.create(ctx, cluster, want)
	} else if err != nil {
		return wrap("get "+what, err)
	}

	next := have.DeepCopyObject().(P)
	switch owner := metav1.GetControllerOf(have); {
	case owner == nil && have.GetLabels()[v1.LabelCluster] == cluster.Name:
		next.SetOwnerReferences(append(next.GetOwnerReferences(), want.GetOwnerReferences()...))
	case owner == nil || owner.UID != cluster.UID:
		return fmt.Errorf("%s exists and is not this cluster's", what)
	}
	sync(next, want)
	next.SetLabels(overlay(next.GetLabels(), want.GetLabels()))
	next.SetAnnotations(overlay(next.GetAnnotations(), want.GetAnnotations()))
	if equality.Semantic.DeepEqual(next, have) {
		return nil
	}
	return r.update(ctx, cluster, next)
}

func (r *reconciler) create(ctx context.Context, cluster *v1.MySQLCluster, object client.Object) error {
	if err := r.confirm(ctx, cluster); err != nil {
		return err
	}
	return wrap("create "+describe(object), r.api.Create(ctx, object))
}

func (r *reconciler) update(ctx context.Context, cluster *v1.MySQLCluster, object client.Object) error {
	if err := r.confirm(ctx, cluster); err != nil {
		return err
	}
	err := r.api.Update(ctx, object)
	if apierrors.IsConflict(err) {
		return errStale
	}
	return wrap("update "+describe(object), err)
}

func (r *reconciler) delete(ctx context.Context, cluster *v1.MySQLCluster, object client.Object) error {
	if err := r.confirm(ctx, cluster); err != nil {
		return err
	}
	err := r.api.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errStale
	}
	return wrap("delete "+describe(object), err)
}

func describe(object client.Object) string {
	return reflect.TypeOf(object).Elem().Name() + " " + object.GetName()
}

// find asks the API server for what the cache lacks, as it may be new or unlabelled.
func (r *reconciler) find(ctx context.Context, key client.ObjectKey, into client.Object) error {
	if err := r.cache.Get(ctx, key, into); !apierrors.IsNotFound(err) {
		return err
	}
	return r.api.Get(ctx, key, into)
}

// confirm checks before a write that the cached cluster is the current one. An
// old spec would take members away, or restart them.
func (r *reconciler) confirm(ctx context.Context, cluster *v1.MySQLCluster) error {
	current := &v1.MySQLCluster{}
	if err := r.api.Get(ctx, client.ObjectKeyFromObject(cluster), current); client.IgnoreNotFound(err) != nil {
		return wrap("get the cluster", err)
	}
	if current.UID != cluster.UID || current.Generation != cluster.Generation || restoring(current) != restoring(cluster) ||
		clustering.MemberCount(current) != clustering.MemberCount(cluster) || current.Annotations[v1.AnnotationReconciliationStopped] == "true" {
		return errStale
	}
	return nil
}

// setConditions writes those that differ. A conflict is no error: the version
// that caused it is reconciled next.
func setConditions(ctx context.Context, api client.Client, cluster *v1.MySQLCluster, conditions ...metav1.Condition) error {
	next, changed := cluster.DeepCopy(), false
	for _, condition := range conditions {
		condition.ObservedGeneration = cluster.Generation
		changed = meta.SetStatusCondition(&next.Status.Conditions, condition) || changed
	}
	if !changed {
		return nil
	}
	err := api.Status().Patch(ctx, next, client.MergeFromWithOptions(cluster, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return wrap("write the status", err)
}

func overlay[V any](under, over map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}
