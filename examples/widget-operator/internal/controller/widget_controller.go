// Package controller reconciles Widgets. A Widget NAME gets
//
//	secret/NAME-key        a generated password
//	configmap/NAME-config  its color
//	configmap/NAME-data    what it has stored
//	statefulset/NAME       its pods
//
// The data stands for anything that garbage collection does not reach, such as
// a volume: it has no owner, and a finalizer removes it.
package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
)

const finalizer = "example.com/data"

// WidgetReconciler brings Widgets about.
type WidgetReconciler struct {
	// Client reads from the cache, which may be behind.
	client.Client
	// Live reads from the API server.
	Live client.Reader
	Bug  Bug
}

// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=example.com,resources=widgets/status;widgets/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;update

// SetupWithManager has the manager call Reconcile whenever a Widget or a part of it changes.
func (r *WidgetReconciler) SetupWithManager(manager ctrl.Manager) error {
	var configEvents predicate.Funcs
	if r.Bug == EdgeTriggered {
		configEvents.UpdateFunc = func(e event.UpdateEvent) bool {
			return e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion()
		}
		configEvents.DeleteFunc = func(e event.DeleteEvent) bool { return !e.DeleteStateUnknown }
	}
	return ctrl.NewControllerManagedBy(manager).
		For(&examplev1.Widget{}).
		Owns(&corev1.Secret{}).
		Owns(&corev1.ConfigMap{}, builder.WithPredicates(configEvents)).
		Owns(&appsv1.StatefulSet{}).
		Complete(r)
}

// Reconcile takes one Widget as far as it can. An error brings it back later.
func (r *WidgetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := &examplev1.Widget{}
	err := r.Get(ctx, request.NamespacedName, widget)
	switch {
	case err != nil:
		return ctrl.Result{}, client.IgnoreNotFound(err)
	case widget.DeletionTimestamp.IsZero():
		err = r.build(ctx, widget)
	default:
		err = r.dismantle(ctx, widget)
	}
	if err != nil && r.Bug == NoRetry {
		ctrl.LoggerFrom(ctx).Error(err, "Could not reconcile")
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, err
}

func (r *WidgetReconciler) build(ctx context.Context, widget *examplev1.Widget) error {
	if controllerutil.AddFinalizer(widget, finalizer) {
		if err := r.Update(ctx, widget); err != nil {
			return fmt.Errorf("add the finalizer: %w", err)
		}
	}
	secretName, err := r.ensureSecret(ctx, widget)
	if err != nil {
		return fmt.Errorf("make the password: %w", err)
	}
	if r.Bug == NewOrder {
		if err := r.ensureDataFirst(ctx, widget); err != nil {
			return fmt.Errorf("make the data: %w", err)
		}
	}
	created, err := r.ensureConfig(ctx, widget)
	if err != nil {
		return fmt.Errorf("make the configuration: %w", err)
	}
	if r.Bug != NewOrder && (created || r.Bug != OneCheck) {
		if err := r.ensureData(ctx, widget); err != nil {
			return fmt.Errorf("make the data: %w", err)
		}
	}
	pods, err := r.ensurePods(ctx, widget)
	if err != nil {
		return fmt.Errorf("make the pods: %w", err)
	}
	return r.report(ctx, widget, secretName, pods)
}

// report writes the status, if it has changed.
func (r *WidgetReconciler) report(ctx context.Context, widget *examplev1.Widget, secretName string, pods *appsv1.StatefulSet) error {
	before := widget.Status.DeepCopy()
	widget.Status.SecretName, widget.Status.ReadyPods = secretName, pods.Status.ReadyReplicas
	ready := metav1.Condition{
		Type: "Ready", Status: metav1.ConditionFalse, Reason: "WaitingForPods", ObservedGeneration: widget.Generation,
		Message: fmt.Sprintf("%d of %d pods are ready", pods.Status.ReadyReplicas, widget.Spec.Size),
	}
	if pods.Status.ObservedGeneration == pods.Generation && pods.Status.ReadyReplicas == widget.Spec.Size {
		ready.Status, ready.Reason = metav1.ConditionTrue, "PodsReady"
	}
	meta.SetStatusCondition(&widget.Status.Conditions, ready)
	if r.Bug == HotLoop {
		widget.Status.CheckedAt = new(metav1.NowMicro())
	}
	if equality.Semantic.DeepEqual(before, &widget.Status) {
		return nil
	}
	if err := r.Status().Update(ctx, widget); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	return nil
}

func (r *WidgetReconciler) dismantle(ctx context.Context, widget *examplev1.Widget) error {
	if !controllerutil.RemoveFinalizer(widget, finalizer) {
		return nil
	}
	if r.Bug == EarlyRelease {
		if err := r.Update(ctx, widget); err != nil {
			return client.IgnoreNotFound(err)
		}
		return r.deleteData(ctx, widget)
	}
	if err := r.deleteData(ctx, widget); err != nil {
		return fmt.Errorf("delete the data: %w", err)
	}
	return client.IgnoreNotFound(r.Update(ctx, widget))
}
