package node

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net"
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// podStreams is a pod as the kubelet API sees it. Any goroutine may call its methods.
type podStreams struct {
	*boundPod
	sandbox    *podSandbox
	containers []*container
}

// Gone implements kubeletapi.Pod.
func (p *podStreams) Gone() <-chan struct{} { return p.done }

// snapshot copies the instances of a container.
func (p *podStreams) snapshot(name string) (container, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.containers {
		if c.name == name {
			return container{name: name, running: c.running, latest: c.latest, previous: c.previous}, nil
		}
	}
	return container{}, fmt.Errorf("container %q not found in pod %q", name, p.key.Name)
}

// Container implements kubeletapi.Pod.
func (p *podStreams) Container(name string) (cri.Container, error) {
	c, err := p.snapshot(name)
	if err != nil || c.running == nil {
		return nil, fmt.Errorf("container not found (%q)", name)
	}
	return c.running.Container, nil
}

// Input implements kubeletapi.Pod.
func (p *podStreams) Input(name string) (input io.WriteCloser, once bool, err error) {
	c, err := p.snapshot(name)
	switch i := c.running; {
	case err != nil || i == nil:
		return nil, false, fmt.Errorf("container not found (%q)", name)
	case i.stub != nil:
		err := fmt.Errorf("container %s of %s is a stub, with no program to attach to; give it a runtime in a `pods` rule", name, p.party)
		p.scope.unanswered.add(p.boundPod, err.Error())
		return nil, false, err
	case i.input == nil:
		return nil, false, nil
	default:
		return i.input, i.spec.Container.StdinOnce, nil
	}
}

// Dial implements kubeletapi.Pod. No link fault applies: the kubelet is on the pod's machine.
func (p *podStreams) Dial(ctx context.Context, port int32) (net.Conn, error) {
	_, to, _ := p.sandbox.route(port)
	p.mu.Lock()
	host := p.sandbox.host
	p.mu.Unlock()
	if !to.IsValid() || host == nil {
		err := fmt.Errorf("nothing runs on port %d of %s: a stub answers only on the ports that `http` names in a `pods` rule", port, p.party)
		p.scope.note("%v", err)
		if p.mirror.isDeafStub(p.object.Load(), port) {
			p.scope.unanswered.add(p.boundPod, err.Error())
		}
		return nil, err
	}
	// A kubelet dials localhost in the pod, where a server may listen for its own pod alone.
	if to.Addr() == host.Address() {
		if conn, err := host.Dial(ctx, at(netip.MustParseAddr(hostIP), port)); err == nil {
			return conn, nil
		}
	}
	return host.Dial(ctx, to)
}

// Output implements kubeletapi.Pod.
func (p *podStreams) Output(ctx context.Context, name string, previous, follow bool) (iter.Seq[[]logbook.Line], error) {
	c, err := p.snapshot(name)
	if err != nil {
		return nil, err
	}
	i := c.latest
	if previous && (c.running != nil || !p.backingOff(name)) {
		i = c.previous
	}
	switch {
	case i == nil && previous:
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, p.key.Name)
	case i == nil:
		return nil, fmt.Errorf("container %q in pod %q is waiting to start: ContainerCreating", name, p.key.Name)
	}
	return func(yield func([]logbook.Line) bool) {
		for from := i.firstLine; ; {
			lines, next, grown := p.scope.tenancy.Logs.Follow(p.logSource(&c), from)
			ended := closed(i.collected)
			if ended {
				lines, next, _ = p.scope.tenancy.Logs.Follow(p.logSource(&c), from)
				lines = lines[:max(len(lines)-(next-i.endLine), 0)]
			}
			if !yield(lines) || ended || !follow {
				return
			}
			from = next
			select {
			case <-grown:
			case <-i.collected:
			case <-ctx.Done():
				return
			}
		}
	}, nil
}

// backingOff reports whether a container's status shows its latest exit as the previous one.
func (p *podStreams) backingOff(name string) bool {
	status := &p.object.Load().Status
	for _, s := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if s.Name == name {
			return s.State.Waiting != nil
		}
	}
	return false
}
