package mysql

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/seatrial/seatrial/controllers/internal/clustercache"
	"github.com/seatrial/seatrial/controllers/internal/notice"
	"github.com/seatrial/seatrial/controllers/mysql/internal/clustering"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// +kubebuilder:rbac:groups=seatrial.dev,resources=mysqlclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=seatrial.dev,resources=mysqlclusters/status,verbs=patch
// +kubebuilder:rbac:groups=seatrial.dev,resources=mysqlclusters/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups=batch,resources=cronjobs;jobs,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=services;configmaps;secrets;persistentvolumeclaims,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=secrets;persistentvolumeclaims,verbs=delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

// Options configure the controller. Its intervals and timeouts are set by flags.
type Options struct {
	// Namespace is the one to serve. Empty means all.
	Namespace string
	timing    clustering.Timing
	jobImage  string
}

// AddFlags sets the defaults, and adds a flag for each.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.DurationVar(&o.timing.Interval, "mysql-interval", time.Second, "longest pause between two looks at a cluster's servers")
	flags.DurationVar(&o.timing.FailureTimeout, "mysql-failure-timeout", 5*time.Second, "how long a server may be silent before it counts as failed")
	flags.DurationVar(&o.timing.SwitchoverTimeout, "mysql-switchover-timeout", 10*time.Second, "how long a primary waits, read-only, for a successor")
	flags.DurationVar(&o.timing.APITimeout, "mysql-api-timeout", 30*time.Second, "how long a cluster's loop waits for one answer of the API server")
	flags.DurationVar(&o.timing.PasswordGrace, "mysql-password-grace", 10*time.Minute, "how long the old passwords are still taken after a rotation")
	flags.StringVar(&o.jobImage, "mysql-job-image", "seatrial-operator:dev", "the operator's own `image`, which runs backups and restores")
}

func (o Options) validate() error {
	switch t := o.timing; {
	case t.Interval <= 0 || t.SwitchoverTimeout <= 0 || t.APITimeout <= 0:
		return errors.New("--mysql-interval, --mysql-switchover-timeout and --mysql-api-timeout must be positive")
	case t.FailureTimeout < 2*time.Second:
		return errors.New("--mysql-failure-timeout must be at least 2s, as a replica tries to reconnect once a second")
	}
	return nil
}

// Register adds the controller "mysql" to a supervisor, and its metrics to a registry.
func Register(s *supervisor.Supervisor, config *rest.Config, registry prometheus.Registerer, options Options) error {
	if err := options.validate(); err != nil {
		return err
	}
	metrics := clustering.NewMetrics()
	if err := registry.Register(metrics); err != nil {
		return fmt.Errorf("register the metrics of mysql: %w", err)
	}
	return s.Register("mysql", supervisor.Singleton, func(ctx context.Context) error {
		return run(ctx, config, options, metrics)
	})
}

func run(ctx context.Context, config *rest.Config, options Options, metrics *clustering.Metrics) error {
	cacheOptions := clustercache.Options(options.Namespace)
	mgr, err := manager.New(config, manager.Options{
		Scheme:  cacheOptions.Scheme,
		Cache:   cacheOptions,
		Logger:  klog.FromContext(ctx),
		Metrics: metricsserver.Options{BindAddress: "0"},
		// The reconcilers keep the lease in their context, and the next run waits for them however long they take.
		BaseContext:             func() context.Context { return context.WithoutCancel(ctx) },
		GracefulShutdownTimeout: new(time.Duration(-1)),
		Controller:              ctrlconfig.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 8},
	})
	if err != nil {
		return fmt.Errorf("build the manager: %w", err)
	}
	api, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return fmt.Errorf("build the client: %w", err)
	}
	core, err := typedcorev1.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("build the client for events: %w", err)
	}
	// The default allowance of 25 events is less than a few clones and restarts make.
	events := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 200, QPS: 0.1}))
	defer events.Shutdown()
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})

	loops := clustering.NewManager(ctx, clustering.Config{
		Timing: options.timing, Cache: mgr.GetCache(), Client: api, Metrics: metrics,
		Events: events.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: notice.Component}),
	})
	defer loops.StopAll()

	if err := (&reconciler{cache: mgr.GetCache(), api: api, jobImage: options.jobImage}).register(mgr); err != nil {
		return fmt.Errorf("set up the reconciler: %w", err)
	}
	if err := (&steering{cache: mgr.GetCache(), api: api, loops: loops}).register(mgr); err != nil {
		return fmt.Errorf("set up the loops: %w", err)
	}
	return mgr.Start(ctx)
}
