package apps

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
)

// Bounds on an operation's status, which must stay storable whatever happens.
const (
	maxLogEntries = 50
	maxMessage    = 4096
	maxAppMessage = 400
)

// operations is the handler of AppOperations. No pass relies on what it keeps.
type operations struct {
	live     client.Client
	cached   client.Reader
	options  Options
	finished *prometheus.CounterVec
	// told holds, by an operation's key, the name of its last Event that is known to have been made.
	told sync.Map
}

func (*operations) Accepts(item dispatch.Item) bool { return item.GroupVersionKind == operationKind }

func (o *operations) Handle(ctx context.Context, item dispatch.Item) (time.Duration, error) {
	p := &pass{operations: o, op: new(v1.AppOperation), cache: lookup{o.cached, item.Namespace}, server: lookup{o.live, item.Namespace}}
	seen := new(v1.AppOperation)
	switch found, err := p.cache.get(ctx, item.Name, seen); {
	case !found:
		o.told.Delete(client.ObjectKey{Namespace: item.Namespace, Name: item.Name})
		return 0, err
	case finished(seen):
		return 0, o.announce(ctx, seen, false)
	}
	// From an older status, a Restart would stop again what it has started. A
	// namesake must wait until the cache has it, and so all that came before it.
	if found, err := p.server.get(ctx, item.Name, p.op); !found || finished(p.op) || p.op.UID != seen.UID {
		return 0, err
	}
	p.batch = batchOf(p.op)
	// Whoever stored the phase may have died before it could tell.
	p.announceInPassing(ctx, false)

	err := p.run(ctx)
	if p.op.Status.Progress == nil {
		return 0, err
	}
	left := time.Until(p.deadline())
	if err == nil {
		// The time may have run out during the pass. After an error, it is back-off that decides.
		left = max(left, time.Nanosecond)
	}
	return min(left, o.options.recheck), err
}

// A pass takes one operation as far as it can go without waiting.
type pass struct {
	*operations
	op            *v1.AppOperation
	batch         sets.Set[string]
	cache, server lookup

	// confirmed holds the dependencies that the API server has just shown to be ready.
	confirmed sync.Map
	// outdated holds the names of the apps of the batch that it has just shown to be behind their specs.
	outdated sync.Map
	// admitted holds, by name, each App as it was when its gate opened, until it is written from.
	admitted sync.Map
}

// run alternates between deciding and storing, as an app is touched only once the status says so.
func (p *pass) run(ctx context.Context) error {
	for {
		stored := p.op.Status.DeepCopy()
		more, err := p.advance(ctx)
		if !equality.Semantic.DeepEqual(stored, &p.op.Status) {
			if err := p.live.Status().Update(ctx, p.op); err != nil {
				return failedTo("update the status of", p.op, client.IgnoreNotFound(err))
			}
			if p.op.Status.Phase != stored.Phase {
				p.entered(ctx)
			}
		}
		if !more {
			return err
		}
	}
}

func (p *pass) deadline() time.Time {
	if undo := p.op.Status.Progress.Undo; undo != nil {
		return undo.Since.Add(p.options.undoTimeout)
	}
	return p.op.Status.StartedAt.Add(p.timeout())
}

func (p *pass) timeout() time.Duration {
	if p.op.Spec.Timeout != nil {
		return p.op.Spec.Timeout.Duration
	}
	return p.options.operationTimeout
}

func (p *pass) finish(phase v1.Phase, message string) {
	status := &p.op.Status
	status.Phase, status.Message = phase, shorten(message, maxMessage)
	status.Progress, status.FinishedAt = nil, new(metav1.NowMicro())
}

func (p *pass) log(step v1.Step, app string, outcome v1.Phase, message string) {
	log := append(p.op.Status.Log, v1.LogEntry{
		Step: step, App: app, Outcome: outcome, Time: metav1.NowMicro(), Message: shorten(message, maxAppMessage),
	})
	p.op.Status.Log = log[max(0, len(log)-maxLogEntries):]
}

// entered tells of a phase that has just been stored.
func (p *pass) entered(ctx context.Context) {
	op := p.op
	klog.FromContext(ctx).Info("Operation changed phase", "type", op.Spec.Type, "phase", op.Status.Phase, "message", op.Status.Message)
	if finished(op) {
		p.finished.WithLabelValues(string(op.Spec.Type), string(op.Status.Phase)).Inc()
	}
	p.announceInPassing(ctx, true)
}

// announceInPassing lets no Event hold up the operation. The next pass tries again.
func (p *pass) announceInPassing(ctx context.Context, fresh bool) {
	if err := p.announce(ctx, p.op, fresh); err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Could not record an event")
	}
}

func finished(op *v1.AppOperation) bool {
	phase := op.Status.Phase
	return phase != "" && phase != v1.PhasePending && phase != v1.PhaseRunning
}

func batchOf(op *v1.AppOperation) sets.Set[string] { return sets.New(op.Spec.Apps...) }

func shorten(message string, most int) string {
	if len(message) <= most {
		return message
	}
	return strings.ToValidUTF8(message[:most], "") + "..."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
