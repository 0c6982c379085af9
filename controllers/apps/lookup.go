package apps

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// lookup reads one namespace, from the cache or from the API server. What does not exist is nil.
type lookup struct {
	reader    client.Reader
	namespace string
}

func (l lookup) get(ctx context.Context, name string, into client.Object) (found bool, err error) {
	err = l.reader.Get(ctx, client.ObjectKey{Namespace: l.namespace, Name: name}, into)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("get %s %s: %w", kindOf(into), name, err)
	}
	return err == nil, nil
}

func (l lookup) app(ctx context.Context, name string) (*v1.App, error) {
	app := new(v1.App)
	if found, err := l.get(ctx, name, app); !found {
		return nil, err
	}
	return app, nil
}

// workload returns the app's own workload of that kind.
func (l lookup) workload(ctx context.Context, app *v1.App, kind v1.WorkloadKind) (*workload, error) {
	object := emptyWorkload(kind)
	if found, err := l.get(ctx, app.Name, object); !found || !metav1.IsControlledBy(object, app) {
		return nil, err
	}
	return summarize(object), nil
}

// anyWorkload returns the app's workload of either kind. While one replaces the
// other, that is the one which has been good.
func (l lookup) anyWorkload(ctx context.Context, app *v1.App) (*workload, error) {
	kind := app.Spec.Workload
	if app.Status.LastGood != nil {
		kind = app.Status.LastGood.Workload
	}
	first, err := l.workload(ctx, app, kind)
	if err != nil || first.running() {
		return first, err
	}
	if second, err := l.workload(ctx, app, otherKind(kind)); err != nil || second != nil {
		return second, err
	}
	return first, nil
}

// pods counts an app's pods, and those of them that are terminating.
func (l lookup) pods(ctx context.Context, app string) (all, ending int, err error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(podKind.GroupVersion().WithKind("PodList"))
	if err := l.reader.List(ctx, &list, client.InNamespace(l.namespace), client.MatchingLabels{v1.LabelApp: app}); err != nil {
		return 0, 0, fmt.Errorf("list the pods of %s: %w", app, err)
	}
	for _, pod := range list.Items {
		if pod.DeletionTimestamp != nil {
			ending++
		}
	}
	return len(list.Items), ending, nil
}

// standing is how fit a dependency is for its dependents to begin.
type standing int

const (
	missing standing = iota
	// outdated is an App whose spec has moved on from what it last became ready with.
	outdated
	unready
	ready
)

// standing judges an App only by the given parts of its spec.
func (l lookup) standing(ctx context.Context, dependency v1.Dependency, judged parts) (standing, error) {
	if dependency.Kind == v1.DependencyMySQLCluster {
		return l.clusterStanding(ctx, dependency.Name)
	}
	app, err := l.app(ctx, dependency.Name)
	if app == nil {
		return missing, err
	}
	if judged.behind(app) {
		return outdated, nil
	}
	w, err := l.workload(ctx, app, app.Status.LastGood.Workload)
	if !w.ready() {
		return unready, err
	}
	return ready, nil
}

func (l lookup) clusterStanding(ctx context.Context, name string) (standing, error) {
	cluster := new(v1.MySQLCluster)
	if found, err := l.get(ctx, name, cluster); !found {
		return missing, err
	}
	available := meta.FindStatusCondition(cluster.Status.Conditions, v1.ConditionAvailable)
	if available == nil || available.Status != metav1.ConditionTrue ||
		available.ObservedGeneration != cluster.Generation || cluster.DeletionTimestamp != nil {
		return unready, nil
	}
	return ready, nil
}

// workload is what Deployments and StatefulSets have in common.
type workload struct {
	client.Object
	kind                  v1.WorkloadKind
	wantedPods, readyPods int32
	// rolledOut is true when the wanted pods, and no others, run the present template.
	rolledOut bool
}

func summarize(object client.Object) *workload {
	if set, ok := object.(*appsv1.StatefulSet); ok {
		wanted, status := ptr.Deref(set.Spec.Replicas, 1), set.Status
		return &workload{set, v1.WorkloadStatefulSet, wanted, status.ReadyReplicas,
			status.ObservedGeneration >= set.Generation && status.UpdatedReplicas == wanted && status.Replicas == wanted}
	}
	deployment := object.(*appsv1.Deployment)
	wanted, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	return &workload{deployment, v1.WorkloadDeployment, wanted, status.ReadyReplicas,
		status.ObservedGeneration >= deployment.Generation && status.UpdatedReplicas == wanted && status.Replicas == wanted}
}

// running is false of a workload that is nil or being deleted.
func (w *workload) running() bool { return w != nil && w.GetDeletionTimestamp() == nil }

func (w *workload) ready() bool { return w.running() && w.rolledOut && w.readyPods == w.wantedPods }

func emptyWorkload(kind v1.WorkloadKind) client.Object {
	if kind == v1.WorkloadStatefulSet {
		return new(appsv1.StatefulSet)
	}
	return new(appsv1.Deployment)
}

func otherKind(kind v1.WorkloadKind) v1.WorkloadKind {
	if kind == v1.WorkloadStatefulSet {
		return v1.WorkloadDeployment
	}
	return v1.WorkloadStatefulSet
}
