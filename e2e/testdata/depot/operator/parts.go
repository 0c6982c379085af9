package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var errPredecessor = errors.New("the part of an earlier depot is yet to go")

func (d *depot) part(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: *namespace, Name: d.GetName() + suffix,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, d.GroupVersionKind())},
	}
}

// recordOf stands for an entry in another system: nothing owns it.
func recordOf(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: *namespace, Name: name + "-record"}}
}

func (r *reconciler) ensureRecord(ctx context.Context, d *depot) error {
	record, key := recordOf(d.GetName()), "index "+string(d.GetUID())
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, record, func() error {
		if record.Data["depot"] != string(d.GetUID()) {
			record.Data, r.owed[key] = map[string]string{"depot": string(d.GetUID())}, true
		}
		return nil
	})
	if err != nil || record.Data["indexed"] != "" || *bug == "owed-in-memory" && !r.owed[key] {
		return err
	}
	record.Data["indexed"] = "yes"
	return r.Update(ctx, record)
}

func (r *reconciler) ensureLedger(ctx context.Context, d *depot) error {
	ledger := &corev1.ConfigMap{ObjectMeta: d.part("-ledger"), Data: map[string]string{"id": rand.Text()}}
	var found corev1.ConfigMap
	switch err := r.Get(ctx, client.ObjectKeyFromObject(ledger), &found); {
	case err == nil && !metav1.IsControlledBy(&found, d):
		return errPredecessor
	case apierrors.IsInternalError(err) && *bug == "failure-is-absence":
		_ = r.Delete(ctx, ledger)
	case !apierrors.IsNotFound(err):
		return err
	}
	return r.Create(ctx, ledger)
}

func (r *reconciler) ensureConfig(ctx context.Context, d *depot) error {
	config, key := &corev1.ConfigMap{ObjectMeta: d.part("-config")}, fmt.Sprint("config ", d.GetUID(), d.GetGeneration())
	if r.done[key] {
		return nil
	}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, config, func() error {
		if !metav1.IsControlledBy(config, d) {
			return errPredecessor
		}
		motto, stamp := d.Spec.Motto, fmt.Sprint(d.Spec)
		switch {
		case *bug == "trusts-its-stamp" && config.Annotations["spec"] == stamp:
			return nil
		case *bug == "never-unsets" && motto == "", *bug == "only-at-creation" && config.UID != "":
			motto = config.Data["motto"]
		}
		if *sleepy && config.UID != "" && config.Data["level"] != d.Spec.Tier {
			_ = r.report(ctx, d, true)
			time.Sleep(3 * time.Second)
		}
		config.Annotations, config.Data = map[string]string{"spec": stamp}, map[string]string{"level": d.Spec.Tier, "motto": motto}
		return nil
	})
	if *bug == "timeout-is-success" && apierrors.IsTimeout(err) || *bug == "conflict-is-success" && apierrors.IsConflict(err) {
		r.done[key], err = true, nil
	}
	return err
}

func (r *reconciler) ensurePod(ctx context.Context, d *depot) error {
	pod := &corev1.Pod{ObjectMeta: d.part("")}
	if *bug == "ignores-a-field" {
		d.Spec.PriorityClassName = ""
	}
	err := r.Get(ctx, client.ObjectKeyFromObject(pod), pod)
	switch {
	case apierrors.IsNotFound(err):
		pod.Spec.PriorityClassName = d.Spec.PriorityClassName
		pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "example.com/depot", Ports: []corev1.ContainerPort{{ContainerPort: 8080}}}}
		return errors.Join(r.Create(ctx, pod), r.report(ctx, d, false))
	case err != nil:
		return err
	case !metav1.IsControlledBy(pod, d):
		return errPredecessor
	case pod.Spec.PriorityClassName != d.Spec.PriorityClassName:
		return r.Delete(ctx, pod, client.Preconditions{UID: &pod.UID})
	}
	ready := pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.Ready && (s.RestartCount == 0 || *bug != "never-forgives")
	})
	if ready {
		if err := r.introduce(ctx, d, pod); err != nil {
			return err
		}
	}
	return r.report(ctx, d, ready)
}

// introduce asks the application for its version and its token, once.
func (r *reconciler) introduce(ctx context.Context, d *depot, pod *corev1.Pod) error {
	if d.Status.Version == nil {
		version, err := r.exec(ctx, pod)
		if err != nil && *bug != "ignores-exec-failure" {
			return err
		}
		d.Status.Version = &version
	}
	if d.Status.Token == nil {
		token, err := call("http://" + pod.Status.PodIP + ":8080/token")
		if err != nil && *bug != "ignores-call-failure" {
			return err
		}
		d.Status.Token = &token
	}
	return nil
}

func (r *reconciler) exec(ctx context.Context, pod *corev1.Pod) (string, error) {
	request := r.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: []string{"version"}, Stdout: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(r.config, http.MethodPost, request.URL())
	if err != nil {
		return "", err
	}
	var output strings.Builder
	if err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &output}); err == nil && output.Len() == 0 {
		// That is how a session that breaks off looks.
		err = io.ErrUnexpectedEOF
	}
	return output.String(), err
}

func call(url string) (string, error) {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
