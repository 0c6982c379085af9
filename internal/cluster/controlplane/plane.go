package controlplane

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/client-go/discovery"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
)

// startLimit is far more than a start takes, even on a machine that is overloaded.
const startLimit = 2 * time.Minute

// ErrStopped is the Err of a plane that Stop has stopped.
var ErrStopped = errors.New("the control plane has been stopped")

// Options configure a Plane.
type Options struct {
	Tools tools.Options
	// CRDs are served, and known to the garbage collector, when Start returns.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// ServiceRange is where the addresses of Services come from.
	ServiceRange netip.Prefix
	// Tunnel, if set, is a Unix socket on which the API server asks by HTTP CONNECT for its connections to nodes, pods and Services.
	Tunnel string
	// Dir must not exist. Start makes it for etcd's data and the credentials, and Stop removes it.
	Dir string
}

// Plane is a running control plane. It is safe for concurrent use.
type Plane struct {
	dir string
	// ctx ends when a part dies or Stop begins. Its cause is Err.
	ctx        context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	stop       func() error

	credentials *credentials
	releasePort func()
	config      *rest.Config
	core        core.CoreV1Interface
	crds        apiextensions.CustomResourceDefinitionInterface
	discovery   *discovery.DiscoveryClient

	etcd      *etcd
	feed      *feed
	purged    purged
	apiServer *APIServer
	manager   *manager
}

// Start starts a control plane. ctx bounds the start alone.
func Start(ctx context.Context, options Options) (*Plane, error) {
	serverPath, err := tools.Find(ctx, tools.APIServer, options.Tools)
	if err != nil {
		return nil, err
	}
	managerPath, err := tools.Find(ctx, tools.ControllerManager, options.Tools)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(options.Dir)
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the control plane's directory: %w", err)
	}

	p := &Plane{dir: dir, releasePort: func() {}, feed: newFeed()}
	p.ctx, p.end = context.WithCancelCause(context.Background())
	p.stop = sync.OnceValue(p.shutDown)
	p.apiServer = &APIServer{plane: p, child: child{path: serverPath, died: p.end}}
	p.manager = &manager{plane: p, child: child{path: managerPath, died: p.end}}

	ctx, cancel := p.bound(ctx)
	defer cancel()
	if err := p.start(ctx, options); err != nil {
		return nil, errors.Join(proc.ExplainFull(err), p.Stop())
	}
	return p, nil
}

func (p *Plane) start(ctx context.Context, options Options) error {
	port, release, err := proc.FreePort()
	if err != nil {
		return err
	}
	p.releasePort = release
	if p.credentials, err = newCredentials(p.dir, port); err != nil {
		return fmt.Errorf("make the control plane's credentials: %w", err)
	}
	if err := p.connect(); err != nil {
		return fmt.Errorf("make the control plane's clients: %w", err)
	}
	if p.etcd, err = listenForEtcd(p.dir); err != nil {
		return err
	}
	// The API server loads while etcd elects itself.
	p.apiServer.configure(port, options.ServiceRange)
	if err := p.apiServer.useTunnel(options.Tunnel); err != nil {
		return err
	}
	if err := p.apiServer.child.start(); err != nil {
		return err
	}
	if err := p.etcd.start(ctx, func(cause error) { p.end(proc.ExplainFull(cause)) }); err != nil {
		return err
	}
	changes, err := p.etcd.watch(p.ctx)
	if err != nil {
		return err
	}
	p.background.Go(func() { p.end(p.feed.run(p.ctx, changes)) })
	p.sweepStragglers()
	p.publishRootCA()
	p.background.Go(p.etcd.serve)

	if err := p.apiServer.awaitReady(ctx, lateChecks...); err != nil {
		return err
	}
	if err := p.install(ctx, options.CRDs); err != nil {
		return err
	}
	if err := p.apiServer.awaitReady(ctx); err != nil {
		return err
	}
	return p.manager.start(ctx)
}

func (p *Plane) connect() (err error) {
	p.config = p.credentials.admin()
	config := p.Config()
	config.WarningHandler = rest.NoWarnings{}
	if p.core, err = core.NewForConfig(config); err != nil {
		return err
	}
	extensions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return err
	}
	p.crds = extensions.CustomResourceDefinitions()
	config.Timeout = startLimit
	p.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	return err
}

