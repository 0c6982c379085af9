// Package policy says whether NetworkPolicies allow a connection. It does no I/O.
package policy

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// End is one end of a connection.
type End struct {
	Address netip.Addr
	// Pod is nil for what is no pod, which only an ipBlock matches and no policy isolates.
	Pod             *corev1.Pod
	NamespaceLabels map[string]string
}

// Connection is what a policy judges.
type Connection struct {
	From, To End
	Protocol corev1.Protocol
	Port     int32
}

// Denial says why a connection is not allowed.
type Denial struct {
	Direction networkingv1.PolicyType
	// Policies are the names of those that isolate the pod in that direction, in order.
	Policies []string
}

// Judge returns nil for a connection that both its ends allow.
func Judge(policies []*networkingv1.NetworkPolicy, c Connection) *Denial {
	if denial := judge(policies, c, networkingv1.PolicyTypeEgress, c.From, c.To); denial != nil {
		return denial
	}
	return judge(policies, c, networkingv1.PolicyTypeIngress, c.To, c.From)
}

func judge(policies []*networkingv1.NetworkPolicy, c Connection, direction networkingv1.PolicyType, own, other End) *Denial {
	var isolating []string
	for _, p := range policies {
		// The API server has given policyTypes its default.
		if own.Pod == nil || own.Pod.Namespace != p.Namespace || !slices.Contains(p.Spec.PolicyTypes, direction) || !selects(&p.Spec.PodSelector, own.Pod.Labels) {
			continue
		}
		for _, r := range rulesOf(p, direction) {
			if anyOrNone(r.peers, func(peer networkingv1.NetworkPolicyPeer) bool { return other.is(peer, p.Namespace) }) && anyOrNone(r.ports, c.uses) {
				return nil
			}
		}
		isolating = append(isolating, p.Name)
	}
	if isolating == nil {
		return nil
	}
	slices.Sort(isolating)
	return &Denial{Direction: direction, Policies: isolating}
}

type rule struct {
	peers []networkingv1.NetworkPolicyPeer
	ports []networkingv1.NetworkPolicyPort
}

func rulesOf(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (rules []rule) {
	if direction == networkingv1.PolicyTypeIngress {
		for _, r := range p.Spec.Ingress {
			rules = append(rules, rule{r.From, r.Ports})
		}
		return rules
	}
	for _, r := range p.Spec.Egress {
		rules = append(rules, rule{r.To, r.Ports})
	}
	return rules
}

// anyOrNone is how a rule reads its lists: an empty one matches everything.
func anyOrNone[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}

// selects takes a selector that is left out to match everything.
func selects(written *metav1.LabelSelector, set labels.Set) bool {
	selector, err := metav1.LabelSelectorAsSelector(written)
	return written == nil || err == nil && selector.Matches(set)
}

func (e End) is(peer networkingv1.NetworkPolicyPeer, policyNamespace string) bool {
	if block := peer.IPBlock; block != nil {
		return e.within(block.CIDR) && !slices.ContainsFunc(block.Except, e.within)
	}
	if e.Pod == nil || peer.NamespaceSelector == nil && e.Pod.Namespace != policyNamespace {
		return false
	}
	return selects(peer.NamespaceSelector, e.NamespaceLabels) && selects(peer.PodSelector, e.Pod.Labels)
}

func (e End) within(cidr string) bool {
	prefix, err := netip.ParsePrefix(cidr)
	return err == nil && prefix.Contains(e.Address)
}

func (c Connection) uses(port networkingv1.NetworkPolicyPort) bool {
	switch {
	case ptr.Deref(port.Protocol, corev1.ProtocolTCP) != c.Protocol:
		return false
	case port.Port == nil:
		return true
	case port.Port.Type == intstr.Int:
		return port.Port.IntVal <= c.Port && c.Port <= ptr.Deref(port.EndPort, port.Port.IntVal)
	case c.To.Pod == nil:
		return false
	}
	return slices.ContainsFunc(slices.Concat(c.To.Pod.Spec.Containers, c.To.Pod.Spec.InitContainers), func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(declared corev1.ContainerPort) bool {
			return declared.Name == port.Port.StrVal && declared.Protocol == c.Protocol && declared.ContainerPort == c.Port
		})
	})
}
