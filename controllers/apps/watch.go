package apps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
)

// The indexes of the cache. Finished operations are in none, so that keeping them costs nothing.
const (
	// byApp finds the operations that list an app.
	byApp = "app"
	// byInterest finds the operations that wait for news of a dependency.
	byInterest = "interest"
	// byPhase finds operations by their phase.
	byPhase = "phase"
	// byDependency finds the Apps that have a dependency.
	byDependency = "dependency"
)

var indexes = []struct {
	object client.Object
	name   string
	keys   client.IndexerFunc
}{
	{new(v1.AppOperation), byApp, ofUnfinished(func(op *v1.AppOperation) []string { return op.Spec.Apps })},
	{new(v1.AppOperation), byInterest, ofUnfinished(interests)},
	{new(v1.AppOperation), byPhase, ofUnfinished(func(op *v1.AppOperation) []string { return []string{string(op.Status.Phase)} })},
	{new(v1.App), byDependency, func(app client.Object) (keys []string) {
		for _, dependency := range app.(*v1.App).Spec.DependsOn {
			keys = append(keys, describe(dependency))
		}
		return keys
	}},
}

func ofUnfinished(keys func(*v1.AppOperation) []string) client.IndexerFunc {
	return func(object client.Object) []string {
		if op := object.(*v1.AppOperation); !finished(op) {
			return keys(op)
		}
		return nil
	}
}

// interests names whatever could move an operation on: the apps of its present wave, and what they await.
func interests(op *v1.AppOperation) (keys []string) {
	if op.Status.Progress == nil {
		return nil
	}
	for _, p := range op.Status.Progress.Apps {
		if p.State == v1.AppDone {
			continue
		}
		keys = append(keys, describe(appDependency(p.Name)))
		if p.Awaits != nil {
			keys = append(keys, describe(*p.Awaits))
		}
	}
	return keys
}

// watch makes every change that matters an item for the operation or the App that it matters to.
func watch(ctx context.Context, d *dispatch.Dispatcher, cached cache.Cache) (*operationIndex, error) {
	var errs []error
	for _, index := range indexes {
		errs = append(errs, cached.IndexField(ctx, index.object, index.name, index.keys))
	}
	ops, err := cached.GetInformer(ctx, new(v1.AppOperation))
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, fmt.Errorf("index the cache: %w", err)
	}
	index := &operationIndex{ctx: ctx, cached: cached, synced: ops.HasSynced}

	for object, source := range map[client.Object]dispatch.Source{
		new(v1.AppOperation):    {Kind: operationKind, Filter: operationMoved, Route: index.selfAndQueued},
		new(v1.App):             {Kind: appKind, Filter: written, Route: index.appAndInterested},
		new(appsv1.Deployment):  {Kind: deploymentKind, Filter: written, Route: index.appAndInterested},
		new(appsv1.StatefulSet): {Kind: statefulSetKind, Filter: written, Route: index.appAndInterested},
		new(v1.MySQLCluster):    {Kind: clusterKind, Filter: written, Route: index.interestedInCluster},
		podMetadata():           {Kind: podKind, Filter: deleted, Route: index.interestedInPod},
	} {
		if source.Informer, err = cached.GetInformer(ctx, object); err != nil {
			return nil, fmt.Errorf("watch %s: %w", source.Kind.Kind, err)
		}
		if err := d.RegisterInformer(source); err != nil {
			return nil, err
		}
	}
	return index, nil
}

func written(before, after metav1.Object) bool {
	return before == nil || after == nil || before.GetResourceVersion() != after.GetResourceVersion()
}

func deleted(_, after metav1.Object) bool { return after == nil }

// operationMoved passes over the status writes that need no second look. One
// that changes an operation's interests does: news of them may have come
// before the index had the operation down for it.
func operationMoved(before, after metav1.Object) bool {
	if before == nil || after == nil {
		return true
	}
	was, is := before.(*v1.AppOperation), after.(*v1.AppOperation)
	return was.Generation != is.Generation || was.Status.Phase != is.Status.Phase ||
		was.Status.Sequence != is.Status.Sequence || !slices.Equal(interests(was), interests(is))
}

// operationIndex finds cached operations without blocking, for as long as one run lasts.
type operationIndex struct {
	ctx    context.Context
	cached client.Reader
	synced func() bool
}

// find returns nothing until the cache is full, which loses nothing: every
// operation that is there by then gets a first look of its own.
func (x *operationIndex) find(namespace, index, key string) []v1.AppOperation {
	if !x.synced() {
		return nil
	}
	var list v1.AppOperationList
	if err := x.cached.List(x.ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: key}); err != nil && x.ctx.Err() == nil {
		klog.FromContext(x.ctx).Error(err, "Could not search the cache", "index", index)
	}
	return list.Items
}

func (x *operationIndex) selfAndQueued(object metav1.Object) []dispatch.Item {
	items := []dispatch.Item{look(operationKind, object.GetNamespace(), object.GetName())}
	pending := x.find(object.GetNamespace(), byPhase, string(v1.PhasePending))
	if len(pending) == 0 {
		return items
	}
	batch := batchOf(object.(*v1.AppOperation))
	for _, op := range pending {
		if batch.HasAny(op.Spec.Apps...) {
			items = append(items, look(operationKind, op.Namespace, op.Name))
		}
	}
	return items
}

// appAndInterested takes an App or its workload, which have one name.
func (x *operationIndex) appAndInterested(object metav1.Object) []dispatch.Item {
	return append(x.interested(object.GetNamespace(), appDependency(object.GetName())),
		look(appKind, object.GetNamespace(), object.GetName()))
}

func (x *operationIndex) interestedInCluster(cluster metav1.Object) []dispatch.Item {
	return x.interested(cluster.GetNamespace(), v1.Dependency{Kind: v1.DependencyMySQLCluster, Name: cluster.GetName()})
}

func (x *operationIndex) interestedInPod(pod metav1.Object) []dispatch.Item {
	return x.interested(pod.GetNamespace(), appDependency(pod.GetLabels()[v1.LabelApp]))
}

func (x *operationIndex) interested(namespace string, subject v1.Dependency) (items []dispatch.Item) {
	for _, op := range x.find(namespace, byInterest, describe(subject)) {
		items = append(items, look(operationKind, op.Namespace, op.Name))
	}
	return items
}

// look is the one item for an object, so that all the reasons to look at it coalesce.
func look(kind schema.GroupVersionKind, namespace, name string) dispatch.Item {
	return dispatch.Item{Operation: dispatch.Update, GroupVersionKind: kind, Namespace: namespace, Name: name}
}
