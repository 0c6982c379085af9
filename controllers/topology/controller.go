package topology

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// +kubebuilder:rbac:groups=seatrial.dev,resources=mysqlclusters,verbs=list;watch;patch
// +kubebuilder:rbac:groups=seatrial.dev,resources=mysqlclusters/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch

// workers is large because a worker spends its time waiting for servers that may never answer.
const workers = 256

// Options configure the controller. Its intervals and thresholds are set by flags.
type Options struct {
	// Namespace is the one to serve. Empty means all.
	Namespace string

	interval, timeout, maxLag, grace time.Duration
}

// AddFlags sets the defaults, and adds a flag for each.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.DurationVar(&o.interval, "topology-interval", 5*time.Second, "pause between two readings of a cluster's members")
	flags.DurationVar(&o.timeout, "topology-timeout", 2*time.Second, "how long a member may take to answer before its conditions are Unknown")
	flags.DurationVar(&o.maxLag, "topology-max-lag", 30*time.Second, "how far a replica may lag before it is Lagged")
	flags.DurationVar(&o.grace, "topology-ack-grace", 10*time.Minute, "how long a cluster must be healthy for its recoveries to count as acknowledged")
}

// Register adds the controller "topology" to a supervisor. While it runs, its metrics are in the registry.
func Register(s *supervisor.Supervisor, config *rest.Config, registry prometheus.Registerer, options Options) error {
	if min(options.interval, options.timeout, options.maxLag, options.grace) <= 0 {
		return errors.New("--topology-interval, --topology-timeout, --topology-max-lag and --topology-ack-grace must be positive")
	}
	return s.Register("topology", supervisor.Singleton, func(ctx context.Context) error {
		return run(ctx, config, registry, options)
	})
}

func run(ctx context.Context, config *rest.Config, registry prometheus.Registerer, options Options) error {
	cacheOptions := clustercache.Options(options.Namespace)
	objects, err := cache.New(config, cacheOptions)
	if err != nil {
		return fmt.Errorf("build the cache: %w", err)
	}
	api, err := client.New(config, client.Options{Scheme: cacheOptions.Scheme})
	if err != nil {
		return fmt.Errorf("build the client: %w", err)
	}

	d := dispatch.New("topology", dispatch.Options{Workers: workers})
	watch := func(kind client.Object, source dispatch.Source) (err error) {
		if source.Informer, err = objects.GetInformer(ctx, kind); err != nil {
			return fmt.Errorf("watch %s: %w", source.Kind.Kind, err)
		}
		return d.RegisterInformer(source)
	}
	self := func(o metav1.Object) []dispatch.Item {
		return itemFor(types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()})
	}
	labelled := func(o metav1.Object) []dispatch.Item { return itemFor(clustercache.ClusterOf(o)) }
	if err := errors.Join(
		watch(&v1.MySQLCluster{}, dispatch.Source{Kind: clusterKind, Filter: newsOfCluster, Route: self}),
		watch(&corev1.Pod{}, dispatch.Source{Kind: corev1.SchemeGroupVersion.WithKind("Pod"), Filter: comesOrGoes, Route: labelled}),
		watch(&corev1.Secret{}, dispatch.Source{Kind: corev1.SchemeGroupVersion.WithKind("Secret"), Filter: comesOrGoes, Route: labelled}),
		d.RegisterStarter("cache", objects.Start),
		d.RegisterHandler("sync", &syncer{Options: options, cache: objects, api: api, read: readServer}),
		registry.Register(d),
	); err != nil {
		return err
	}
	defer registry.Unregister(d)
	return d.Run(ctx)
}

var clusterKind = v1.GroupVersion.WithKind("MySQLCluster")

// itemFor returns the one item that stands for a cluster, whatever happened to
// it. The queue holds an item once, so a cluster cannot have two cycles.
func itemFor(key types.NamespacedName) []dispatch.Item {
	return []dispatch.Item{{Operation: dispatch.Update, GroupVersionKind: clusterKind, Namespace: key.Namespace, Name: key.Name}}
}

func comesOrGoes(before, after metav1.Object) bool { return before == nil || after == nil }

// newsOfCluster picks the changes that should not wait for the cycle. A cluster in
// the middle of a change is not worth reading, and a write would only get in the way.
func newsOfCluster(before, after metav1.Object) bool {
	was, _ := before.(*v1.MySQLCluster)
	is, _ := after.(*v1.MySQLCluster)
	return was == nil || is == nil || !maps.Equal(was.Annotations, is.Annotations) ||
		was.Status.State != is.Status.State && is.Status.State != v1.StateIncomplete && is.Status.State != v1.StateFailed
}
