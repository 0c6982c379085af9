package sim

import (
	"context"
	"io"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/launcher"
)

// Func is a controller that runs in the test's process. It is called for each
// replica and again after each crash, and must return once ctx ends. A crash cuts
// it off from the API first, so it has no last word.
type Func func(ctx context.Context, replica Replica) error

// Replica is what a [Func] gets in place of a process's environment.
type Replica struct {
	// Index counts the controller's replicas from 0.
	Index int
	// Config reaches the API server through the replica's proxy, where the faults are.
	Config *rest.Config
	// Namespace is the run's.
	Namespace string
	// Args and Env are the controller's `args` and `env`.
	Args []string
	Env  map[string]string
	// CertDir holds the certificate and the key for serving webhooks.
	CertDir string
	// WebhookPort is where to serve them, or 0 if the controller has no `webhook`.
	WebhookPort int
	// MetricsAddress is the controller's `metrics`.
	MetricsAddress string
	// Log is the replica's log in the run.
	Log io.Writer
}

func launcherFuncs(funcs map[string]Func) map[string]launcher.Func {
	converted := make(map[string]launcher.Func, len(funcs))
	for name, f := range funcs {
		converted[name] = func(ctx context.Context, replica launcher.Replica) error { return f(ctx, Replica(replica)) }
	}
	return converted
}
