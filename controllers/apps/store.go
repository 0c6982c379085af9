package apps

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// annotationCreatedBy holds the UID of the operation that created an object. It
// is written with the object, so no crash can lose track of what to undo.
const annotationCreatedBy = "seatrial.dev/created-by"

// A fatalError is one that trying again cannot cure. It fails the operation.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func isFatal(err error) bool {
	return errors.As(err, new(fatalError)) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// store writes one App's objects for one operation. Each method can be repeated,
// and none touches an object that the App does not own.
type store struct {
	client    client.Client
	app       *v1.App
	operation types.UID
	// fresh is set if the app seems to have no objects yet. It only decides which request is tried first.
	fresh bool
}

func (s store) lookup() lookup { return lookup{s.client, s.app.Namespace} }

// apply writes a whole release, in the order in which its objects need each other.
func (s store) apply(ctx context.Context, release v1.Release) (*workload, error) {
	if err := s.applyConfig(ctx, release); err != nil {
		return nil, err
	}
	object := emptyWorkload(release.Workload)
	if err := s.put(ctx, object, func() { shapeWorkload(object, release) }); err != nil {
		return nil, err
	}
	return summarize(object), s.applyRules(ctx, release)
}

func (s store) applyConfig(ctx context.Context, release v1.Release) error {
	config := new(corev1.ConfigMap)
	if len(release.Config) == 0 {
		return s.removeAll(ctx, everything, config)
	}
	return s.put(ctx, config, func() { config.Data = release.Config })
}

// applyRules never leaves an Ingress without its Service.
func (s store) applyRules(ctx context.Context, release v1.Release) error {
	service, ingress := new(corev1.Service), new(networkingv1.Ingress)
	if release.Port == 0 {
		return s.removeAll(ctx, everything, ingress, service)
	}
	if err := s.put(ctx, service, func() { shapeService(service, release) }); err != nil {
		return err
	}
	if len(release.Routes) == 0 {
		return s.removeAll(ctx, everything, ingress)
	}
	return s.put(ctx, ingress, func() { shapeIngress(ingress, release) })
}

// put creates or updates an object, which is empty until put has read into it and called shape.
func (s store) put(ctx context.Context, object client.Object, shape func()) error {
	if s.fresh {
		// A quota refuses to create an object even if it exists.
		if err := s.create(ctx, object, shape); !apierrors.IsAlreadyExists(err) && !apierrors.IsForbidden(err) {
			return err
		}
		reflect.ValueOf(object).Elem().SetZero()
	}
	found, err := s.lookup().get(ctx, s.app.Name, object)
	if err != nil {
		return err
	}
	if found {
		return s.update(ctx, object, shape)
	}
	return s.create(ctx, object, shape)
}

func (s store) create(ctx context.Context, object client.Object, shape func()) error {
	object.SetNamespace(s.app.Namespace)
	object.SetName(s.app.Name)
	object.SetLabels(selector(s.app.Name))
	object.SetAnnotations(map[string]string{annotationCreatedBy: string(s.operation)})
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.app, appKind)})
	shape()
	return failedTo("create", object, s.client.Create(ctx, object))
}

func (s store) update(ctx context.Context, object client.Object, shape func()) error {
	switch owner := metav1.GetControllerOf(object); {
	case object.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s %s is still being deleted", kindOf(object), s.app.Name)
	case owner == nil || owner.Kind != appKind.Kind || owner.APIVersion != v1.GroupVersion.String() || owner.Name != s.app.Name:
		return fatalError{fmt.Errorf("%s %s exists and does not belong to the App", kindOf(object), s.app.Name)}
	case owner.UID != s.app.UID:
		return fmt.Errorf("%s %s of an earlier App of that name has yet to be collected", kindOf(object), s.app.Name)
	}
	before := object.DeepCopyObject()
	object.SetLabels(labels.Merge(object.GetLabels(), selector(s.app.Name)))
	shape()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return failedTo("update", object, s.client.Update(ctx, object))
}

// A choice picks the objects to remove.
type choice func(client.Object) bool

func everything(client.Object) bool { return true }

func (s store) createdHere(object client.Object) bool {
	return object.GetAnnotations()[annotationCreatedBy] == string(s.operation)
}

// remove deletes the object of the same type as the given empty one, and reports whether it was already gone.
func (s store) remove(ctx context.Context, chosen choice, object client.Object) (gone bool, err error) {
	found, err := s.lookup().get(ctx, s.app.Name, object)
	if !found || !metav1.IsControlledBy(object, s.app) || !chosen(object) {
		return err == nil, err
	}
	if object.GetDeletionTimestamp() != nil {
		return false, nil
	}
	// The UID keeps a request that arrives late from deleting a successor.
	options := []client.DeleteOption{client.Preconditions{UID: new(object.GetUID())}}
	if kind := kindOf(object); kind == deploymentKind.Kind || kind == statefulSetKind.Kind {
		// The workload then outlasts its pods, even those that are just being created.
		options = append(options, client.PropagationPolicy(metav1.DeletePropagationForeground))
	}
	return false, failedTo("delete", object, client.IgnoreNotFound(s.client.Delete(ctx, object, options...)))
}

func (s store) removeAll(ctx context.Context, chosen choice, objects ...client.Object) error {
	for _, object := range objects {
		if _, err := s.remove(ctx, chosen, object); err != nil {
			return err
		}
	}
	return nil
}

// removeServing deletes all but the ConfigMap, from the outside in, and reports whether the workloads are gone.
func (s store) removeServing(ctx context.Context, chosen choice) (gone bool, err error) {
	if err := s.removeAll(ctx, chosen, new(networkingv1.Ingress), new(corev1.Service)); err != nil {
		return false, err
	}
	gone, err = s.remove(ctx, chosen, emptyWorkload(v1.WorkloadDeployment))
	if err != nil {
		return false, err
	}
	alsoGone, err := s.remove(ctx, chosen, emptyWorkload(v1.WorkloadStatefulSet))
	return gone && alsoGone, err
}

// record notes that the app is good with these parts of its spec. Given the
// workload, it brings the rest of the status up to date in the same write, so
// that an App is seen to be ready before its dependents begin.
func (s store) record(ctx context.Context, good parts, w *workload) error {
	if s.app.Status.LastGood == nil && good != allParts {
		return nil
	}
	app := s.app.DeepCopy()
	if app.Status.LastGood == nil {
		app.Status.LastGood = new(v1.Release)
	}
	*app.Status.LastGood = good.overlay(*app.Status.LastGood, app.Spec.Release)
	if w != nil {
		report(app, w)
	}
	if equality.Semantic.DeepEqual(app.Status, s.app.Status) {
		return nil
	}
	// A patch does not conflict with the reporter, and no other operation has this app now.
	return failedTo("update the status of", app, s.client.Status().Patch(ctx, app, client.MergeFrom(s.app)))
}

func failedTo(verb string, object client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s %s: %w", verb, kindOf(object), object.GetName(), err)
}

// kindOf works for typed objects, whose own kind field is empty.
func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }
