package clustering

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
)

// A loop looks after one cluster. Only its own goroutine touches it.
type loop struct {
	Config
	key      types.NamespacedName
	triggers *triggers
	view     view
	links    [maxMembers]link
	herald   *herald

	// uid tells the cluster from an earlier one of the same name.
	uid      types.UID
	memory   memory
	rotation rotation
	// last is the previous plan, and moved when a plan last differed from the one before.
	last  plan
	moved time.Time
}

func newLoop(config Config, dial dialer, key types.NamespacedName, wake *triggers) *loop {
	l := &loop{Config: config, key: key, triggers: wake, herald: newHerald(config)}
	l.view = view{key: key, cache: config.Cache, api: config.Client, timeout: config.APITimeout}
	for i := range l.links {
		l.links[i] = link{ordinal: i, dial: dial, timeout: config.FailureTimeout, wake: wake.add}
	}
	return l
}

func (l *loop) run(ctx context.Context) {
	log := klog.FromContext(ctx).WithValues("cluster", l.key.String())
	ctx = logr.NewContext(ctx, log)
	defer l.disconnect()
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { l.herald.run(ctx) })

	l.moved = time.Now()
	for ctx.Err() == nil {
		origins := l.triggers.take()
		log.V(1).Info("Pass", "origins", origins)
		began := time.Now()
		err := l.pass(ctx, origins)
		if ctx.Err() != nil {
			return
		}
		outrun := apierrors.IsConflict(err) || apierrors.IsNotFound(err)
		if err != nil && !outrun && !errors.Is(err, errDormant) {
			log.Error(err, "Pass failed", "origins", origins)
		} else {
			err = nil
		}
		l.Metrics.countPass(l.key, time.Since(began), err != nil)

		select {
		case <-ctx.Done():
		case <-l.triggers.pending:
		case <-time.After(l.rest(err != nil)):
			l.triggers.add("tick")
		}
	}
}

// rest returns the pause before the next pass. Servers announce nothing, so a
// cluster in motion is polled: at once after a change, and ever more slowly
// after that, which makes no wait more than a quarter longer than it had to be.
func (l *loop) rest(failed bool) time.Duration {
	least := time.Millisecond
	switch {
	case failed:
		least = 20 * time.Millisecond
	case l.last.report.isHealthy() && len(l.last.tasks) == 0 && l.view.primed:
		return l.Interval
	}
	return min(max(time.Since(l.moved)/4, least), l.Interval)
}

// errDormant ends the pass of a loop that is about to be stopped or paused.
var errDormant = errors.New("the cluster is paused or gone")

func (l *loop) pass(ctx context.Context, origins []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	seen, err := l.gather(ctx)
	if err != nil {
		return err
	}
	p := decide(seen)
	if p.report != l.last.report || p.record != l.last.record || !slices.Equal(p.tasks, l.last.tasks) {
		l.moved = time.Now()
		klog.FromContext(ctx).Info("Decided", "state", p.report.state, "reason", p.report.reason, "message", p.report.message,
			"tasks", p.describeTasks(seen.members), "origins", origins)
	}
	l.last = p
	if err := l.act(ctx, seen, p); err != nil {
		return err
	}
	if l.rotation.note(p); !p.report.isHealthy() || len(p.tasks)+len(p.replace) > 0 {
		return nil
	}
	return l.rotate(ctx, seen)
}

func (l *loop) disconnect() {
	for i := range l.links {
		l.links[i].reset()
	}
}
