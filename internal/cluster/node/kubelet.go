package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// kubelet keeps a worker for each pod that is bound. The mirror's mu guards its maps.
type kubelet struct {
	*runScope
	mirror    *mirror
	statuses  *queue[*podStatus]
	redirects redirects

	workers map[objectName]*worker
	// departing holds the workers of deleted pods, until their containers have ended.
	departing map[objectName]*worker
	// orphans are those of the departing that run on, since their machine is lost and has not heard.
	orphans []*worker
	// down holds the pods that a fault keeps from running.
	down map[objectName]bool
	// outages are by the machine's name.
	outages map[string]outage
}

func newKubelet(m *mirror) *kubelet {
	return &kubelet{
		runScope:  m.runScope,
		mirror:    m,
		statuses:  newQueue(m, func(ctx context.Context, status *podStatus) error { return status.flush(ctx) }),
		workers:   map[objectName]*worker{},
		departing: map[objectName]*worker{},
		down:      map[objectName]bool{},
		outages:   map[string]outage{},
	}
}

// podChanged gives each bound pod a worker. The caller holds the mirror's mu.
func (k *kubelet) podChanged(key objectName, pod *corev1.Pod) {
	w := k.workers[key]
	if w != nil && (pod == nil || pod.UID != w.object.Load().UID) {
		if k.outageOf(w.object.Load()).lost {
			k.orphans = append(k.orphans, w)
		} else {
			w.cancel()
		}
		delete(k.workers, key)
		k.departing[key], w = w, nil
	}
	switch {
	case w != nil:
		w.object.Store(pod)
		nudge(w.wake)
	case pod != nil && pod.Spec.NodeName != "":
		w = newWorker(k, pod)
		predecessors := k.endOrphans(func(orphan *corev1.Pod) bool { return inTheWay(orphan, pod) })
		if last := k.departing[key]; last != nil {
			predecessors = append(predecessors, last)
		}
		if k.goroutines.start(func() { w.run(predecessors) }) {
			k.workers[key] = w
		}
	}
}

func (k *kubelet) workerOf(key objectName) *worker {
	_ = k.mirror.catchUp(k.ctx) // Failing that, the mirror as it is will do.
	k.mirror.mu.Lock()
	defer k.mirror.mu.Unlock()
	return k.workers[key]
}

func (k *kubelet) setDown(key objectName, down bool) {
	k.mirror.mu.Lock()
	defer k.mirror.mu.Unlock()
	if down {
		k.down[key] = true
		return
	}
	delete(k.down, key)
	if w := k.workers[key]; w != nil {
		nudge(w.wake)
	}
}

func (k *kubelet) isDown(key objectName) bool {
	k.mirror.mu.Lock()
	defer k.mirror.mu.Unlock()
	return k.down[key]
}

// sandboxOf needs the mirror's mu.
func (k *kubelet) sandboxOf(key objectName) *podSandbox {
	if w := k.workers[key]; w != nil {
		return w.sandbox
	}
	return nil
}
