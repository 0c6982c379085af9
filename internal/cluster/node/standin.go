package node

import (
	"cmp"
	"maps"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// StandInAnnotation marks a pod that stands for a controller under test, and
// holds the controller's party. Its containers are stubs whatever the rules
// say, and each of its ports leads to the same port of 127.0.0.1.
const StandInAnnotation = "harness.seatrial.dev/stand-in"

func standsIn(pod *corev1.Pod) bool { return pod.Annotations[StandInAnnotation] != "" }

// RedirectPorts makes some ports of a stand-in lead to other ports of 127.0.0.1.
func (t *Tenant) RedirectPorts(pod string, ports map[int]int) {
	t.kubelet.redirects.set(t.podName(pod), ports)
}

// redirects holds the ports of stand-ins that lead to another. It is safe for concurrent use.
type redirects struct {
	mu    sync.Mutex
	byPod map[objectName]map[int]int
}

func (r *redirects) set(pod objectName, ports map[int]int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPod == nil {
		r.byPod = map[objectName]map[int]int{}
	}
	r.byPod[pod] = maps.Clone(ports)
}

// target is where the controller listens for one of its stand-in's ports.
func (r *redirects) target(pod objectName, port int32) netip.AddrPort {
	r.mu.Lock()
	defer r.mu.Unlock()
	return at(netip.MustParseAddr(hostIP), cmp.Or(int32(r.byPod[pod][int(port)]), port))
}
