// Package probe runs a container's startup, readiness and liveness probes as a kubelet does.
//
// It differs in one way: until a container has started and is first ready, it is asked far
// more often than its periods say. Those extra tries count only when they pass.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// The pauses between extra tries grow from the first of these to the last.
const firstPause, lastPause = 5 * time.Millisecond, 250 * time.Millisecond

// Kind is a kubelet's name for a probe in its events.
type Kind string

// The probes that a container may have.
const (
	Startup   Kind = "Startup"
	Readiness Kind = "Readiness"
	Liveness  Kind = "Liveness"
)

// Target is one start of a container. Its functions are called from several goroutines.
type Target struct {
	Container *corev1.Container
	Began     time.Time
	// Address is the only one that is dialled, whatever host a probe names.
	Address netip.Addr
	Dial    func(context.Context, netip.AddrPort) (net.Conn, error)
	Exec    func(ctx context.Context, command []string, streams cri.Streams) (int, error)
	// DelayCommands has a probe that runs a command wait out its initial delay even for an extra
	// try. An image's entrypoint may run a temporary server that it would take for the real one.
	DelayCommands bool
	// Doubt, if not empty, says why a probe might fail here and pass in a cluster. One that
	// is not in Passed then kills nothing.
	Doubt  string
	Passed *Passed

	// Changed is told that Started, Ready or Failure has another answer.
	Changed func()
	// Unhealthy is given a kubelet's event for the first of each run of failures.
	Unhealthy func(message string)
	// Note is given what else a user should know, as the end of a sentence about the container.
	Note func(string)
}

// Passed remembers which of a container's probes have ever passed, across its restarts.
type Passed struct{ kinds sync.Map }

func (p *Passed) has(kind Kind) bool {
	_, found := p.kinds.Load(kind)
	return found
}

// Failure is a probe that has failed so often that its container must be killed.
type Failure struct {
	Kind  Kind
	Probe *corev1.Probe
}

// Watch is what the probes have found. It is safe for concurrent use.
type Watch struct {
	target                 Target
	started, ready, frozen atomic.Bool
	failure                atomic.Pointer[Failure]

	// cancel ends all the probes, and spare those that can kill.
	cancel, spare context.CancelFunc
	probing       sync.WaitGroup
}

// Start probes a container until Stop. What needs no probe holds when it returns.
func Start(target Target) *Watch {
	w, spec := &Watch{target: target}, target.Container
	var all, killing context.Context
	all, w.cancel = context.WithCancel(context.Background())
	killing, w.spare = context.WithCancel(all)
	afterStartup := func() {
		w.ready.Store(spec.ReadinessProbe == nil)
		w.started.Store(true)
		if spec.ReadinessProbe != nil {
			w.probing.Go(func() { w.followReadiness(all) })
		}
		if spec.LivenessProbe != nil {
			w.probing.Go(func() { w.followLiveness(killing) })
		}
	}
	if spec.StartupProbe == nil {
		afterStartup()
		return w
	}
	w.probing.Go(func() {
		if w.awaitStartup(killing) {
			afterStartup()
			target.Changed()
		}
	})
	return w
}

// Started reports whether the startup probe has passed.
func (w *Watch) Started() bool { return w.started.Load() }

// Ready reports whether the container has started, and passes its readiness probe at present.
func (w *Watch) Ready() bool { return w.ready.Load() }

// Failure is nil unless the container must be killed.
func (w *Watch) Failure() *Failure { return w.failure.Load() }

// SetFrozen says whether the container is frozen, so that no command can run in it.
func (w *Watch) SetFrozen(frozen bool) { w.frozen.Store(frozen) }

// Spare ends the startup and liveness probes of a container that is being stopped. Readiness goes on.
func (w *Watch) Spare() { w.spare() }

// Stop returns once no probe is under way.
func (w *Watch) Stop() {
	w.cancel()
	w.probing.Wait()
}

func (w *Watch) awaitStartup(ctx context.Context) (passed bool) {
	s := w.newSeries(Startup, w.target.Container.StartupProbe, time.Now())
	for s.hurry(ctx, lastPause) {
		if s.successes > 0 {
			return true
		}
		if doubt := w.doubt(Startup, s.probe); doubt != "" {
			s.excuse(doubt)
		} else if s.condemns() {
			break
		}
	}
	return false
}

func (w *Watch) followReadiness(ctx context.Context) {
	s := w.newSeries(Readiness, w.target.Container.ReadinessProbe, time.Now())
	for s.successes < max(s.probe.SuccessThreshold, 1) {
		if !s.hurry(ctx, lastPause) {
			return
		}
	}
	// A fault may follow readiness at once, and whether it leads to a restart must not hang on a race.
	if liveness := w.target.Container.LivenessProbe; liveness != nil && w.doubt(Liveness, liveness) != "" {
		_ = w.try(ctx, Liveness, liveness) // Only a pass matters, and try records that.
	}
	w.setReady(true)
	for s.next(ctx) {
		switch {
		case s.successes >= max(s.probe.SuccessThreshold, 1):
			w.setReady(true)
		case s.failing():
			w.setReady(false)
		}
	}
}

