package runner

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/runtime/container"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/step"
)

// setUp brings a run to its first step. Each stage leaves its undoing with atClose.
func (r *Run) setUp(p *Pool) error {
	if r.scenario.Refused != nil {
		return r.scenario.Refused
	}
	needs, err := p.needsWith(r.scenario, r.mysql.choice)
	if err != nil {
		return err
	}
	r.isolated, r.network = needs.isolated, needs.network
	cluster, giveBack, err := p.borrow(r.ctx, needs)
	if err != nil {
		return needs.blame(err)
	}
	r.cluster = cluster
	r.atClose(giveBack)
	r.containers = container.Runtime{Engine: p.engine, Images: r.scenario.Images, Path: cluster.path}
	r.fetchImages()
	// A run's time does not depend on whether it was the one to start the control plane, or to fetch an image.
	r.started = time.Now()
	r.background.Go(r.watchCluster)

	versions := &upgrader{Run: r, pool: p, upgrades: needs.upgrades, running: needs}
	for _, stage := range []func() error{
		func() error { return r.openNamespace(needs) },
		r.openFabric,
		r.openDisks,
		r.attachNode,
		func() error { return r.startCertManager(needs) },
		func() error { return r.makeEnv(versions.replace) },
		func() error { return r.install(needs) },
		r.applyBefore,
		r.awaitCertificates,
		versions.prebuild,
		r.markOrigin,
		func() error { return r.startControllers(p, needs) },
		r.startMonitor,
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// fetchImages gets those that a rule names in full, so that no step's `within` has to cover the download.
func (r *Run) fetchImages() {
	for _, written := range r.scenario.Pods {
		if rule := written.Preview(); rule.Runtime == podrule.Container && podrule.NamesOneImage(rule.Image) {
			r.containers.Fetch(r.ctx, rule.Image)
		}
	}
}

func (r *Run) watchCluster() {
	select {
	case <-r.cluster.plane.Done():
		r.abort(r.cluster.plane.Err())
	case <-r.ctx.Done():
	}
}

// purgeTimeout bounds the removal of a finished run's objects.
const purgeTimeout = 30 * time.Second

// openNamespace gives the run its namespace, its scratch directory and its history.
func (r *Run) openNamespace(needs *needs) (err error) {
	var exists bool
	if r.namespace, exists = r.chooseNamespace(needs); !exists {
		if err := r.cluster.plane.CreateNamespace(r.ctx, r.namespace); err != nil {
			return err
		}
	}
	if !r.isolated {
		r.atClose(r.purge)
	}
	if r.dir, err = os.MkdirTemp(r.cluster.dir, "run-"); err != nil {
		return err
	}
	r.atClose(func() error { return proc.RemoveAll(r.dir) })

	// What the namespace is made with is there before the record begins.
	if _, err := r.cluster.plane.Sync(r.ctx); err != nil {
		return err
	}
	r.atClose(infallible(r.cluster.plane.Follow(r.concerns, func(change *history.Change) {
		r.history.Append(history.Entry{Change: change})
	})))
	r.scope = expr.Scope{}.With("vars", r.scenario.Vars).With("ns", r.namespace)
	return nil
}

func (r *Run) purge() error {
	if r.cluster.plane.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), purgeTimeout)
	defer cancel()
	return r.cluster.plane.Purge(ctx, r.namespace)
}

func (r *Run) attachNode() error {
	tenancy := node.Tenancy{
		Namespace: r.namespace, AllNamespaces: r.isolated,
		History: r.history, Logs: r.logs, Fabric: r.fabric, MySQL: r.mysql, Containers: r.containers, Disks: r.disks,
		API: r.podAPI, Stuck: &r.stuck, Path: r.cluster.path, Fail: r.abort,
	}
	for _, written := range r.scenario.Pods {
		rule, err := written.Resolve(r.scope)
		if err != nil {
			return err
		}
		tenancy.Rules = append(tenancy.Rules, rule)
	}
	r.apiFaults = apiproxy.NewFaults(r.history)
	r.background.Go(r.mysql.watch)
	r.tenant = r.cluster.node.Attach(tenancy)
	r.atClose(infallible(r.tenant.Close))
	return nil
}

func (r *Run) makeEnv(replace step.Replacer) error {
	r.env = step.NewEnv(step.Options{
		Owner: stepOwner{r}, Namespace: r.namespace, Isolated: r.isolated, Seed: uint64(r.options.Seed), Scope: r.scope,
		Plane: r.cluster.plane, APIServer: r.cluster.plane.APIServer(), Kinds: r.cluster.kinds, Client: r.cluster.objects,
		Tenant: r.tenant, Network: r.fabric, Shell: sync.OnceValues(r.attachShell), Config: r.Config,
		History: r.history, Logs: r.logs, Faults: r.faults, APIFaults: r.apiFaults, Busy: r.isIssuing,
		Version: r.scenario.FirstVersion(), Replace: replace,
	})
	return nil
}

func (r *Run) applyBefore() error {
	for _, written := range r.scenario.Before {
		objects, err := written.Resolve(r.scope)
		if err != nil {
			return err
		}
		if err := r.env.Writer.ApplyBefore(r.ctx, objects); err != nil {
			return err
		}
	}
	return nil
}

// markOrigin sets the point that `since` means by default. It comes before the
// controllers start, so that all they do comes after it.
func (r *Run) markOrigin() error { return r.env.Objects.MarkOrigin(r.ctx) }

func (r *Run) launcherOptions(p *Pool, version string, needs *needs) launcher.Options {
	options := launcher.Options{
		Controllers: r.scenario.At(version).Controllers, Scope: r.scope, Funcs: r.options.Funcs, Webhooks: needs.webhooks, CRDs: needs.crds, Installed: r.installed,
		Config: r.cluster.plane.Config(), Namespace: r.namespace, Isolated: r.isolated, Proxy: r.proxyOptions, CertManager: r.certManager,
		Builder: &p.builder, Dir: filepath.Join(r.dir, "controllers"), Path: r.cluster.path,
		History: r.history, Logs: r.logs, Fabric: r.fabric, Containers: r.containers, Hosts: r.tenant.Hosts, RedirectPorts: r.tenant.RedirectPorts, Fail: r.abort,
	}
	// Another version's lines and rights are not today's.
	if version == scenario.Current {
		options.Coverage = p.options.Coverage
	}
	return options
}

func (r *Run) startControllers(p *Pool, needs *needs) error {
	started, err := launcher.Start(r.ctx, r.launcherOptions(p, r.scenario.FirstVersion(), needs))
	if err != nil {
		return err
	}
	r.launcher = started
	r.env.SetControllers(started, len(r.scenario.Controllers))
	r.atClose(func() error { return r.launcher.Close() })
	_, err = r.env.Objects.CatchUp(r.ctx)
	return err
}

func (r *Run) startMonitor() (err error) {
	r.monitor, err = r.env.StartMonitor(r.scenario.Always, r.scenario.Never)
	return err
}
