package mysql

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/mysql/internal/clustering"
)

// steering starts, wakes, pauses and stops the clusters' loops. It has a queue of
// its own, so that a failover never waits behind the reconciler's requests.
type steering struct {
	cache client.Reader
	api   client.Client
	loops *clustering.Manager
}

func (s *steering) register(mgr manager.Manager) error {
	wake := func(kind string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
			s.loops.UpdateNoStart(clustercache.ClusterOf(object), kind+"/"+object.GetName())
			return nil
		})
	}
	return builder.ControllerManagedBy(mgr).Named("mysql-clustering").
		For(&v1.MySQLCluster{}).
		Watches(&corev1.Pod{}, wake("pod")).
		Watches(&corev1.Secret{}, wake("secret")).
		Watches(&appsv1.StatefulSet{}, wake("statefulset")).
		Complete(s)
}

func (s *steering) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &v1.MySQLCluster{}
	switch err := s.cache.Get(ctx, request.NamespacedName, cluster); {
	case apierrors.IsNotFound(err) || cluster.DeletionTimestamp != nil:
		s.loops.Stop(request.NamespacedName)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case cluster.Annotations[v1.AnnotationClusteringStopped] != "true":
		return reconcile.Result{}, s.loops.Update(request.NamespacedName, "mysqlcluster/"+cluster.Name)
	}

	// Whoever sees the condition may count on the loop's having ended.
	s.loops.Pause(request.NamespacedName)
	stopped := func(kind string, status metav1.ConditionStatus) metav1.Condition {
		return metav1.Condition{Type: kind, Status: status, Reason: "ClusteringStopped", Message: v1.AnnotationClusteringStopped + " is set"}
	}
	return reconcile.Result{}, setConditions(ctx, s.api, cluster,
		stopped(v1.ConditionClusteringActive, metav1.ConditionFalse),
		stopped(v1.ConditionAvailable, metav1.ConditionUnknown),
		stopped(v1.ConditionHealthy, metav1.ConditionUnknown))
}
