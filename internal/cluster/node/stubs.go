package node

import (
	"maps"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
)

// unanswered holds what the stubs of the pods that are still there had no answer to. It is safe for concurrent use.
type unanswered struct {
	mu    sync.Mutex
	byPod map[*boundPod][]string
}

func (u *unanswered) add(pod *boundPod, sentence string) {
	// A client may put a counter in each request.
	const latest = 3
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byPod == nil {
		u.byPod = map[*boundPod][]string{}
	}
	if known := u.byPod[pod]; !slices.Contains(known, sentence) {
		u.byPod[pod] = append(known[max(0, len(known)-latest+1):], sentence)
	}
}

func (u *unanswered) forget(pod *boundPod) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.byPod, pod)
}

// Unanswered has a sentence for each request that a stub which is still there had no answer to.
func (t *Tenant) Unanswered() []string {
	t.unanswered.mu.Lock()
	defer t.unanswered.mu.Unlock()
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(t.unanswered.byPod))...)))
}

// StubBehind names the pod and the port that the address of a pod or a Service leads
// to, if only stubs run there and none has answers on that port.
func (t *Tenant) StubBehind(address netip.AddrPort) (_ history.Party, port int32, found bool) {
	ports := map[*corev1.Pod]int32{}
	t.mirror.lock()
	for _, pod := range t.mirror.pods {
		if pod.Status.PodIP == address.Addr().String() {
			ports[pod] = int32(address.Port())
		}
	}
	for _, service := range t.mirror.services {
		for _, port := range service.Spec.Ports {
			if service.Spec.ClusterIP != address.Addr().String() || port.Port != int32(address.Port()) {
				continue
			}
			for _, pod := range endpoints.Backends(service, port, endpoints.Selected(service, maps.Values(t.mirror.pods))) {
				ports[pod], _ = endpoints.TargetPort(pod, port)
			}
		}
	}
	t.mirror.mu.Unlock()

	var first history.Party
	for pod, target := range ports {
		if party := t.party(nameOf(pod)); t.mirror.isDeafStub(pod, target) && (!found || party < first) {
			first, port, found = party, target, true
		}
	}
	return first, port, found
}

// isDeafStub reports whether only stubs run in a pod, and none has answers on a port.
func (m *mirror) isDeafStub(pod *corev1.Pod, port int32) bool {
	return !standsIn(pod) && !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(container corev1.Container) bool {
		rule := m.ruleFor(pod, &container)
		return rule.Runtime != podrule.Stub || servesAnyPort(rule) || slices.Contains(servedPorts(&container, rule), port)
	})
}
