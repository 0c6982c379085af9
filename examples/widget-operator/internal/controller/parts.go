package controller

import (
	"context"
	"crypto/rand"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
)

const (
	widgetLabel = "example.com/widget"
	// uidAnnotation tells the data of a Widget from that of another with the same name.
	uidAnnotation = "example.com/widget-uid"
)

func part(widget *examplev1.Widget, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: widget.Namespace, Name: widget.Name + suffix,
		Labels: map[string]string{widgetLabel: widget.Name},
	}
}

// ensureOwned creates or updates a part that goes when its Widget does. It
// leaves alone the part of an earlier or a later Widget of the same name.
func (r *WidgetReconciler) ensureOwned(ctx context.Context, widget *examplev1.Widget, object client.Object, fill func()) (created bool, err error) {
	result, err := controllerutil.CreateOrUpdate(ctx, r.Client, object, func() error {
		if object.GetUID() != "" && !metav1.IsControlledBy(object, widget) {
			return fmt.Errorf("%s belongs to another owner", object.GetName())
		}
		fill()
		return controllerutil.SetControllerReference(widget, object, r.Scheme())
	})
	return result == controllerutil.OperationResultCreated, err
}

func (r *WidgetReconciler) ensureSecret(ctx context.Context, widget *examplev1.Widget) (name string, err error) {
	if r.Bug == BlindCreate {
		return r.createSecretBlindly(ctx, widget)
	}
	secret := &corev1.Secret{ObjectMeta: part(widget, "-key")}
	_, err = r.ensureOwned(ctx, widget, secret, func() {
		if secret.UID == "" {
			secret.Data = newPassword()
		}
	})
	return secret.Name, err
}

// createSecretBlindly is wary of its cache, but not of what may come between its two writes.
func (r *WidgetReconciler) createSecretBlindly(ctx context.Context, widget *examplev1.Widget) (name string, err error) {
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(widget), widget); err != nil || widget.Status.SecretName != "" {
		return widget.Status.SecretName, err
	}
	secret := &corev1.Secret{ObjectMeta: part(widget, ""), Data: newPassword()}
	secret.Name, secret.GenerateName = "", widget.Name+"-key-"
	if err := controllerutil.SetControllerReference(widget, secret, r.Scheme()); err != nil {
		return "", err
	}
	if err := r.Create(ctx, secret); err != nil {
		return "", err
	}
	widget.Status.SecretName = secret.Name
	return secret.Name, r.Status().Update(ctx, widget)
}

func newPassword() map[string][]byte { return map[string][]byte{"password": []byte(rand.Text())} }

func (r *WidgetReconciler) ensureConfig(ctx context.Context, widget *examplev1.Widget) (created bool, err error) {
	config := &corev1.ConfigMap{ObjectMeta: part(widget, "-config")}
	return r.ensureOwned(ctx, widget, config, func() { config.Data = map[string]string{"color": widget.Spec.Color} })
}

func (r *WidgetReconciler) ensurePods(ctx context.Context, widget *examplev1.Widget) (*appsv1.StatefulSet, error) {
	pods := &appsv1.StatefulSet{ObjectMeta: part(widget, "")}
	_, err := r.ensureOwned(ctx, widget, pods, func() {
		pods.Spec.Replicas = new(widget.Spec.Size)
		if pods.UID == "" {
			pods.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
			pods.Spec.Selector = &metav1.LabelSelector{MatchLabels: pods.Labels}
			pods.Spec.Template.Labels = pods.Labels
			pods.Spec.Template.Spec.Containers = []corev1.Container{{Name: "widget", Image: "example.com/widget:1"}}
		}
		if r.Bug == VersionStamp {
			metav1.SetMetaDataAnnotation(&pods.Spec.Template.ObjectMeta, "example.com/operator-version", "2")
		}
	})
	return pods, err
}

func (r *WidgetReconciler) ensureData(ctx context.Context, widget *examplev1.Widget) error {
	data := &corev1.ConfigMap{ObjectMeta: part(widget, "-data")}
	err := r.Get(ctx, client.ObjectKeyFromObject(data), data)
	if err == nil && data.Annotations[uidAnnotation] == string(widget.UID) {
		return nil
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// Nothing would ever remove the data of a Widget that has gone, so the cache's word is not enough.
	current := &examplev1.Widget{}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(widget), current); err != nil {
		return err
	}
	if current.UID != widget.UID {
		return fmt.Errorf("widget %s has been replaced", widget.Name)
	}
	data = &corev1.ConfigMap{ObjectMeta: part(widget, "-data")}
	data.Annotations = map[string]string{uidAnnotation: string(widget.UID)}
	return client.IgnoreAlreadyExists(r.Create(ctx, data))
}

func (r *WidgetReconciler) ensureDataFirst(ctx context.Context, widget *examplev1.Widget) error {
	config := &corev1.ConfigMap{ObjectMeta: part(widget, "-config")}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(config), config); !apierrors.IsNotFound(err) {
		return err
	}
	return r.ensureData(ctx, widget)
}

func (r *WidgetReconciler) deleteData(ctx context.Context, widget *examplev1.Widget) error {
	data := &corev1.ConfigMap{ObjectMeta: part(widget, "-data")}
	if r.Bug == StaleDelete {
		return client.IgnoreNotFound(r.Delete(ctx, data))
	}
	// The cache may not have the data yet, and the name may have passed to another Widget.
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(data), data); err != nil || data.Annotations[uidAnnotation] != string(widget.UID) {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.Delete(ctx, data, client.Preconditions{UID: &data.UID}))
}
