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

	"github.com/seatrial/seatrial/internal/runtime/cri"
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

// call is a running Func as a [cri.Container].
type call struct {
	cancel context.CancelFunc
	// revoke ends the call's access to the API, so that it dies without a last word.
	revoke func()
	killed chan struct{}
	// returned takes the exit code of the function itself.
	returned chan int

	// code and stuck are set before done is closed.
	done  chan struct{}
	code  int
	stuck error
}

func (r *replica) startFunc() (cri.Container, reaper) {
	log := r.options.Logs.Writer(r.party.String())
	given := Replica{
		Index: r.index, Config: r.proxy.Config(), Namespace: r.options.Namespace,
		Args: r.arguments(), Env: r.ownEnvironment(), CertDir: r.certDir(), MetricsAddress: r.spec.Metrics, Log: log,
	}
	if r.spec.Webhook != nil {
		given.WebhookPort = r.spec.Webhook.Port
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, killed: make(chan struct{}), returned: make(chan int, 1), done: make(chan struct{})}
	c.revoke = sync.OnceFunc(func() {
		r.proxy.Revoke()
		close(c.killed)
	})
	go func() {
		code := exitError
		defer func() { c.returned <- code }()
		defer log.Flush()
		defer func() {
			if cause := recover(); cause != nil {
				fmt.Fprintf(log, "panic: %v\n\n%s", cause, debug.Stack())
				code = exitPanic
			}
		}()
		err := r.function(ctx, given)
		if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
			code = 0
			return
		}
		fmt.Fprintln(log, err)
	}()
	r.background.Go(func() {
		defer close(c.done)
		c.code, c.stuck = c.wait()
		// Whatever the function left running ends with it, as in a process.
		_ = c.Kill()
	})
	return c, func() error { return c.stuck }
}

func (c *call) wait() (int, error) {
	select {
	case code := <-c.returned:
		if closed(c.killed) {
			code = exitKilled
		}
		return code, nil
	case <-c.killed:
	}
	select {
	case <-c.returned:
		return exitKilled, nil
	case <-time.After(returnLimit):
		return exitKilled, fmt.Errorf("its function has not returned %s after its context ended", returnLimit)
	}
}

func (*call) PID() int                { return os.Getpid() }
func (*call) Ready() <-chan struct{}  { return cri.AlreadyReady() }
func (c *call) Done() <-chan struct{} { return c.done }
func (c *call) ExitCode() int         { return c.code }
func (*call) Freeze() error           { return errors.ErrUnsupported }
func (*call) Resume() error           { return nil }

func (c *call) Terminate() error {
	c.cancel()
	return nil
}

// Kill never fails. Once it returns, the function can no longer act on the API.
func (c *call) Kill() error {
	c.revoke()
	c.cancel()
	return nil
}

func (*call) Exec(context.Context, []string, cri.Streams) (int, error) { return 0, cri.ErrNoExec }
