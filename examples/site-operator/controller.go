package main

import (
	"context"
	"crypto/rand"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// SiteReconciler gives each Site a ConfigMap with its page and a Secret with its password.
//
// +kubebuilder:object:generate=false
type SiteReconciler struct{ client.Client }

// +kubebuilder:rbac:groups=example.com,resources=sites,verbs=get;list;watch
// +kubebuilder:rbac:groups=example.com,resources=sites/status;sites/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;create;update

// SetupWithManager has the manager call Reconcile whenever a Site or a part of it changes.
func (r *SiteReconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&Site{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(r)
}

// Reconcile publishes one Site.
func (r *SiteReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := &Site{}
	if err := r.Get(ctx, request.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	result, err := controllerutil.CreateOrUpdate(ctx, r.Client, page, func() error {
		page.Data = map[string]string{"index.html": site.Spec.Text}
		return ctrl.SetControllerReference(site, page, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	if result == controllerutil.OperationResultCreated {
		if err := r.ensurePassword(ctx, site); err != nil {
			return ctrl.Result{}, err
		}
	}
	if site.Status.Published {
		return ctrl.Result{}, nil
	}
	site.Status.Published = true
	return ctrl.Result{}, r.Status().Update(ctx, site)
}

func (r *SiteReconciler) ensurePassword(ctx context.Context, site *Site) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
		return ctrl.SetControllerReference(site, secret, r.Scheme())
	})
	return err
}
