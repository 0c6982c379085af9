package main

import (
	"context"
	"errors"
	"flag"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/controllers/mysql"
	"github.com/seatrial/seatrial/controllers/supervisor"
	"github.com/seatrial/seatrial/controllers/topology"
)

type controllerOptions struct {
	namespace string
	mysql     mysql.Options
	topology  topology.Options
}

func (o *controllerOptions) addFlags(fs *flag.FlagSet) {
	fs.StringVar(&o.namespace, "namespace", "", "the one `namespace` to serve (default: all)")
	o.mysql.AddFlags(fs)
	o.topology.AddFlags(fs)
}

type controller interface {
	prometheus.Collector
	Run(context.Context) error
}

// register makes each controller a singleton, and publishes its metrics.
func (o *controllerOptions) register(s *supervisor.Supervisor, config *rest.Config, metrics prometheus.Registerer) error {
	o.mysql.Namespace, o.topology.Namespace = o.namespace, o.namespace
	errs := []error{mysql.Register(s, config, metrics, o.mysql), topology.Register(s, config, metrics, o.topology)}
	for name, c := range map[string]controller{} {
		errs = append(errs, s.Register(name, supervisor.Singleton, c.Run), metrics.Register(c))
	}
	return errors.Join(errs...)
}
