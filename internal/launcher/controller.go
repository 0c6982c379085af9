package launcher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// controller is one entry of a scenario's `controllers`.
type controller struct {
	*Launcher
	name     string
	position source.Position
	// spec is the first replica's. Those of the others differ in ports and paths.
	spec     scenario.Controller
	replicas []*replica

	// One of program and function is set, unless it runs in a container.
	program  string
	function Func
	// account is the name of its service account. That and its pods are in namespace, which only an installation sets apart from the run's.
	account, namespace string
	// workload is nil unless its replicas have pods.
	workload *workload
	// sandboxErr says why they cannot be shown their pods' files.
	sandboxErr error
	// ownCertificates says that its manifests bring a Secret for it to put its webhooks' certificate in.
	ownCertificates bool
	// webhookServices are those of the installation's webhooks that lead to its workload.
	webhookServices []string
	// webhookRelays are where the API server calls its webhooks, by Service; under "" is the one that has none.
	webhookRelays map[string]netip.AddrPort

	// coverage is nil unless it is measured, and counters unless it is a Go package too.
	coverage *coverage.Collector
	counters *coverage.Program
	// rules are all that it has been granted, since firstEntry in the history.
	rules      []rbacv1.PolicyRule
	firstEntry int
}

// describe resolves a controller's entry for each of its replicas.
func (l *Launcher) describe(named scenario.NamedController) (*controller, error) {
	c := &controller{Launcher: l, name: named.Name, position: named.Spec.Position(), account: objectName(named.Name), namespace: l.options.Namespace, webhookRelays: map[string]netip.AddrPort{}}
	c.coverage, c.firstEntry = l.options.Coverage, len(l.options.History.Entries())
	for index := 0; index == 0 || index < c.spec.Replicas; index++ {
		r := c.newReplica(index)
		l.atClose(r.ports.release)
		scope := l.options.Scope.With("certDir", r.certDir())
		scope.Port = r.ports.named
		var err error
		if r.spec, err = named.Spec.Resolve(scope); err != nil {
			return nil, err
		}
		c.replicas = append(c.replicas, r)
		c.spec = c.replicas[0].spec
	}
	if c.spec.Workload != nil {
		return c, c.takeWorkload()
	}
	return c, nil
}

// prepare does all that a controller needs before its first start.
func (c *controller) prepare(ctx context.Context) error {
	if err := c.findProgram(ctx); err != nil {
		return err
	}
	if c.spec.InCluster || c.spec.Deployment != nil || c.spec.Workload != nil || c.spec.InContainer() {
		if err := c.deploy(ctx); err != nil {
			return err
		}
	}
	var user apiproxy.User
	if len(c.spec.RBAC) > 0 || c.spec.Workload != nil {
		var err error
		if user, err = c.grantRoles(ctx); err != nil {
			return err
		}
	}
	for _, r := range c.replicas {
		if err := r.prepare(user); err != nil {
			return fmt.Errorf("prepare %s: %w", r.party, err)
		}
		if r.pod == nil {
			continue
		}
		if err := r.takeOverPod(ctx); err != nil {
			return fmt.Errorf("give %s its pod: %w", r.party, err)
		}
	}
	if c.workload != nil {
		return c.projectPods(ctx)
	}
	return nil
}

func (c *controller) findProgram(ctx context.Context) (err error) {
	switch {
	case c.spec.InContainer():
	case c.spec.Go != nil:
		err = c.buildProgram(ctx)
	case len(c.spec.Command) > 0:
		c.program, err = proc.LookPath(c.spec.Command[0], c.spec.Dir, c.options.Path)
		err = explainMissing(err)
	case len(c.options.Funcs) == 0:
		err = c.position.Errorf("controller %s is the func %q, which only a Go test can register; elsewhere use `go` or `command`", c.name, c.spec.Func)
	case c.options.Funcs[c.spec.Func] == nil:
		err = c.position.Errorf("no func %q is registered; there are %s", c.spec.Func, strings.Join(slices.Sorted(maps.Keys(c.options.Funcs)), ", "))
	default:
		c.function = c.options.Funcs[c.spec.Func]
	}
	return err
}

// choose gives the replicas that the last part of a reference stands for.
func (c *controller) choose(ctx context.Context, which string, began time.Time, within time.Duration) ([]*replica, error) {
	switch which {
	case "":
		return c.replicas, nil
	case "leader":
		leader, err := c.awaitLeader(ctx, began, within)
		return []*replica{leader}, err
	}
	index, err := strconv.Atoi(which)
	if err != nil || index < 0 || index >= len(c.replicas) {
		return nil, source.Position{}.Errorf("controller %s has no replica %s: it has %d, counted from 0", c.name, which, len(c.replicas))
	}
	return c.replicas[index : index+1], nil
}

func (c *controller) failure(message string, details ...string) error {
	return &check.Violation{Position: c.position, Message: message, Details: details}
}

// inconclusive is for what keeps a controller from running through no fault of its own.
func (c *controller) inconclusive(message string, details ...string) error {
	return &check.Inconclusive{Position: c.position, Message: message, Details: details}
}

// locate gives an error the place of the controller, unless it has one or comes of ctx's end.
func (c *controller) locate(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.As(err, new(*source.Error)) || errors.As(err, new(*check.Inconclusive)) || errors.As(err, new(*check.Violation)) {
		return err
	}
	return c.inconclusive(fmt.Sprintf("controller %s: %v", c.name, err))
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// objectName makes the name of the objects that stand for a controller.
func objectName(controller string) string {
	const longest = 50
	name := "controller-" + notInNames.ReplaceAllString(strings.ToLower(controller), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}
