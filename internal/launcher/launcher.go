package launcher

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/certificate"
	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Options describe one run's controllers and their surroundings.
type Options struct {
	Controllers []scenario.NamedController
	// Scope holds vars and ns. The launcher adds certDir and port().
	Scope expr.Scope
	// Funcs are what `func` can name.
	Funcs map[string]Func
	// Webhooks are the objects at the scenario's `webhooks` paths, of any kind.
	Webhooks []manifest.Object
	// Installed is the scenario's `install`, if it has one. Start creates what is left of it.
	Installed *Installed
	// Previous is the launcher that an upgrade has retired, if any.
	Previous *Launcher
	// CRDs are installed already. Those that convert by webhook are pointed at their controller.
	CRDs []*apiextensionsv1.CustomResourceDefinition

	// Config reaches the API server with every right, and not through a proxy.
	Config *rest.Config
	// Namespace is the run's. It exists, and the scenario's `before` has been applied.
	Namespace string
	// Isolated says that no other run uses the control plane.
	Isolated bool
	// CertManager is nil in a run that has none.
	CertManager *certmanager.Manager
	// Proxy gives a party's proxy options. The launcher sets Listen, Impersonate, Crash and OnForbidden.
	Proxy func(party history.Party) apiproxy.Options

	Builder *Builder
	// Coverage, if set, is told what the controllers put to use.
	Coverage *coverage.Collector
	// Dir is a scratch directory for the launcher to make. The caller removes it after Close.
	Dir string
	// Path is the controllers' PATH, on which a bare command is looked for.
	Path string

	// History receives the starts and exits of replicas. It must be the one that the
	// proxies, the run's faults and the changes to its objects are recorded in.
	History *history.Log
	Logs    *logbook.Book
	Fabric  network.Fabric
	// Containers runs the controllers that are given by an image.
	Containers cri.Runtime
	// Hosts stands in for the cluster's DNS where the fabric has none, with a channel that is closed once it may have changed.
	Hosts func() (map[string][]netip.Addr, <-chan struct{})
	// RedirectPorts tells the node on which port of this machine a replica listens for each port of its pod.
	RedirectPorts func(pod string, ports map[int]int)
	// Fail decides the run, and must not block. Here and from the launcher's methods, what
	// is a controller's own fault, such as an exit that nothing caused, is a *check.Violation.
	Fail func(error)
}

// Launcher holds the controllers of one run. It is safe for concurrent use.
type Launcher struct {
	options Options
	client  kubernetes.Interface
	// serving is the certificate of every controller and of every Service in their namespaces.
	serving     *certificate.Serving
	servedNames []string
	// issued names the Secrets that hold it, with their namespaces.
	issued []string
	// launch counts the upgrades before it.
	launch      int
	controllers []*controller

	// ctx ends when Close begins.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	// grants counts the sets of rights that have been granted, to name their roles.
	grants            atomic.Int64
	scraperCredential atomic.Pointer[string]

	mu    sync.Mutex
	undos []func() error
}

