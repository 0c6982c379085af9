package node

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// worker is the kubelet of one pod. One goroutine starts and stops the pod's
// containers, and owns every field that is not said to be shared.
type worker struct {
	tenant *Tenant
	key    objectName
	party  history.Party
	// ctx ends when the pod is gone or the tenant closes, and done is closed once nothing of it is left.
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
	// wake asks for another look at the pod, and calls for a function to be run between two.
	wake  chan struct{}
	calls chan func()

	// object is shared: the pod as the mirror has it.
	object atomic.Pointer[corev1.Pod]
	outbox outbox
	// mu lets other goroutines read host, private and each container's instances.
	mu sync.Mutex
	// host is nil until the pod's volumes are there.
	host network.Host
	// private is where the pod's processes listen, if it has any.
	private    netip.Addr
	containers []*container

	// pod is the object as of the present look.
	pod   *corev1.Pod
	began metav1.Time
	// alarm is when to look again unasked; zero for never.
	alarm time.Time

	// address is the host's.
	address netip.Addr
	files   podFiles
	api     *API
	// obstacle says why the pod's volumes are not there.
	obstacle string
	// releases undo, in reverse, what has been taken for the pod.
	releases []func()

	unready bool
	// ending is when the pod's containers were told to stop for good, and over is set once they have.
	ending  time.Time
	over    bool
	expired bool
	// status is the last that was handed to the outbox.
	status corev1.PodStatus
}

// assignmentChanged gives each bound pod a worker. The caller holds mu.
func (t *Tenant) assignmentChanged(key objectName, pod *corev1.Pod) {
	w := t.workers[key]
	if w != nil && (pod == nil || pod.UID != w.object.Load().UID) {
		w.cancel()
		delete(t.workers, key)
		t.departing[key], w = w, nil
	}
	switch {
	case w != nil:
		w.object.Store(pod)
		nudge(w.wake)
	case pod != nil && pod.Spec.NodeName != "":
		w = newWorker(t, pod)
		predecessor := t.departing[key]
		if t.crew.start(func() { w.run(predecessor) }) {
			t.workers[key] = w
		}
	}
}

func (t *Tenant) workerOf(key objectName) *worker {
	_ = t.catchUp(t.ctx) // Failing that, the mirror as it is will do.
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.workers[key]
}

func newWorker(t *Tenant, pod *corev1.Pod) *worker {
	w := &worker{
		tenant: t,
		key:    nameOf(pod),
		party:  t.party(nameOf(pod)),
		done:   make(chan struct{}),
		wake:   make(chan struct{}, 1),
		calls:  make(chan func()),
		began:  metav1.Now(),
	}
	w.ctx, w.cancel = context.WithCancel(t.ctx)
	w.object.Store(pod)
	for i, spec := range pod.Spec.InitContainers {
		c := &container{name: spec.Name, index: i, role: initial}
		if ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			c.role = sidecar
		}
		w.containers = append(w.containers, c)
	}
	for i, spec := range pod.Spec.Containers {
		w.containers = append(w.containers, &container{name: spec.Name, index: i, role: regular})
	}
	return w
}

// run waits for the last pod of the same name, whose processes may still be
// using the volumes that this one is about to.
func (w *worker) run(predecessor *worker) {
	defer w.leave()
	if predecessor != nil {
		<-predecessor.done
	}
	for w.ctx.Err() == nil {
		w.look()
		var alarm <-chan time.Time
		if !w.alarm.IsZero() {
			alarm = time.After(time.Until(w.alarm))
		}
		select {
		case <-w.wake:
		case <-alarm:
		case call := <-w.calls:
			// The caller may have seen the pod in a state that wake has yet to bring.
			w.pod = w.object.Load()
			call()
		case <-w.ctx.Done():
		}
	}
}

