package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// shutdownGrace is the longest that a machine which shuts down waits for a container.
const shutdownGrace = 5 * time.Second

// outage is what faults have done to a machine. The zero value is one that works.
type outage struct {
	// lost says that it is cut off, and off that it is shutting down or has.
	lost, off bool
	// announced says that its kubelet reported the shutdown.
	announced bool
	// unpowered says that it went off without shutting down.
	unpowered bool
	// silentSince is when its kubelet fell silent unannounced; zero if it has not.
	silentSince time.Time
}

func (o outage) away() bool { return o.lost || o.off }

// Lose cuts a machine off. Its pods go on running, but reach nothing, and its kubelet
// neither reports on them nor hears of their deletion.
func (t *Tenant) Lose(ctx context.Context, node string) error {
	return t.changeOutage(ctx, node, func(o *outage) { o.lost = true })
}

// Reconnect undoes Lose.
func (t *Tenant) Reconnect(ctx context.Context, node string) error {
	return t.changeOutage(ctx, node, func(o *outage) { o.lost = false })
}

// ShutDown stops the containers of machines as SIGTERM does, and returns once they have
// ended. The signal is not a kubelet's, so no preStop hook runs.
func (t *Tenant) ShutDown(ctx context.Context, nodes ...string) error {
	return t.changeOutages(ctx, nodes, func(o *outage) { o.announced, o.off = o.announced || !o.away(), true })
}

// CutPower switches machines off at one instant, unannounced. Their containers are
// killed, and what those had not synced is gone.
func (t *Tenant) CutPower(ctx context.Context, nodes ...string) error {
	var pods []string
	t.mirror.mu.Lock()
	for _, w := range slices.Concat(slices.Collect(maps.Values(t.kubelet.workers)), t.kubelet.orphans) {
		if slices.Contains(nodes, w.object.Load().Spec.NodeName) {
			pods = append(pods, t.localName(w.key))
		}
	}
	t.mirror.mu.Unlock()
	if err := t.Disks().CutPower(pods...); err != nil {
		return err
	}
	return t.changeOutages(ctx, nodes, func(o *outage) { o.off, o.unpowered = true, true })
}

func (t *Tenant) changeOutages(ctx context.Context, nodes []string, change func(*outage)) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return t.changeOutage(ctx, node, change) })
	}
	return group.Wait()
}

// Boot starts a machine that is off. Its pods start again where they were.
func (t *Tenant) Boot(ctx context.Context, node string) error {
	return t.changeOutage(ctx, node, func(o *outage) {
		o.off, o.announced, o.unpowered = false, false, false
		t.lifecycle.recordOf(node).bootID = string(uuid.NewUUID())
	})
}

// changeOutage calls change with the mirror's mu. It returns once the machine's pods have
// followed, and the API shows as much of it as is due, or has failed to take that.
func (t *Tenant) changeOutage(ctx context.Context, node string, change func(*outage)) error {
	if err := t.mirror.catchUp(ctx); err != nil {
		return err
	}
	t.mirror.mu.Lock()
	o := t.kubelet.outages[node]
	change(&o)
	if silent := o.lost || o.off && !o.announced; !silent {
		o.silentSince = time.Time{}
	} else if o.silentSince.IsZero() {
		o.silentSince = time.Now()
		t.after(monitorGrace, func() { t.lifecycle.queue.add(node) })
	}
	t.kubelet.outages[node] = o
	t.evictor.nodeChanged(node)
	var workers, ended []*worker
	if !o.away() {
		ended = t.kubelet.endOrphans(func(orphan *corev1.Pod) bool { return orphan.Spec.NodeName == node })
	}
	for _, w := range slices.Concat(slices.Collect(maps.Values(t.kubelet.workers)), t.kubelet.orphans) {
		if w.object.Load().Spec.NodeName == node {
			workers = append(workers, w)
			nudge(w.wake)
		}
	}
	t.mirror.mu.Unlock()

	t.lifecycle.syncNow(ctx, node)
	for _, w := range workers {
		if err := w.awaitOutage(ctx); err != nil {
			return fmt.Errorf("wait for %s: %w", w.party, err)
		}
	}
	for _, w := range ended {
		select {
		case <-w.done:
		case <-ctx.Done():
			return fmt.Errorf("wait for %s to end: %w", w.party, context.Cause(ctx))
		}
	}
	return t.mirror.catchUp(ctx)
}

// endOrphans kills those that are chosen, and returns them. It needs the mirror's mu.
func (k *kubelet) endOrphans(chosen func(*corev1.Pod) bool) (ended []*worker) {
	k.orphans = slices.DeleteFunc(k.orphans, func(w *worker) bool {
		if !chosen(w.object.Load()) {
			return false
		}
		w.cancel()
		ended = append(ended, w)
		return true
	})
	return ended
}

