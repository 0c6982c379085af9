package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "example.com/record"

type reconciler struct {
	// Client reads from the API server itself.
	client.Client
	cache  client.Reader
	config *rest.Config
	core   typedcorev1.CoreV1Interface
	// done and owed are what the bugs keep in memory.
	done, owed map[string]bool
	gaveUp     atomic.Bool
}

type depot struct {
	*unstructured.Unstructured
	content
}

type content struct {
	Spec struct {
		Tier              string `json:"tier"`
		Motto             string `json:"motto"`
		PriorityClassName string `json:"priorityClassName"`
	} `json:"spec"`
	Status status `json:"status"`
}

type status struct {
	// Version and Token come from the application.
	Version    *string            `json:"version,omitempty"`
	Token      *string            `json:"token,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

func newDepot() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Depot"}}
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if r.gaveUp.Load() {
		return ctrl.Result{}, nil
	}
	if *bug == "deletes-by-cache" {
		r.dismantleByCache(ctx, request)
	}
	object := newDepot()
	if err := r.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) && *bug == "no-finalizer" {
		return ctrl.Result{}, client.IgnoreNotFound(r.Delete(ctx, recordOf(request.Name)))
	} else if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	d := &depot{Unstructured: object}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &d.content); err != nil {
		return ctrl.Result{}, err
	}
	if d.GetDeletionTimestamp() != nil {
		return ctrl.Result{}, r.dismantle(ctx, d)
	}
	err := r.build(ctx, d)
	if *bug == "stale-alarm" {
		r.raiseAlarm(ctx, d, err != nil)
	}
	return ctrl.Result{}, err
}

func (r *reconciler) build(ctx context.Context, d *depot) error {
	steps := []func(context.Context, *depot) error{r.ensureFinalizer, r.ensureRecord, r.ensureLedger, r.ensureConfig, r.ensurePod}
	if *bug == "late-finalizer" {
		steps[0], steps[1] = steps[1], steps[0]
	}
	for _, step := range steps {
		if err := step(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) ensureFinalizer(ctx context.Context, d *depot) error {
	if *bug != "no-finalizer" && controllerutil.AddFinalizer(d, finalizer) {
		return r.Update(ctx, d.Unstructured)
	}
	return nil
}

func (r *reconciler) dismantle(ctx context.Context, d *depot) error {
	record := recordOf(d.GetName())
	err := r.Get(ctx, client.ObjectKeyFromObject(record), record)
	if err == nil && record.Data["depot"] == string(d.GetUID()) {
		same := client.Preconditions{UID: &record.UID}
		if *bug == "unfenced-delete" {
			same.UID = nil
		}
		err = r.Delete(ctx, record, same)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	controllerutil.RemoveFinalizer(d, finalizer)
	return client.IgnoreNotFound(r.Update(ctx, d.Unstructured))
}

// dismantleByCache checks that the record is this depot's, but has both from its cache.
func (r *reconciler) dismantleByCache(ctx context.Context, request ctrl.Request) {
	d, record := newDepot(), recordOf(request.Name)
	if r.cache.Get(ctx, client.ObjectKeyFromObject(record), record) == nil && r.cache.Get(ctx, request.NamespacedName, d) == nil &&
		d.GetDeletionTimestamp() != nil && record.Data["depot"] == string(d.GetUID()) {
		_ = r.Delete(ctx, record)
	}
}

// raiseAlarm keeps an object for as long as the depot fails, and only remembers that it has made it.
func (r *reconciler) raiseAlarm(ctx context.Context, d *depot, failing bool) {
	alarm := &corev1.ConfigMap{ObjectMeta: d.part("-alarm")}
	if failing {
		r.owed[alarm.Name] = true
		_ = r.Create(ctx, alarm)
	}
	for !failing && r.owed[alarm.Name] {
		r.owed[alarm.Name] = client.IgnoreNotFound(r.Delete(ctx, alarm)) != nil
	}
}

func (r *reconciler) report(ctx context.Context, d *depot, ready bool) error {
	condition := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Observed", ObservedGeneration: d.GetGeneration()}
	if ready {
		condition.Status = metav1.ConditionTrue
	}
	d.Status.Conditions = []metav1.Condition{condition}
	encoded, err := json.Marshal(d.Status)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":%s}`, d.GetUID(), encoded)
	return r.Status().Patch(ctx, d.Unstructured, client.RawPatch(types.MergePatchType, patch))
}
