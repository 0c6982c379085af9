package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/policy"
)

// UnguardedAnnotation marks the stand-in of a controller whose real labels are not
// known. No NetworkPolicy could name it, so none applies to its connections.
const UnguardedAnnotation = "harness.seatrial.dev/unguarded"

// apiServerPort is where kubeadm's API server listens, behind the Service's 443.
const apiServerPort = 6443

// dnsPod is what the cluster's DNS is to a policy.
var dnsPod = &corev1.Pod{
	ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Labels: map[string]string{"k8s-app": "kube-dns"}},
	Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{
		{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", ContainerPort: 53, Protocol: corev1.ProtocolTCP},
	}}}},
}

// guard enforces NetworkPolicy. It judges each new connection by the API's present
// state, so there are no rules that could lag behind a pod or a label.
type guard struct {
	*runScope
	mirror *mirror

	// The mirror's mu guards the rest.
	started  bool
	policies map[objectName]*networkingv1.NetworkPolicy
	// namespaces holds their labels.
	namespaces map[string]map[string]string
	// denials has a sentence for each kind of connection that has been dropped.
	denials map[string]struct{}
}

func newGuard(m *mirror) *guard {
	return &guard{
		runScope: m.runScope, mirror: m, policies: map[objectName]*networkingv1.NetworkPolicy{},
		namespaces: map[string]map[string]string{}, denials: map[string]struct{}{},
	}
}

// policyChanged starts the guard before the mirror takes in any later pod.
func (g *guard) policyChanged(change *history.Change) {
	store(g.fail, g.policies, change)
	if g.started {
		return
	}
	g.started = true
	if err := g.tenancy.Fabric.Guard(g.allows); errors.Is(err, errors.ErrUnsupported) {
		g.note("%s is not enforced on the loopback network; `network: namespaces` enforces it", change.Key)
	} else {
		g.failOn(err)
	}
}

func (g *guard) namespaceChanged(change *history.Change) { g.namespaces[change.Name] = change.Labels }

func (g *guard) allows(attempt network.Attempt) bool {
	// Whatever has no pod is the harness's, or stands where the node does.
	if from := attempt.From.Pod; from == nil || isUnguarded(from) || isUnguarded(attempt.To.Pod) ||
		attempt.To.Pod == nil && attempt.To.Party.IsController() {
		return true
	}
	_ = g.mirror.catchUp(g.ctx) // Failing that, the mirror as it is will do.
	g.mirror.mu.Lock()
	defer g.mirror.mu.Unlock()
	policies := slices.Collect(maps.Values(g.policies))
	connection := policy.Connection{From: g.endOf(attempt.From), To: g.endOf(attempt.To), Protocol: attempt.Protocol, Port: attempt.Port}
	denial := policy.Judge(policies, connection)
	if denial != nil && attempt.To.Party == history.APIServer {
		connection.Port = apiServerPort
		denial = policy.Judge(policies, connection)
	}
	if denial != nil {
		g.record(attempt, denial)
	}
	return denial == nil
}

func isUnguarded(pod *corev1.Pod) bool {
	return pod != nil && (pod.Spec.HostNetwork || pod.Annotations[UnguardedAnnotation] != "")
}

// endOf needs the mirror's mu. A pod that has been deleted, and still runs, is as it was when it started.
func (g *guard) endOf(peer network.Peer) policy.End {
	pod := peer.Pod
	if peer.IsDNS {
		pod = dnsPod
	} else if pod == nil {
		return policy.End{Address: peer.Address}
	} else if now := g.mirror.pods[nameOf(pod)]; now != nil && now.UID == pod.UID {
		pod = now
	}
	return policy.End{Address: peer.Address, Pod: pod, NamespaceLabels: g.namespaces[pod.Namespace]}
}

// record needs the mirror's mu.
func (g *guard) record(attempt network.Attempt, denial *policy.Denial) {
	to := cmp.Or(attempt.To.Party.String(), attempt.To.Name, attempt.To.Address.String())
	if attempt.To.IsDNS {
		to = "the cluster's DNS"
	}
	text := fmt.Sprintf("packets from %s to %s, %s port %d, were dropped: no %s rule of networkpolicy/%s allows them",
		attempt.From.Party, to, attempt.Protocol, attempt.Port, strings.ToLower(string(denial.Direction)), strings.Join(denial.Policies, " or networkpolicy/"))
	if _, known := g.denials[text]; !known {
		g.denials[text] = struct{}{}
		g.note("%s", text)
	}
}

// Denials has a sentence for each kind of connection that a NetworkPolicy has dropped.
func (t *Tenant) Denials() []string {
	t.mirror.mu.Lock()
	defer t.mirror.mu.Unlock()
	return slices.Sorted(maps.Keys(t.guard.denials))
}
