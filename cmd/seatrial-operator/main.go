// Seatrial-operator runs MySQL clusters and applications on Kubernetes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/seatrial/seatrial/controllers/mysql"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == mysql.JobCommand {
		os.Exit(mysql.RunJob(begin(slog.LevelInfo), os.Args[2]))
	}
	options, err := parseFlags(os.Args[1:], os.Stdout)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "seatrial-operator: %v\nRun seatrial-operator --help for the flags.\n", err)
		os.Exit(2)
	}

	ctx := begin(options.logLevel)
	log := klog.FromContext(ctx)
	if err := run(ctx, options, metrics.Registry); err != nil {
		log.Error(err, "Operator failed")
		os.Exit(1)
	}
	log.Info("Operator stopped")
}

// begin sets up the log, and returns a context that a signal ends.
func begin(level slog.Level) context.Context {
	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	klog.SetLoggerWithOptions(log, klog.ContextualLogger(true))
	ctrllog.SetLogger(log)

	ctx, stop := signal.NotifyContext(logr.NewContext(context.Background(), log), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return ctx
}

func run(ctx context.Context, options *options, registry metrics.RegistererGatherer) error {
	config, lease, err := connect(options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", options.httpAddress)
	if err != nil {
		return fmt.Errorf("--http-address: %w", err)
	}
	defer listener.Close()

	s := supervisor.New(options.backoff)
	err = errors.Join(
		registry.Register(s),
		s.Register("http", supervisor.EachReplica, serveHTTP(listener, registry, options.httpTimeout)),
		options.controllers.register(s, config, registry),
	)
	if err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Operator started", "identity", lease.Identity, "lease", lease.Namespace+"/"+lease.Name, "http", listener.Addr().String())
	return s.RunElected(ctx, lease)
}
