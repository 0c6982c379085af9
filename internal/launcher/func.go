package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
)

// Func is a controller that runs in this process. It returns once ctx ends, and is
// called again for each replica and each restart.
type Func func(ctx context.Context, replica Replica) error

// Replica is what a Func is given in place of a process's environment.
type Replica struct {
	// Index counts the controller's replicas from 0.
	Index int
	// Config reaches the API server through the replica's proxy, until it is killed.
	Config *rest.Config
	// Namespace is the run's.
	Namespace string
	// Args and Env are the controller's `args` and `env`, with those of its `deployment`.
	Args []string
	Env  map[string]string
	// CertDir holds the serving certificate and its key.
	CertDir string
	// WebhookPort is where it is to serve webhooks, or 0 if it has none.
	WebhookPort int
	// MetricsAddress is the controller's `metrics`.
	MetricsAddress string
	// Log goes to the run's logs.
	Log io.Writer
}

// returnLimit is how long a Func may take to return once it has been killed.
const returnLimit = 30 * time.Second

// The exit codes that a process would have had.
const (
	exitError  = 1
	exitPanic  = 2
	exitKilled = 128 + int(syscall.SIGKILL)
)

// call is a Func that is running.
type call struct {
	cancel context.CancelFunc
	// cut revokes the call's access to the API, so that it dies without a last word.
	cut      func()
	killed   chan struct{}
	returned chan struct{}
	code     int
}

func (r *replica) startFunc() instance {
	log := r.options.Logs.Writer(r.party.String())
	given := Replica{
		Index: r.index, Config: r.proxy.Config(), Namespace: r.options.Namespace,
		Args: r.arguments(), Env: r.ownEnvironment(), CertDir: r.certDir(), MetricsAddress: r.spec.Metrics, Log: log,
	}
	if r.spec.Webhook != nil {
		given.WebhookPort = r.spec.Webhook.Port
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, killed: make(chan struct{}), returned: make(chan struct{}), code: exitError}
	c.cut = sync.OnceFunc(func() {
		r.proxy.Revoke()
		close(c.killed)
	})
	go func() {
		defer close(c.returned)
		defer log.Flush()
		defer func() {
			if cause := recover(); cause != nil {
				fmt.Fprintf(log, "panic: %v\n\n%s", cause, debug.Stack())
				c.code = exitPanic
			}
		}()
		err := r.function(ctx, given)
		if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
			c.code = 0
			return
		}
		fmt.Fprintln(log, err)
	}()
	return c
}

func (*call) pid() int { return os.Getpid() }

func (c *call) terminate() { c.cancel() }

func (c *call) kill() {
	c.cut()
	c.cancel()
}

func (c *call) wait() (int, error) {
	// Whatever the function left running ends with it, as in a process.
	defer c.kill()
	select {
	case <-c.returned:
		select {
		case <-c.killed:
		default:
			return c.code, nil
		}
	case <-c.killed:
	}
	select {
	case <-c.returned:
		return exitKilled, nil
	case <-time.After(returnLimit):
		return exitKilled, fmt.Errorf("its function has not returned %s after its context ended", returnLimit)
	}
}
