package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/runtime/probe"
)

// hookKind is a kubelet's name for a lifecycle hook in its events.
type hookKind string

const (
	postStart hookKind = "PostStartHook"
	preStop   hookKind = "PreStopHook"
)

// hook is one run of a lifecycle hook.
type hook struct {
	kind    hookKind
	handler *corev1.LifecycleHandler
	due     time.Time
	// outcome is nil until its command or request is under way, and cancel ends that.
	outcome chan error
	cancel  context.CancelFunc
}

// newHook returns nil if the container has none of that kind.
func newHook(kind hookKind, spec *corev1.Container) *hook {
	if spec.Lifecycle == nil {
		return nil
	}
	handler := spec.Lifecycle.PostStart
	if kind == preStop {
		handler = spec.Lifecycle.PreStop
	}
	if handler == nil {
		return nil
	}
	return &hook{kind: kind, handler: handler, due: time.Now(), cancel: func() {}}
}

// abandonPostStart is for a container that is no longer wanted. i may be nil.
func (i *instance) abandonPostStart() {
	if i != nil && i.hook != nil && i.hook.kind == postStart {
		i.hook.cancel()
		i.hook = nil
	}
}

// awaitsHook moves on the hook of a container's latest start, and reports whether it has yet to end.
func (cs *podContainers) awaitsHook(c *container) bool {
	i := c.latest
	if i == nil || i.hook == nil {
		return false
	}
	h := i.hook
	over, err := cs.runHook(c, i, h)
	if !over {
		return true
	}
	h.cancel()
	i.hook = nil
	if errors.As(err, new(cri.Unavailable)) {
		cs.scope.note("the %s of container %s of %s is skipped: %v", h.kind, c.name, cs.party, err)
		err = nil
	}
	failed := string(h.kind) + " failed"
	if err != nil {
		// A kubelet keeps the cause out of the event too.
		cs.scope.note("the %s of container %s of %s failed: %v", h.kind, c.name, cs.party, err)
		cs.scope.warnings.add(warning{referenceTo("Pod", cs.pod), "kubelet", "Failed" + string(h.kind), failed})
	}
	switch {
	case h.kind == preStop:
	case err == nil:
		cs.markStarted(c)
	case c.running != nil:
		i.postStartFailed = true
		c.wait("PostStartHookError", failed)
	}
	return false
}

// runHook begins a hook if it has not begun, and reports whether it is over.
func (cs *podContainers) runHook(c *container, i *instance, h *hook) (over bool, err error) {
	late := h.kind == preStop && cs.wakeAt(i.deadline)
	if pause := h.handler.Sleep; pause != nil {
		// A kubelet sleeps by itself, and does not notice if the container exits meanwhile.
		return late || cs.wakeAt(h.due.Add(duration(pause.Seconds))), nil
	}
	exited := closed(i.Done())
	if h.outcome == nil && (exited || !i.frozen) {
		cs.beginHook(c, i, h)
	}
	select {
	case err := <-h.outcome:
		return true, err
	default:
	}
	if late && exited {
		return true, errors.New("it outlasted the grace period")
	}
	return false, nil
}

// beginHook has the outcome at once where no program is involved, so that a stub's whole start is one status write.
func (cs *podContainers) beginHook(c *container, i *instance, h *hook) {
	h.outcome = make(chan error, 1)
	var ctx context.Context
	ctx, h.cancel = context.WithCancel(cs.ctx)
	inBackground := func(run func() error) {
		cs.scope.goroutines.start(func() {
			h.outcome <- run()
			nudge(cs.wake)
		})
	}
	switch exec, get := h.handler.Exec, h.handler.HTTPGet; {
	case exec != nil && i.standsIn:
		// The user has vouched for the rule's command, and not for what the manifest would do to this machine.
		h.outcome <- cri.Unavailable{Cause: fmt.Errorf("%q is the image's, and a rule's command runs in the image's place", exec.Command)}
	case exec != nil && i.stub == nil:
		inBackground(func() error { return execHook(ctx, i, exec.Command) })
	case exec != nil && i.stub.Answers(exec.Command) && !i.frozen:
		h.outcome <- execHook(ctx, i, exec.Command)
	case get != nil:
		port := probe.Port(cs.spec(c), get.Port)
		switch {
		case get.Host != "" && get.Host != cs.sandbox.address.String():
			h.outcome <- cri.Unavailable{Cause: fmt.Errorf("it is for the host %s, and only the pod is ever dialled", get.Host)}
		case cs.stubServes(c, port):
			// A kubelet is content with any answer, so it makes no difference whether the rule has one.
			h.outcome <- nil
		default:
			address := at(cs.sandbox.address, port)
			inBackground(func() error { return cs.getHook(ctx, i, *get, address) })
		}
	case h.handler.TCPSocket != nil:
		h.outcome <- errors.New("a kubelet cannot run a tcpSocket hook")
	default:
		h.outcome <- nil
	}
}

// stubServes reports whether a port is a stub's: the container that declares it, or else c.
func (cs *podContainers) stubServes(c *container, port int32) bool {
	server := cs.spec(c)
	for _, other := range cs.all {
		if spec := cs.spec(other); other.role != initial && slices.Contains(declaredPorts(spec), port) {
			server = spec
		}
	}
	return cs.mirror.ruleFor(cs.pod, server).Runtime == podrule.Stub
}

func execHook(ctx context.Context, i *instance, command []string) error {
	code, err := i.Exec(ctx, command, cri.Streams{})
	if err == nil && code != 0 {
		err = fmt.Errorf("its command exited with %d", code)
	}
	return err
}

// getHook succeeds whatever the status of the answer, and falls back from HTTPS to HTTP, as a kubelet does.
func (cs *podContainers) getHook(ctx context.Context, i *instance, action corev1.HTTPGetAction, address netip.AddrPort) error {
	dial := func(ctx context.Context) (net.Conn, error) {
		// No kubelet is so quick that it calls a program which has had no time to listen.
		const startupGrace, pause = time.Second, 5 * time.Millisecond
		for {
			conn, err := cs.dial(ctx, int32(address.Port()))
			if !errors.Is(err, syscall.ECONNREFUSED) || time.Since(i.began) > startupGrace || sleep.For(ctx, pause) != nil {
				return conn, err
			}
		}
	}
	_, err := probe.Get(ctx, &action, address, dial)
	if errors.As(err, new(tls.RecordHeaderError)) {
		action.Scheme = corev1.URISchemeHTTP
		_, err = probe.Get(ctx, &action, address, dial)
	}
	return err
}
