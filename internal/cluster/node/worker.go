package node

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// worker runs one pod. Its goroutine owns every field, here and in the parts,
// that is not said to be shared.
type worker struct {
	*boundPod
	kubelet *kubelet
	cancel  context.CancelFunc
	// calls asks for a function to be run between two syncs of the pod.
	calls chan func()

	sandbox    *podSandbox
	volumes    *podVolumes
	containers *podContainers
	status     *podStatus
	streams    *podStreams

	// cut keeps the pod from the network while its machine is away, and off is set from a shutdown until that is back.
	cut network.Impairment
	off bool
}

func newWorker(k *kubelet, pod *corev1.Pod) *worker {
	b := &boundPod{
		scope:  k.runScope,
		mirror: k.mirror,
		key:    nameOf(pod),
		party:  k.party(nameOf(pod)),
		done:   make(chan struct{}),
		wake:   make(chan struct{}, 1),
		began:  metav1.Now(),
		pod:    pod,
	}
	b.object.Store(pod)
	w := &worker{boundPod: b, kubelet: k, calls: make(chan func())}
	b.ctx, w.cancel = context.WithCancel(k.ctx)

	all := containersOf(pod)
	w.sandbox = &podSandbox{boundPod: b, containers: all, redirects: &k.redirects}
	w.volumes = &podVolumes{boundPod: b, sandbox: w.sandbox}
	w.streams = &podStreams{boundPod: b, sandbox: w.sandbox, containers: all}
	w.containers = &podContainers{
		boundPod: b,
		all:      all,
		sandbox:  w.sandbox,
		starter:  &containerStarter{boundPod: b, sandbox: w.sandbox, volumes: w.volumes},
		isDown:   func() bool { return k.isDown(b.key) },
		report:   func() { w.status.report() },
		dial:     w.streams.Dial,
	}
	w.status = &podStatus{boundPod: b, sandbox: w.sandbox, volumes: w.volumes, containers: w.containers, writes: k.statuses}
	return w
}

// run waits for the pods whose place this one takes, whose processes may still be
// using the volumes that this one is about to.
func (w *worker) run(predecessors []*worker) {
	defer w.leave()
	for _, predecessor := range predecessors {
		<-predecessor.done
	}
	for w.ctx.Err() == nil {
		w.sync()
		var alarm <-chan time.Time
		if !w.alarm.IsZero() {
			alarm = time.After(time.Until(w.alarm))
		}
		select {
		case <-w.wake:
		case <-alarm:
		case call := <-w.calls:
			// The caller may have seen the pod in a state that wake has yet to bring.
			w.followMachine()
			call()
		case <-w.ctx.Done():
		}
	}
}

func (w *worker) leave() {
	w.containers.killAll()
	w.volumes.detachDisks()
	w.sandbox.close()
	w.reconnect()
	w.scope.unanswered.forget(w.boundPod)
	if err := proc.RemoveAll(w.volumes.dir); err != nil {
		w.scope.note("remove the files of %s: %v", w.party, err)
	}
	w.mirror.mu.Lock()
	defer w.mirror.mu.Unlock()
	delete(w.mirror.readers, w.wake)
	for _, c := range w.containers.all {
		w.setStuck(c, "")
	}
	if w.kubelet.departing[w.key] == w {
		delete(w.kubelet.departing, w.key)
	}
	close(w.done)
}

// sync does all that is due, and reports the outcome. Whatever takes no time is
// reported together, except an exit: no restart hides that.
func (w *worker) sync() {
	w.alarm = time.Time{}
	if !w.followMachine() || !w.onMachine() {
		return
	}
	for progress := true; progress && w.ctx.Err() == nil; {
		if w.containers.collectExits() {
			w.status.report()
		}
		if w.containers.shouldEnd() {
			progress = w.containers.end()
		} else {
			progress = w.prepare() && w.containers.advance()
		}
	}
	if w.containers.over {
		w.volumes.detachDisks()
	}
	w.status.report()
}

// onMachine is false for a pod that names a node that does not exist: no kubelet
// would start it. It can be deleted all the same.
func (w *worker) onMachine() bool {
	if w.status.last.Phase != "" || w.pod.DeletionTimestamp != nil {
		return true
	}
	w.mirror.mu.Lock()
	defer w.mirror.mu.Unlock()
	if w.mirror.nodes[objectName{Name: w.pod.Spec.NodeName}] != nil {
		return true
	}
	w.mirror.readers[w.wake] = struct{}{}
	return false
}

// prepare reports whether the pod's volumes are there, and gives it its address
// once they are. From then on it keeps their content current.
func (w *worker) prepare() bool {
	switch {
	case w.sandbox.address.IsValid():
		if !w.away.Load() {
			w.volumes.refresh()
		}
	case !w.volumes.available() || !w.sandbox.attach():
		return false
	}
	w.sandbox.forwardStandIn()
	return true
}
