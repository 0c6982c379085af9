// Package certmanager stands in for cert-manager in one run: it issues Certificates and
// CertificateRequests from self-signed and CA issuers, and injects their authorities.
package certmanager

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/backoff"
)

const (
	// Name is the field manager of every write, by which the timeline knows them, and the
	// namespace in which a ClusterIssuer's Secret is looked for first.
	Name = "cert-manager"

	// writeTimeout bounds the wait for an API server that is frozen.
	writeTimeout = 10 * time.Second
)

var retryBackOff = backoff.Policy{First: 5 * time.Millisecond, Longest: 250 * time.Millisecond}

// Options describe one run.
type Options struct {
	Plane     *controlplane.Plane
	Namespace string
	// Isolated says that no other run uses the control plane, so that every object is this one's.
	Isolated bool
	// Yields has it stop for good once the definition of Certificates is replaced, as when the run installs the real one.
	Yields bool
	// Log is told of the writes that fail.
	Log io.Writer
}

// Manager is safe for concurrent use.
type Manager struct {
	options Options
	core    core.CoreV1Interface
	objects dynamic.Interface
	mirror  *mirror
	serving serving
	busy    atomic.Bool

	cancel     context.CancelFunc
	unfollow   func()
	background sync.WaitGroup

	// passing is held for a pass, and guards the rest.
	passing sync.Mutex
	memos   map[types.UID]*memo
	targets map[history.Key]*target
	logged  string
}

// Start begins to act on the run's objects. The CRDs must be served.
func Start(ctx context.Context, options Options) (_ *Manager, err error) {
	m := &Manager{options: options, mirror: newMirror(options), memos: map[types.UID]*memo{}, targets: map[history.Key]*target{}}
	config := options.Plane.Config()
	config.WarningHandler, config.Timeout = rest.NoWarnings{}, writeTimeout
	if m.core, err = core.NewForConfig(config); err != nil {
		return nil, err
	}
	if m.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	if options.Isolated {
		home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Name, Labels: map[string]string{history.HarnessLabel: "true"}}}
		if _, err := m.core.Namespaces().Create(ctx, home, metav1.CreateOptions{FieldManager: Name}); err != nil {
			return nil, fmt.Errorf("create the namespace %s: %w", Name, err)
		}
	}
	m.unfollow = options.Plane.Follow(m.mirror.wants, m.mirror.put)
	ctx, m.cancel = context.WithCancel(ctx)
	m.background.Go(func() { m.run(ctx) })
	return m, nil
}

// Close writes nothing.
func (m *Manager) Close() {
	m.unfollow()
	m.cancel()
	m.background.Wait()
}

// Settle returns once all that can be issued and injected has been.
func (m *Manager) Settle(ctx context.Context) error {
	for m.makePass(ctx).wrote {
		continue
	}
	return context.Cause(ctx)
}

// Busy reports whether a key is being made for a write that is yet to come. That may take seconds.
func (m *Manager) Busy() bool { return m.busy.Load() }

func (m *Manager) run(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		p := m.makePass(ctx)
		var due <-chan time.Time
		if p.failed {
			failures++
			p.comeBackAt(time.Now().Add(retryBackOff.Delay(failures)))
		} else {
			failures = 0
		}
		if !p.next.IsZero() {
			due = time.After(time.Until(p.next))
		}
		select {
		case <-m.mirror.changed:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// pass is one look at every object.
type pass struct {
	*Manager
	world
	wrote, failed bool
	// next is when another is due even if nothing changes.
	next time.Time
}

func (m *Manager) makePass(ctx context.Context) *pass {
	m.passing.Lock()
	defer m.passing.Unlock()
	defer m.busy.Store(false)
	p := &pass{Manager: m}
	// The mirror then holds the writes of the pass before. If this fails, the run is over.
	if _, err := m.options.Plane.Flush(ctx); err != nil {
		return p
	}
	p.world = m.mirror.world()
	err := errors.Join(p.checkIssuers(ctx), p.keepCertificates(ctx), p.signRequests(ctx), p.inject(ctx))
	if p.failed = err != nil; p.failed && ctx.Err() == nil && err.Error() != m.logged {
		m.logged = err.Error()
		fmt.Fprintln(m.options.Log, m.logged)
	}
	return p
}

func (p *pass) comeBackAt(when time.Time) {
	if p.next.IsZero() || when.Before(p.next) {
		p.next = when
	}
}

// patch writes to one of the world's objects. It is no error if that has changed or gone, since another pass follows.
func (p *pass) patch(ctx context.Context, object *history.Change, kind types.PatchType, patch []byte, subresource ...string) error {
	resource := object.GroupKind().WithVersion("v1").GroupVersion().WithResource(object.Resource)
	written, err := p.objects.Resource(resource).Namespace(object.Namespace).Patch(ctx, object.Name, kind, patch, metav1.PatchOptions{FieldManager: Name}, subresource...)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("write %s: %w", object.Key, err)
	}
	p.wrote = p.wrote || written.GetResourceVersion() != versionOf(object)
	return nil
}