func (w *worker) leave() {
	w.killAll()
	for _, release := range slices.Backward(w.releases) {
		release()
	}
	t := w.tenant
	if err := proc.RemoveAll(w.files.dir); err != nil {
		t.note("remove the files of %s: %v", w.party, err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.readers, w)
	for _, c := range w.containers {
		w.setStuck(c, "")
	}
	if t.departing[w.key] == w {
		delete(t.departing, w.key)
	}
	close(w.done)
}

// look does all that is due, and reports the outcome. Whatever takes no time is
// reported together, except an exit: no restart hides that.
func (w *worker) look() {
	w.pod, w.alarm = w.object.Load(), time.Time{}
	if !w.onMachine() {
		return
	}
	for progress := true; progress && w.ctx.Err() == nil; {
		if w.collectExits() {
			w.report()
		}
		if w.shouldEnd() {
			progress = w.end()
		} else {
			progress = w.advance()
		}
	}
	w.report()
}

// onMachine is false for a pod that names a node that does not exist: no kubelet
// would start it. It can be deleted all the same.
func (w *worker) onMachine() bool {
	if w.status.Phase != "" || w.pod.DeletionTimestamp != nil {
		return true
	}
	t := w.tenant
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cluster.Node(w.pod.Spec.NodeName) != nil {
		return true
	}
	t.readers[w] = struct{}{}
	return false
}

// remind asks for a look no later than at, and reports whether that time has come.
func (w *worker) remind(at time.Time) (due bool) {
	if !at.After(time.Now()) {
		return true
	}
	if w.alarm.IsZero() || at.Before(w.alarm) {
		w.alarm = at
	}
	return false
}

func (w *worker) isDown() bool {
	w.tenant.mu.Lock()
	defer w.tenant.mu.Unlock()
	return w.tenant.down[w.key]
}

// advance starts what can be started, and reports whether anything happened.
func (w *worker) advance() (progress bool) {
	if !w.mountVolumes() {
		return false
	}
	w.forwardStandIn()
	for _, c := range w.containers {
		if c.running != nil && (c.running.stopping() || c.running.image != w.spec(c).Image) {
			if !c.running.stopping() {
				c.running.replaced = true
			}
			progress = w.stop(c, time.Now().Add(w.grace())) || progress
		}
	}
	for _, c := range w.containers {
		if c.running == nil && !c.finished {
			progress = w.start(c) || progress
		}
		if !w.passed(c) {
			break
		}
	}
	return progress
}

// passed reports whether a container lets the one after it start.
func (w *worker) passed(c *container) bool {
	switch c.role {
	case initial:
		return c.succeeded()
	case sidecar:
		return c.wasReady || c.starts > 0 && w.spec(c).StartupProbe == nil
	}
	return true
}

func (w *worker) grace() time.Duration {
	seconds := w.pod.DeletionGracePeriodSeconds
	if seconds == nil {
		seconds = w.pod.Spec.TerminationGracePeriodSeconds
	}
	return duration(ptr.Deref(seconds, corev1.DefaultTerminationGracePeriodSeconds))
}

// duration stops at a year, so that a huge number of seconds does not overflow.
func duration(seconds int64) time.Duration {
	return time.Duration(min(seconds, 365*24*3600)) * time.Second
}

func (w *worker) shouldEnd() bool {
	if !w.ending.IsZero() || w.pod.DeletionTimestamp != nil || finished(w.pod) {
		return true
	}
	complete := true
	for _, c := range w.containers {
		if c.role == initial && c.finished && !c.succeeded() {
			return true
		}
		complete = complete && (c.role != regular || c.finished)
	}
	if limit := w.pod.Spec.ActiveDeadlineSeconds; limit != nil && !complete {
		w.expired = w.remind(w.began.Add(duration(*limit)))
	}
	return complete || w.expired
}

// end stops the containers for good, within one grace period: the sidecars go
// last, one by one in reverse. It reports whether anything happened.
func (w *worker) end() (progress bool) {
	if w.ending.IsZero() {
		w.ending = time.Now()
	}
	deadline := w.ending.Add(w.grace())
	late, waiting := !deadline.After(time.Now()), false
	for _, c := range slices.Backward(w.containers) {
		if c.running == nil {
			continue
		}
		if c.role != sidecar || !waiting || late {
			progress = w.stop(c, deadline) || progress
		}
		waiting = true
	}
	if waiting {
		w.remind(deadline)
	}
	w.over = !waiting
	return progress
}
