package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	finalizer = "example.com/registration"
	heartbeat = 700 * time.Millisecond
)

type reconciler struct {
	client.Client
	cache, live client.Reader
}

type gadget struct {
	*unstructured.Unstructured
	size    int64
	version string
	status  status
}

type status struct {
	Secret     string             `json:"secret,omitempty"`
	Address    string             `json:"address,omitempty"`
	Workers    []string           `json:"workers"`
	Syncs      int64              `json:"syncs"`
	SyncedAt   int64              `json:"syncedAt"`
	LastError  string             `json:"lastError,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	g, reader := &gadget{Unstructured: newGadget()}, r.live
	if *bug == "stale-claim" {
		reader = r.cache
	}
	if err := reader.Get(ctx, request.NamespacedName, g.Unstructured); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if g.GetDeletionTimestamp() != nil {
		if err := r.unregister(ctx, g); err != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(g, finalizer)
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, g.Unstructured))
	}
	if *bug != "no-finalizer" && controllerutil.AddFinalizer(g, finalizer) {
		if err := r.Update(ctx, g.Unstructured); err != nil {
			return ctrl.Result{}, err
		}
	}
	g.size, _, _ = unstructured.NestedInt64(g.Object, "spec", "size")
	g.version, _, _ = unstructured.NestedString(g.Object, "spec", "version")
	syncs, _, _ := unstructured.NestedInt64(g.Object, "status", "syncs")
	g.status = status{Syncs: syncs + 1, SyncedAt: time.Now().Unix()}

	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Synced", ObservedGeneration: g.GetGeneration(), LastTransitionTime: metav1.Now()}
	failure := r.build(ctx, g)
	if *bug == "panic" && apierrors.IsTimeout(failure) {
		go panic(failure)
	}
	if failure != nil {
		ready.Status, g.status.LastError = metav1.ConditionFalse, failure.Error()
	}
	ready.Message = fmt.Sprintf("sync %d at %s", g.status.Syncs, time.Now().Format(time.Kitchen))
	g.status.Conditions = []metav1.Condition{ready}
	patch, err := json.Marshal(map[string]status{"status": g.status})
	if err == nil {
		err = client.IgnoreNotFound(r.Status().Patch(ctx, g.Unstructured, client.RawPatch(types.MergePatchType, patch)))
	}
	if failure != nil || err != nil {
		return ctrl.Result{}, fmt.Errorf("build: %v; status: %v", failure, err)
	}
	return ctrl.Result{RequeueAfter: heartbeat}, nil
}

func (r *reconciler) build(ctx context.Context, g *gadget) error {
	for _, ensure := range []func(context.Context, *gadget) error{r.register, r.ensureFrontend, r.ensureClaims, r.ensureWorkers, r.ensureMigration} {
		if err := ensure(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// registration stands for a record in another system: nothing owns it.
func registration(g metav1.Object) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: g.GetNamespace(), Name: "registered-" + string(g.GetUID())[:8]}}
}

func (r *reconciler) register(ctx context.Context, g *gadget) error {
	return client.IgnoreAlreadyExists(r.Create(ctx, registration(g)))
}

func (r *reconciler) unregister(ctx context.Context, g metav1.Object) error {
	return client.IgnoreNotFound(r.Delete(ctx, registration(g)))
}
