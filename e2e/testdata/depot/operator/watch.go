package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watchConfigMaps is a watch that is written by hand. With its bugs it ends the operator's work for good.
func (r *reconciler) watchConfigMaps(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	wake := func(name string) {
		queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: *namespace, Name: name}})
	}
	go func() {
		for opened := false; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			events, err := r.core.ConfigMaps(*namespace).Watch(ctx, metav1.ListOptions{})
			if err != nil {
				if opened && *bug == "no-reconnect" {
					r.gaveUp.Store(true)
				}
				continue
			}
			if opened {
				// A deletion may have been missed.
				depots := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "DepotList"}}
				_ = r.cache.List(ctx, depots)
				for _, d := range depots.Items {
					wake(d.GetName())
				}
			}
			opened = true
			for event := range events.ResultChan() {
				if object, isObject := event.Object.(metav1.Object); isObject && metav1.GetControllerOf(object) != nil {
					wake(metav1.GetControllerOf(object).Name)
				} else if status, _ := event.Object.(*metav1.Status); event.Type == watch.Error && status.Reason == metav1.StatusReasonExpired && *bug == "no-relist" {
					r.gaveUp.Store(true)
				}
			}
		}
	}()
	return nil
}
