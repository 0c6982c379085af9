package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

type options struct {
	kubeconfig  string
	httpAddress string
	httpTimeout time.Duration
	logLevel    slog.Level
	lease       supervisor.Lease
	backoff     supervisor.Backoff
	controllers controllerOptions
}

func (o *options) flags() *flag.FlagSet {
	fs := flag.NewFlagSet("seatrial-operator", flag.ContinueOnError)
	fs.StringVar(&o.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: $KUBECONFIG, or else the pod's service account)")
	fs.StringVar(&o.httpAddress, "http-address", "127.0.0.1:8080", "the `address` of /healthz and /metrics")
	fs.DurationVar(&o.httpTimeout, "http-timeout", 30*time.Second, "how long a client of that address may take")
	fs.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the least `level` that is logged: debug, info or error")
	fs.StringVar(&o.lease.Namespace, "lease-namespace", "", "the `namespace` of the Lease (default: the kubeconfig's, or the pod's)")
	fs.StringVar(&o.lease.Name, "lease-name", "seatrial-operator", "the `name` of the Lease")
	fs.DurationVar(&o.lease.Duration, "lease-duration", 15*time.Second, "how long other replicas wait for a silent leader, in whole seconds")
	fs.DurationVar(&o.lease.RenewDeadline, "lease-renew-deadline", 10*time.Second, "how long the leader acts on one renewal")
	fs.DurationVar(&o.lease.RetryPeriod, "lease-retry-period", 2*time.Second, "the pause between attempts to take or renew the Lease")
	fs.DurationVar(&o.backoff.Min, "restart-backoff-min", 500*time.Millisecond, "the first delay before a failed controller is restarted")
	fs.DurationVar(&o.backoff.Max, "restart-backoff-max", time.Minute, "the longest such delay")
	o.controllers.addFlags(fs)
	return fs
}

// parseFlags writes the usage to help only when it is asked for.
func parseFlags(args []string, help io.Writer) (*options, error) {
	o := new(options)
	fs := o.flags()
	fs.SetOutput(io.Discard)
	err := fs.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(help, "Runs MySQL clusters and applications on Kubernetes.\n\nUsage: seatrial-operator [flags]\n\n")
		fs.SetOutput(help)
		fs.PrintDefaults()
	}
	switch {
	case err != nil:
		return nil, err
	case fs.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", fs.Arg(0))
	case o.httpTimeout <= 0:
		return nil, errors.New("--http-timeout must be positive")
	case o.backoff.Min <= 0 || o.backoff.Max < o.backoff.Min:
		return nil, errors.New("--restart-backoff-min must be positive, and at most --restart-backoff-max")
	}
	return o, nil
}