// Start prepares every controller and starts those with `autostart`. It returns
// once their webhooks answer and they have opened their watches. ctx bounds only
// Start itself.
func Start(ctx context.Context, options Options) (*Launcher, error) {
	l := &Launcher{options: options}
	l.inherit(options.Previous)
	l.ctx, l.cancel = context.WithCancel(context.Background())
	if len(options.Controllers)+len(options.Webhooks) == 0 && options.Installed == nil {
		return l, nil
	}
	// A replica starts under the launcher's own context, and may be fetching its image.
	detach := context.AfterFunc(ctx, l.cancel)
	err := l.start(ctx)
	if !detach() {
		err = context.Cause(ctx)
	}
	if err != nil {
		// What went wrong first is what the user needs to see.
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Launcher) start(ctx context.Context) (err error) {
	config := rest.CopyConfig(l.options.Config)
	config.WarningHandler, config.QPS = rest.NoWarnings{}, -1
	l.options.Config = config
	if l.client, err = kubernetes.NewForConfig(config); err != nil {
		return fmt.Errorf("make the launcher's client: %w", err)
	}
	l.options.Webhooks = slices.Concat(l.options.Webhooks, l.options.Installed.matching(manifest.Object.IsWebhookConfiguration))
	namespaces := []string{l.options.Namespace}
	for _, named := range l.options.Controllers {
		c, err := l.describe(named)
		if err != nil {
			return err
		}
		l.controllers, namespaces = append(l.controllers, c), append(namespaces, c.namespace)
	}
	var services []string
	for _, namespace := range slices.Compact(namespaces) {
		services = append(services, "*."+namespace+".svc", "*."+namespace+".svc."+clusterDomain)
	}
	if !slices.Equal(services, l.servedNames) {
		if l.serving, err = certificate.New("seatrial-webhook", services...); err != nil {
			return err
		}
		l.servedNames = services
	}
	l.assumeWebhook()
	for _, c := range l.controllers {
		if err := c.prepare(ctx); err != nil {
			return c.locate(ctx, err)
		}
	}
	if err := l.reservePorts(ctx); err != nil {
		return err
	}
	if err := l.installPolicies(ctx); err != nil {
		return err
	}
	if err := l.installWebhooks(ctx); err != nil {
		return err
	}
	starting := slices.DeleteFunc(slices.Clone(l.controllers), func(c *controller) bool { return !c.startsAtOnce() })
	for _, c := range starting {
		for _, r := range c.replicas {
			if err := r.start(); err != nil {
				return err
			}
		}
	}
	for _, c := range starting {
		if err := c.awaitReady(ctx); err != nil {
			return err
		}
	}
	return l.options.Installed.createAll(ctx, startedStage)
}

// Close kills every replica. It leaves the objects that the run's purge removes.
func (l *Launcher) Close() error {
	l.cancel()
	var killing sync.WaitGroup
	for _, r := range l.replicas() {
		killing.Go(r.retire)
	}
	killing.Wait()
	l.background.Wait()
	for _, c := range l.controllers {
		c.reportRights()
	}

	l.mu.Lock()
	undos := l.undos
	l.undos = nil
	l.mu.Unlock()
	var errs []error
	for _, undo := range slices.Backward(undos) {
		errs = append(errs, undo())
	}
	return errors.Join(errs...)
}

// Resolve gives the parties that a controller reference stands for. With no name
// that is every controller. For `leader` it waits as long as an election may take.
func (l *Launcher) Resolve(ctx context.Context, ref scenario.Ref) ([]history.Party, error) {
	return l.ResolveWithin(ctx, ref, time.Now(), electionLimit+l.Resync())
}

// ResolveWithin is Resolve for a step that began at some time, and has a limit of its own.
func (l *Launcher) ResolveWithin(ctx context.Context, ref scenario.Ref, began time.Time, within time.Duration) ([]history.Party, error) {
	var parties []history.Party
	var names []string
	for _, c := range l.controllers {
		names = append(names, c.name)
		if ref.Name != "" && ref.Name != c.name {
			continue
		}
		replicas, err := c.choose(ctx, ref.Replica, began, within)
		if err != nil {
			return nil, err
		}
		for _, r := range replicas {
			parties = append(parties, r.party)
		}
	}
	switch {
	case len(names) == 0:
		return nil, source.Position{}.Errorf("the scenario has no controllers")
	case len(parties) == 0:
		return nil, source.Position{}.Errorf("there is no controller %q; the scenario has %s", ref.Name, strings.Join(names, ", "))
	}
	return parties, nil
}

// Resync is the longest timer of any controller.
func (l *Launcher) Resync() (longest time.Duration) {
	for _, c := range l.controllers {
		longest = max(longest, c.spec.Resync)
	}
	return longest
}

// Kill kills a replica. Unless down is set, or its controller has `restart: false`,
// a new one has been started by the time Kill returns.
func (l *Launcher) Kill(_ context.Context, party history.Party, down bool) error {
	return l.on(party, func(r *replica) error { return r.kill(down) })
}

// Stop ends a replica gracefully, and keeps it down.
func (l *Launcher) Stop(ctx context.Context, party history.Party) error {
	return l.on(party, func(r *replica) error { return r.stop(ctx) })
}

// Start starts a replica unless it is running, and waits until its webhooks answer.
func (l *Launcher) Start(ctx context.Context, party history.Party) error {
	return l.on(party, func(r *replica) error {
		r.catchUpWithPod(ctx)
		if err := r.start(); err != nil {
			return err
		}
		return r.awaitWebhook(ctx)
	})
}

// IsDown reports whether a party is a replica that does not run, and will not until Start.
func (l *Launcher) IsDown(party history.Party) bool {
	return slices.ContainsFunc(l.replicas(), func(r *replica) bool { return r.party == party && (r.current.Load() == nil || r.isDown()) })
}

// Freeze suspends a replica.
func (l *Launcher) Freeze(party history.Party) error {
	return l.on(party, func(r *replica) error { return r.setFrozen(true) })
}

// Resume undoes Freeze.
func (l *Launcher) Resume(party history.Party) error {
	return l.on(party, func(r *replica) error { return r.setFrozen(false) })
}

func (l *Launcher) on(party history.Party, do func(*replica) error) error {
	for _, r := range l.replicas() {
		if r.party == party {
			return do(r)
		}
	}
	return fmt.Errorf("there is no %s", party)
}

func (l *Launcher) replicas() (all []*replica) {
	for _, c := range l.controllers {
		all = append(all, c.replicas...)
	}
	return all
}

func (l *Launcher) atClose(undo func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.undos = append(l.undos, undo)
}

// fail ignores what goes wrong because the run is ending.
func (l *Launcher) fail(err error) {
	if l.ctx.Err() == nil {
		l.options.Fail(err)
	}
}