// inTheWay reports whether a new pod needs an orphan's name, by which it would be cut off
// too, or one of its claims, whose files two servers must not write at once.
func inTheWay(orphan, pod *corev1.Pod) bool {
	held := claimsOf(orphan)
	return nameOf(orphan) == nameOf(pod) || slices.ContainsFunc(claimsOf(pod), func(claim objectName) bool { return slices.Contains(held, claim) })
}

// awaitOutage returns once the worker has done what its machine's state asks. Any goroutine may call it.
func (w *worker) awaitOutage(ctx context.Context) error {
	for {
		var stopping []<-chan struct{}
		var flushed <-chan struct{}
		synced := make(chan struct{})
		call := func() {
			defer close(synced)
			w.sync()
			for _, c := range w.containers.all {
				if w.off && c.running != nil {
					stopping = append(stopping, c.running.collected)
				}
			}
			flushed = w.status.outbox.flushed()
		}
		select {
		case w.calls <- call:
		case <-w.ctx.Done():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		await := func(event <-chan struct{}) bool {
			select {
			case <-event:
				return true
			case <-w.ctx.Done():
			case <-ctx.Done():
			}
			return false
		}
		if !await(synced) || !await(flushed) || len(stopping) == 0 || !await(stopping[0]) {
			return context.Cause(ctx)
		}
	}
}

// outageOf spares a stand-in, whose controller runs on none of the machines. It needs the mirror's mu.
func (k *kubelet) outageOf(pod *corev1.Pod) outage {
	if standsIn(pod) {
		return outage{}
	}
	return k.outages[pod.Spec.NodeName]
}

// followMachine has the pod share its machine's fate, and takes in the pod's latest state
// if the kubelet can hear of it. It reports whether there is a kubelet to run the pod.
func (w *worker) followMachine() bool {
	w.mirror.mu.Lock()
	pod := w.object.Load()
	o := w.kubelet.outageOf(pod)
	// An orphan that has been told to end must not be let back on the network first.
	ended := w.ctx.Err() != nil
	w.mirror.mu.Unlock()

	if ended {
		return false
	}
	if !o.away() {
		w.pod = pod
		if w.away.Swap(false) {
			w.comeBack()
		}
		return true
	}
	w.away.Store(true)
	if w.status.last.Phase == "" {
		return false
	}
	if o.unpowered {
		// A machine without power closes no connection.
		w.cutOff()
		w.containers.killAll()
		w.scope.failOn(w.volumes.restorePower())
	}
	if w.off = w.off || o.off; w.off {
		w.containers.shutDown()
	}
	if o.lost || w.off && w.containers.requireRunning() != nil {
		w.cutOff()
	}
	return !w.off
}

// comeBack reports what became of the pod while its machine was away, and after a boot has it start anew.
func (w *worker) comeBack() {
	w.reconnect()
	if w.status.last.Phase == "" {
		return
	}
	// The control plane may have marked it unready, which is then the last transition.
	w.status.last.Conditions = w.pod.Status.Conditions
	if !w.off {
		return
	}
	w.off = false
	w.containers.killAll()
	w.status.report()
	for i := range w.pod.Spec.Volumes {
		if volume := &w.pod.Spec.Volumes[i]; volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumMemory {
			w.scope.failOn(proc.Empty(w.volumes.dataDir(volume)))
		}
	}
	for _, c := range w.containers.all {
		c.resetBackOff()
		c.startedUp = c.startedUp && c.finished
	}
	if w.pod.DeletionTimestamp == nil {
		w.containers.reinitialise()
	}
}

// cutOff silences the pod's links. The fault is the worker's, so that it ends before a pod of the same name starts.
func (w *worker) cutOff() {
	if w.cut != nil {
		return
	}
	var err error
	if w.cut, err = w.scope.tenancy.Fabric.Impair(network.Fault{Parties: []history.Party{w.party}}); err != nil {
		w.scope.fail(fmt.Errorf("cut off %s: %w", w.party, err))
	}
}

func (w *worker) reconnect() {
	if w.cut == nil {
		return
	}
	if err := w.cut.Heal(); err != nil {
		w.scope.fail(fmt.Errorf("reconnect %s: %w", w.party, err))
	}
	w.cut = nil
}

// shutDown takes the running containers through SIGTERM and SIGKILL, as each falls due.
func (cs *podContainers) shutDown() {
	cs.collectExits()
	for _, c := range slices.Backward(cs.all) {
		if c.running == nil {
			continue
		}
		if c.running.terminatedAt.IsZero() {
			cs.terminate(c)
		}
		cs.stop(c, time.Now().Add(min(cs.grace(), shutdownGrace)), true)
	}
}

// Unreachable implements kubeletapi.Pod.
func (p *podStreams) Unreachable() error {
	if p.away.Load() {
		return fmt.Errorf("error dialing backend: no route to node %s", p.object.Load().Spec.NodeName)
	}
	return nil
}
