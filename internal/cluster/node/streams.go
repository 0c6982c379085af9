package node

import (
	"context"
	"fmt"
	"iter"
	"net"
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// The methods here are the pod as the kubelet API sees it. Any goroutine may call them.

// Gone implements kubeletapi.Pod.
func (w *worker) Gone() <-chan struct{} { return w.done }

// snapshot copies the instances of a container.
func (w *worker) snapshot(name string) (container, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.containers {
		if c.name == name {
			return container{name: name, running: c.running, latest: c.latest, previous: c.previous}, nil
		}
	}
	return container{}, fmt.Errorf("container %q not found in pod %q", name, w.key.Name)
}

// Container implements kubeletapi.Pod.
func (w *worker) Container(name string) (cri.Container, error) {
	c, err := w.snapshot(name)
	if err != nil || c.running == nil {
		return nil, fmt.Errorf("container not found (%q)", name)
	}
	return c.running.Container, nil
}

// Dial implements kubeletapi.Pod. No link fault applies: the kubelet is on the pod's machine.
func (w *worker) Dial(ctx context.Context, port int32) (net.Conn, error) {
	_, to, _ := w.route(port)
	w.mu.Lock()
	host := w.host
	w.mu.Unlock()
	if !to.IsValid() || host == nil {
		err := fmt.Errorf("nothing runs on port %d of %s: a stub answers only on the ports that `http` names in a `pods` rule", port, w.party)
		w.tenant.note("%v", err)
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
func (w *worker) Output(ctx context.Context, name string, previous, follow bool) (iter.Seq[[]logbook.Line], error) {
	c, err := w.snapshot(name)
	if err != nil {
		return nil, err
	}
	i := c.latest
	if previous && (c.running != nil || !w.backingOff(name)) {
		i = c.previous
	}
	switch {
	case i == nil && previous:
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, w.key.Name)
	case i == nil:
		return nil, fmt.Errorf("container %q in pod %q is waiting to start: ContainerCreating", name, w.key.Name)
	}
	return func(yield func([]logbook.Line) bool) {
		for from := i.firstLine; ; {
			lines, next, grown := w.tenant.tenancy.Logs.Follow(w.logSource(&c), from)
			ended := closed(i.collected)
			if ended {
				lines, next, _ = w.tenant.tenancy.Logs.Follow(w.logSource(&c), from)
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
func (w *worker) backingOff(name string) bool {
	status := &w.object.Load().Status
	for _, s := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if s.Name == name {
			return s.State.Waiting != nil
		}
	}
	return false
}