// bound returns a context that also ends with the plane, and after startLimit.
func (p *Plane) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(startLimit, func() { cancel(fmt.Errorf("gave up after %s", startLimit)) })
	detach := context.AfterFunc(p.ctx, func() { cancel(p.Err()) })
	return ctx, func() {
		timer.Stop()
		detach()
		cancel(nil)
	}
}

// Config returns a new configuration that has every right and no rate limit.
func (p *Plane) Config() *rest.Config { return rest.CopyConfig(p.config) }

// KubeletClient is the certificate that the API server presents to kubelets.
func (p *Plane) KubeletClient() *x509.Certificate { return p.credentials.kubeletClient }

// APIServer is for the faults of a run that has the plane to itself.
func (p *Plane) APIServer() *APIServer { return p.apiServer }

// Follow hands put each object that wants accepts: first those that exist, as
// history.Existing, and then every change, in order. Neither function may block,
// call the plane or modify the change.
//
// Until unfollow is called, etcd can be read at any revision since Follow was.
func (p *Plane) Follow(wants func(*history.Change) bool, put func(*history.Change)) (unfollow func()) {
	return p.feed.follow(&follower{wants: func(change *history.Change) bool { return !isProbe(change) && wants(change) }, put: put, pins: true})
}

// Sync is Flush for the start of a step. It also waits for a controller manager
// that is being restarted to learn of a new CRD.
func (p *Plane) Sync(ctx context.Context) (int64, error) {
	revision, err := p.Flush(ctx)
	added := p.manager.added.Load()
	learnt := func() bool { return p.manager.learnt.Load() >= added }
	if err != nil || learnt() {
		return revision, err
	}
	ctx, cancel := p.bound(ctx)
	defer cancel()
	if err := p.manager.await(ctx, learnt); err != nil {
		return 0, err
	}
	return p.Flush(ctx)
}

// Flush returns etcd's current revision, once every follower has been given all
// changes up to it. It does not need the API server.
func (p *Plane) Flush(ctx context.Context) (int64, error) {
	if err := p.Err(); err != nil {
		return 0, err
	}
	revision, ok := p.etcd.revision()
	if !ok {
		return 0, p.Err()
	}
	for {
		reached, moved := p.feed.reached(revision)
		if reached {
			return revision, nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-p.Done():
			return 0, p.Err()
		}
	}
}

// wornAfter is how many bytes of changes make a plane worn. Each costs the API server some six of memory.
const wornAfter = 64 << 20

// Worn reports whether new runs should get a new plane. The API server's watch cache
// grows to hold at least 75 s of changes, however many that is, and no flag limits it.
func (p *Plane) Worn() bool { return p.feed.carried.Load() > wornAfter }

// Done is closed once the plane has been stopped, or a part of it has died by itself.
func (p *Plane) Done() <-chan struct{} { return p.ctx.Done() }

// Err is nil until Done is closed, and then says why it was.
func (p *Plane) Err() error { return context.Cause(p.ctx) }

// Stop ends every part, and removes the directory. It may be called again.
func (p *Plane) Stop() error { return p.stop() }

func (p *Plane) shutDown() error {
	p.end(ErrStopped)
	// Nothing of theirs is worth a graceful end.
	p.manager.child.retire()
	p.apiServer.child.retire()
	if p.etcd != nil {
		p.etcd.stopServing()
	}
	p.background.Wait()
	var err error
	if p.etcd != nil {
		err = p.etcd.close()
	}
	p.releasePort()
	if err := errors.Join(err, proc.RemoveAll(p.dir)); err != nil {
		return fmt.Errorf("remove the control plane's directory: %w", err)
	}
	return nil
}

// pollInterval is for what the API server does without a write to etcd.
const pollInterval = 15 * time.Millisecond

// poll calls try until it succeeds. If ctx ends first, the error has the last failure too.
func poll(ctx context.Context, try func() error) error {
	var last error
	for {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			if last == nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("%w\nthe last answer was: %s", context.Cause(ctx), last.Error())
		}
	}
}

// nudge signals on a channel with room for one, unless a signal is there already.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