func (w *Watch) setReady(ready bool) {
	if w.ready.Swap(ready) != ready {
		w.target.Changed()
	}
}

func (w *Watch) followLiveness(ctx context.Context) {
	from := time.Now()
	// A startup probe that passed early still protects the container for as long as a kubelet's must.
	if startup := w.target.Container.StartupProbe; startup != nil {
		from = w.firstDue(startup, from)
	}
	s := w.newSeries(Liveness, w.target.Container.LivenessProbe, from)
	for doubt := w.doubt(Liveness, s.probe); doubt != ""; doubt = w.doubt(Liveness, s.probe) {
		if !s.hurry(ctx, periodOf(s.probe)) {
			return
		}
		s.excuse(doubt)
	}
	// What failed before the probe first passed says nothing.
	s.failures = 0
	for s.next(ctx) {
		if s.condemns() {
			return
		}
	}
}

// doubt says why a probe must not kill; "" if it may.
func (w *Watch) doubt(kind Kind, probe *corev1.Probe) string {
	switch {
	case w.target.Passed.has(kind):
		return ""
	case probe.HTTPGet != nil && probe.HTTPGet.Host != "", probe.TCPSocket != nil && probe.TCPSocket.Host != "":
		return "it names a host, and only the pod is ever dialled"
	}
	return w.target.Doubt
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func periodOf(probe *corev1.Probe) time.Duration { return seconds(cmp.Or(probe.PeriodSeconds, 10)) }

// firstDue is the end of the first period that is past both a time and the initial delay. A
// kubelet's timer starts just before the container, and skips the turns that come too early.
func (w *Watch) firstDue(probe *corev1.Probe, after time.Time) time.Time {
	period, age := periodOf(probe), max(after.Sub(w.target.Began), seconds(probe.InitialDelaySeconds))
	return w.target.Began.Add(age.Truncate(period) + period)
}

// series is the tries of one probe.
type series struct {
	watch *Watch
	kind  Kind
	probe *corev1.Probe
	// due is when a kubelet would try next, and pause is the wait before the next extra try.
	due   time.Time
	pause time.Duration
	// successes and failures are those in a row, and last is the outcome of the latest try.
	successes, failures int32
	last                error
	// These are set once each has been told.
	toldUnhealthy, toldUnready, toldExcuse bool
}

func (w *Watch) newSeries(kind Kind, probe *corev1.Probe, from time.Time) *series {
	s := &series{watch: w, kind: kind, probe: probe, due: w.firstDue(probe, from)}
	if w.target.DelayCommands && probe.Exec != nil {
		s.pause = max(time.Until(w.target.Began.Add(seconds(probe.InitialDelaySeconds))), 0)
	}
	return s
}

// next tries when a kubelet would. It returns false once ctx has ended.
func (s *series) next(ctx context.Context) bool { return s.tryAfter(ctx, time.Until(s.due)) }

// hurry is next with extra tries, which come less and less often.
func (s *series) hurry(ctx context.Context, longest time.Duration) bool {
	pause := s.pause
	if !s.tryAfter(ctx, min(pause, time.Until(s.due))) {
		return false
	}
	if s.pause = min(max(pause+pause/2, firstPause), longest); s.last != nil && s.pause >= lastPause && s.kind != Liveness && !s.toldUnready {
		s.toldUnready = true
		s.watch.target.Note(fmt.Sprintf("is not ready: %v", s.last))
	}
	return true
}

func (s *series) tryAfter(ctx context.Context, pause time.Duration) bool {
	if sleep.For(ctx, pause) != nil {
		return false
	}
	now := time.Now()
	counts := !now.Before(s.due)
	if counts {
		s.due = now.Add(periodOf(s.probe))
	}
	if s.last = s.watch.try(ctx, s.kind, s.probe); ctx.Err() != nil {
		return false
	}
	switch {
	case s.last == nil:
		s.successes, s.failures, s.toldUnhealthy = s.successes+1, 0, false
	case !counts:
		s.successes = 0
	case errors.As(s.last, new(notRun)):
		// A kubelet throws such a result away.
		s.tellUnhealthy("errored")
	default:
		s.successes, s.failures = 0, s.failures+1
		s.tellUnhealthy("failed")
	}
	return true
}

func (s *series) tellUnhealthy(how string) {
	if !s.toldUnhealthy {
		s.toldUnhealthy = true
		s.watch.target.Unhealthy(fmt.Sprintf("%s probe %s: %v", s.kind, how, s.last))
	}
}

func (s *series) failing() bool { return s.failures >= cmp.Or(s.probe.FailureThreshold, 3) }

// condemns has the container killed if the probe has failed often enough, and reports whether it has done so.
func (s *series) condemns() bool {
	if !s.failing() {
		return false
	}
	s.watch.failure.Store(&Failure{Kind: s.kind, Probe: s.probe})
	s.watch.target.Changed()
	return true
}

// excuse stands in for condemns where the probe is in doubt.
func (s *series) excuse(doubt string) {
	if s.failing() && !s.toldExcuse {
		s.toldExcuse = true
		s.watch.target.Note(fmt.Sprintf("is not killed by its %s probe, which has never passed: %s", strings.ToLower(string(s.kind)), doubt))
	}
}
