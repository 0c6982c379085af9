// The gadget operator is built to look wrong to a careless comparison while being
// right: its names, passwords and addresses are random, its status ticks, and it
// has workloads that make objects of their own. With --bug it is wrong in ways
// that leave little trace.
package main

import (
	"context"
	"flag"
	"log"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

var (
	bug     = flag.String("bug", "none", "stale-claim, two-passwords, no-finalizer or panic")
	backoff = flag.Duration("backoff", 5*time.Millisecond, "the first wait after an error")
)

func newGadget() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gadget"}}
}

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	options := ctrl.Options{Metrics: server.Options{BindAddress: "0"}}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatal(err)
	}
	r := &reconciler{Client: manager.GetClient(), cache: manager.GetCache(), live: manager.GetAPIReader()}
	onDelete := predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		for *bug == "no-finalizer" && r.unregister(context.Background(), e.Object) != nil {
			time.Sleep(*backoff)
		}
		return true
	}}
	err = ctrl.NewControllerManagedBy(manager).
		For(newGadget(), builder.WithPredicates(predicate.GenerationChangedPredicate{}, onDelete)).
		Owns(&corev1.Pod{}).Owns(&corev1.PersistentVolumeClaim{}).Owns(&batchv1.Job{}).
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](*backoff, 2**backoff+time.Second)}).
		Complete(r)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(context.Background()))
}
