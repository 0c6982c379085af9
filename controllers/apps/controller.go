package apps

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// +kubebuilder:rbac:groups=seatrial.dev,resources=apps;appoperations;mysqlclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=seatrial.dev,resources=apps/status,verbs=patch;update
// +kubebuilder:rbac:groups=seatrial.dev,resources=appoperations/status;apps/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps;services,verbs=get;create;update;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=get;create;update;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=get;create

// Options tune the controller.
type Options struct {
	// Namespace is the one to serve; empty for all.
	Namespace string

	workers                                                int
	operationTimeout, undoTimeout, requestTimeout, recheck time.Duration
}

// AddFlags adds a flag for each option but Namespace, and sets the defaults for production.
func (o *Options) AddFlags(fs *flag.FlagSet) {
	fs.IntVar(&o.workers, "apps-workers", 8, "how many operations and apps are looked at at once")
	fs.DurationVar(&o.operationTimeout, "apps-operation-timeout", 10*time.Minute, "the timeout of an AppOperation that sets none")
	fs.DurationVar(&o.undoTimeout, "apps-undo-timeout", 5*time.Minute, "how long an AppOperation that did not succeed may take to clear up")
	fs.DurationVar(&o.requestTimeout, "apps-request-timeout", 30*time.Second, "how long one API request may take")
	fs.DurationVar(&o.recheck, "apps-recheck", time.Minute, "the longest that a running AppOperation goes unexamined")
}

// Register adds the singleton "apps", which carries out AppOperations and reports on Apps.
func Register(s *supervisor.Supervisor, config *rest.Config, metrics prometheus.Registerer, options Options) error {
	if options.workers <= 0 || min(options.operationTimeout, options.undoTimeout, options.requestTimeout, options.recheck) <= 0 {
		return errors.New("every --apps- flag must be positive")
	}
	c := &controller{config: config, options: options, metrics: metrics, finished: newFinishedCounter()}
	if err := metrics.Register(c.finished); err != nil {
		return fmt.Errorf("apps: %w", err)
	}
	return s.Register("apps", supervisor.Singleton, c.run)
}

type controller struct {
	config   *rest.Config
	options  Options
	metrics  prometheus.Registerer
	finished *prometheus.CounterVec
}

// run fills a new cache and then works until ctx ends.
func (c *controller) run(ctx context.Context) error {
	live, cached, err := connect(c.config, c.options)
	if err != nil {
		return err
	}
	d := dispatch.New("apps", dispatch.Options{Workers: c.options.workers, RetryMax: c.options.recheck})
	index, err := watch(ctx, d, cached)
	if err != nil {
		return err
	}
	err = errors.Join(
		d.RegisterHook("access", func(ctx context.Context) error { return c.checkAccess(ctx, live) }),
		d.RegisterStarter("informers", cached.Start),
		d.RegisterHandler("operations", &operations{live: live, cached: cached, options: c.options, finished: c.finished}),
		d.RegisterHandler("apps", &reporter{live: live, cached: cached}),
	)
	if err != nil {
		return err
	}
	for _, collector := range []prometheus.Collector{d, newRunningGauge(index)} {
		if err := c.metrics.Register(collector); err != nil {
			return err
		}
		defer c.metrics.Unregister(collector)
	}
	return d.Run(ctx)
}

// checkAccess fails the run if the CRD or the role is missing. An informer
// would try for ever, and the controller would seem to be running.
func (c *controller) checkAccess(ctx context.Context, live client.Reader) error {
	if err := live.List(ctx, new(v1.AppOperationList), client.InNamespace(c.options.Namespace), client.Limit(1)); err != nil {
		return fmt.Errorf("list AppOperations: %w", err)
	}
	return nil
}
