// The depot operator is correct unless --bug names a mistake. There is one for each of the
// explorer's planners, made so that no other planner finds it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var (
	bug       = flag.String("bug", "none", "the mistake to make")
	elect     = flag.Bool("elect", false, "work only while holding a lease")
	sleepy    = flag.Bool("sleepy", false, "report first and sleep before a change of tier, beside a heartbeat")
	namespace = flag.String("namespace", "", "where to work")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	log.Fatal(run(context.Background()))
}

func run(ctx context.Context) error {
	config := ctrl.GetConfigOrDie()
	m, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: server.Options{BindAddress: "0"}, LeaderElection: *elect, LeaderElectionID: "depots", LeaderElectionNamespace: *namespace,
	})
	if err != nil {
		return err
	}
	live, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	r := &reconciler{Client: live, cache: m.GetCache(), config: config, core: kubernetes.NewForConfigOrDie(config).CoreV1(), done: map[string]bool{}, owed: map[string]bool{}}
	if err := r.install(ctx); err != nil {
		return err
	}
	if *sleepy {
		go r.beat(ctx)
	}
	if *bug == "sweeps-by-cache" {
		if err := m.Add(manager.RunnableFunc(r.sweep)); err != nil {
			return err
		}
	}
	err = ctrl.NewControllerManagedBy(m).
		For(newDepot(), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.Pod{}).WatchesRawSource(source.Func(r.watchConfigMaps)).
		Complete(r)
	if err != nil {
		return err
	}
	return m.Start(ctx)
}

// install makes the operator's own two objects.
func (r *reconciler) install(ctx context.Context) error {
	for _, name := range []string{"settings", "defaults"} {
		err := r.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: *namespace, Name: name}})
		if err != nil && (client.IgnoreAlreadyExists(err) != nil || *bug == "half-installed") {
			return client.IgnoreAlreadyExists(err)
		}
	}
	return nil
}

// beat does what leader election did before there were Leases.
func (r *reconciler) beat(ctx context.Context) {
	id := uuid.NewUUID()
	for now := range time.Tick(2 * time.Second) {
		patch := fmt.Appendf(nil, `{"data":{"holder":"%s at %s"}}`, id, now.Format(time.RFC3339))
		_ = r.Patch(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: *namespace, Name: "settings"}}, client.RawPatch(types.MergePatchType, patch))
	}
}

// sweep removes the ledgers whose depot its cache does not have.
func (r *reconciler) sweep(ctx context.Context) error {
	var maps corev1.ConfigMapList
	if err := r.cache.List(ctx, &maps); err != nil {
		return err
	}
	for _, m := range maps.Items {
		if owner := metav1.GetControllerOf(&m); owner != nil && r.cache.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: owner.Name}, newDepot()) != nil {
			_ = r.Delete(ctx, &m, client.Preconditions{UID: &m.UID})
		}
	}
	return nil
}
