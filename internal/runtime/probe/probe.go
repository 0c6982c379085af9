// Package probe finds out when a container that really runs is ready.
package probe

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

// A probe is tried far more often than its period says, and mostly without its initial
// delay: both exist to spare a server that takes long to start.
const firstProbe, lastProbe = 5 * time.Millisecond, 250 * time.Millisecond

// Exec runs a command in the container.
type Exec func(ctx context.Context, command []string, streams cri.Streams) (int, error)

// Watch is the readiness and the end of one container, as [cri.Container] has them.
type Watch struct {
	spec        cri.Spec
	exec        Exec
	patience    Patience
	ready, done chan struct{}
}

// Patience says whether a probe that runs a command first waits out its initial delay.
type Patience bool

// An image's entrypoint may run a temporary server that such a probe would take for the real one.
const (
	AtOnce     Patience = false
	AfterDelay Patience = true
)

// Start probes a container until it is ready or has exited.
func Start(spec cri.Spec, exited <-chan struct{}, exec Exec, patience Patience) *Watch {
	w := &Watch{spec: spec, exec: exec, patience: patience, ready: make(chan struct{}), done: make(chan struct{})}
	probes := slices.DeleteFunc([]*corev1.Probe{spec.Container.StartupProbe, spec.Container.ReadinessProbe}, func(p *corev1.Probe) bool { return p == nil })
	ctx, cancel := context.WithCancel(context.Background())
	var probing sync.WaitGroup
	if len(probes) == 0 {
		close(w.ready)
	} else {
		probing.Go(func() { w.await(ctx, probes) })
	}
	go func() {
		<-exited
		cancel()
		probing.Wait()
		close(w.done)
	}()
	return w
}

// Ready is closed once the container's startup and readiness probes have passed.
func (w *Watch) Ready() <-chan struct{} { return w.ready }

// Done is closed once the container has exited and no probe is under way.
func (w *Watch) Done() <-chan struct{} { return w.done }

// await makes the container ready once each probe in turn has passed.
func (w *Watch) await(ctx context.Context, probes []*corev1.Probe) {
	began := time.Now()
	for _, probe := range probes {
		due := began.Add(time.Duration(probe.InitialDelaySeconds) * time.Second)
		if w.patience == AfterDelay && probe.Exec != nil && sleep.For(ctx, time.Until(due)) != nil {
			return
		}
		told := false
		for pause := firstProbe; ; pause = min(pause+pause/2, lastProbe) {
			err := w.try(ctx, probe)
			if err == nil {
				break
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			if pause == lastProbe && !told {
				told = true
				w.spec.Unready(err)
			}
		}
	}
	close(w.ready)
}

// try ignores a probe's own host: it never dials anything but the pod.
func (w *Watch) try(ctx context.Context, probe *corev1.Probe) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(max(probe.TimeoutSeconds, 1))*time.Second)
	defer cancel()
	address := func(port intstr.IntOrString) netip.AddrPort {
		return netip.AddrPortFrom(w.spec.BindIP, uint16(Port(w.spec.Container, port)))
	}
	switch {
	case probe.Exec != nil:
		code, err := w.exec(ctx, w.expand(probe.Exec.Command), cri.Streams{})
		if err == nil && code != 0 {
			err = fmt.Errorf("the probe %q exits with %d", probe.Exec.Command, code)
		}
		return err
	case probe.HTTPGet != nil:
		return w.get(ctx, probe.HTTPGet, address(probe.HTTPGet.Port))
	case probe.TCPSocket != nil:
		return w.connect(ctx, address(probe.TCPSocket.Port))
	case probe.GRPC != nil:
		return w.connect(ctx, address(intstr.FromInt32(probe.GRPC.Port)))
	}
	return nil
}

// expand replaces $(VAR) as a kubelet does in a probe: by the values that the pod writes out.
func (w *Watch) expand(command []string) []string {
	written := projection.Environment{}
	for _, variable := range w.spec.Container.Env {
		written[variable.Name] = variable.Value
	}
	return written.ExpandAll(command)
}

func (w *Watch) connect(ctx context.Context, address netip.AddrPort) error {
	conn, err := w.spec.Host.Dial(ctx, address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (w *Watch) get(ctx context.Context, action *corev1.HTTPGetAction, address netip.AddrPort) error {
	response, err := Get(ctx, action, address, func(ctx context.Context) (net.Conn, error) { return w.spec.Host.Dial(ctx, address) })
	if err == nil && response.Code >= http.StatusBadRequest {
		err = fmt.Errorf("the probe of %s gets %s", response.URL, response.Status)
	}
	return err
}
