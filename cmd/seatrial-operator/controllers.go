package main

import (
	"errors"
	"flag"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/controllers/apps"
	"github.com/seatrial/seatrial/controllers/mysql"
	"github.com/seatrial/seatrial/controllers/supervisor"
	"github.com/seatrial/seatrial/controllers/topology"
)

type controllerOptions struct {
	namespace string
	mysql     mysql.Options
	topology  topology.Options
	apps      apps.Options
}

func (o *controllerOptions) addFlags(fs *flag.FlagSet) {
	fs.StringVar(&o.namespace, "namespace", "", "the one `namespace` to serve (default: all)")
	o.mysql.AddFlags(fs)
	o.topology.AddFlags(fs)
	o.apps.AddFlags(fs)
}

func (o *controllerOptions) register(s *supervisor.Supervisor, config *rest.Config, metrics prometheus.Registerer) error {
	o.mysql.Namespace, o.topology.Namespace, o.apps.Namespace = o.namespace, o.namespace, o.namespace
	return errors.Join(
		mysql.Register(s, config, metrics, o.mysql),
		topology.Register(s, config, metrics, o.topology),
		apps.Register(s, config, metrics, o.apps),
	)
}
