package main

import (
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func (g *gadget) part(role, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: g.GetNamespace(), Name: name, Labels: g.labels(role),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(g, g.GroupVersionKind())},
	}
}

func (g *gadget) labels(role string) client.MatchingLabels {
	return client.MatchingLabels{"gadget": g.GetName(), "role": role}
}

func (g *gadget) podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/gadget:" + g.version}}}
}

// ensurePassword returns the password that the frontend is to use.
func (r *reconciler) ensurePassword(ctx context.Context, g *gadget) (string, error) {
	var secrets corev1.SecretList
	if err := r.live.List(ctx, &secrets, g.labels("key")); err != nil {
		return "", err
	}
	password := rand.String(20)
	secret := &corev1.Secret{ObjectMeta: g.part("key", g.GetName()+"-key-"+rand.String(7)), Data: map[string][]byte{"password": []byte(password)}}
	if len(secrets.Items) == 0 {
		g.status.Secret = secret.Name
		return password, r.Create(ctx, secret)
	}
	g.status.Secret = secrets.Items[0].Name
	if *bug == "two-passwords" {
		return password, nil
	}
	return string(secrets.Items[0].Data["password"]), nil
}

func (r *reconciler) ensureFrontend(ctx context.Context, g *gadget) error {
	password, err := r.ensurePassword(ctx, g)
	if err != nil {
		return err
	}
	frontend := &appsv1.Deployment{ObjectMeta: g.part("frontend", g.GetName())}
	_, err = controllerutil.CreateOrUpdate(ctx, r.Client, frontend, func() error {
		if frontend.UID == "" {
			frontend.Spec.Selector = &metav1.LabelSelector{MatchLabels: g.labels("frontend")}
			frontend.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: g.labels("frontend")}, Spec: g.podSpec()}
			frontend.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: password}}
		}
		frontend.Spec.Replicas = new(int32(1))
		frontend.Spec.Template.Spec.Containers[0].Image = g.podSpec().Containers[0].Image
		return nil
	})
	if err != nil {
		return err
	}
	service := &corev1.Service{ObjectMeta: g.part("frontend", g.GetName())}
	_, err = controllerutil.CreateOrUpdate(ctx, r.Client, service, func() error {
		if service.UID == "" {
			service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 8080}}}
		}
		service.Spec.Selector = g.labels("frontend")
		return nil
	})
	g.status.Address = service.Spec.ClusterIP
	return err
}

func (r *reconciler) ensureClaims(ctx context.Context, g *gadget) error {
	var claims corev1.PersistentVolumeClaimList
	if err := r.List(ctx, &claims, g.labels("data")); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		if index, _ := strconv.ParseInt(claim.Annotations["index"], 10, 64); index >= g.size {
			if err := r.Delete(ctx, &claim); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	for i := range g.size {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: g.part("data", fmt.Sprintf("%s-data-%d", g.GetName(), i))}
		claim.Annotations = map[string]string{"index": fmt.Sprint(i)}
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		if _, err := controllerutil.CreateOrUpdate(ctx, r.Client, claim, func() error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// ensureWorkers counts in its cache, so it may make too many for a while. They are all alike, so that is harmless.
func (r *reconciler) ensureWorkers(ctx context.Context, g *gadget) error {
	var pods corev1.PodList
	if err := r.List(ctx, &pods, g.labels("worker")); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		switch {
		case pod.DeletionTimestamp != nil:
		case int64(len(g.status.Workers)) < g.size:
			g.status.Workers = append(g.status.Workers, pod.Name)
		default:
			if err := r.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	for int64(len(g.status.Workers)) < g.size {
		pod := &corev1.Pod{ObjectMeta: g.part("worker", "")}
		pod.GenerateName, pod.Spec.Containers = g.GetName()+"-worker-", []corev1.Container{{Name: "main", Image: "example.com/worker"}}
		if err := r.Create(ctx, pod); err != nil {
			return err
		}
		g.status.Workers = append(g.status.Workers, pod.Name)
	}
	return nil
}

func (r *reconciler) ensureMigration(ctx context.Context, g *gadget) error {
	job := &batchv1.Job{ObjectMeta: g.part("migration", g.GetName()+"-migrate-"+g.version)}
	job.Spec.Template.Spec = g.podSpec()
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, job, func() error { return nil })
	return err
}
