package policy_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/network/policy"
)

func pod(namespace, app, address string) policy.End {
	ports := []corev1.ContainerPort{{Name: app, ContainerPort: 80, Protocol: corev1.ProtocolTCP}}
	return policy.End{
		Address: netip.MustParseAddr(address), NamespaceLabels: map[string]string{"team": namespace},
		Pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{"app": app}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: ports}}},
		},
	}
}

func TestPoliciesAllowWhatTheAPISaysAndNoMore(t *testing.T) {
	ends := map[string]policy.End{
		"db": pod("a", "db", "10.0.0.1"), "web": pod("a", "web", "10.0.0.2"), "job": pod("a", "job", "10.0.1.3"),
		"b/web": pod("b", "web", "10.0.2.1"), "b/db": pod("b", "db", "10.0.2.2"), "outside": {Address: netip.MustParseAddr("192.0.2.1")},
	}
	const ingress, egress = "podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress]", "podSelector: {matchLabels: {app: web}}, policyTypes: [Egress]"
	const web, teamB = "podSelector: {matchLabels: {app: web}}", "namespaceSelector: {matchLabels: {team: b}}"
	// A connection is written FROM TO PROTOCOL PORT.
	for _, c := range []struct{ name, specs, allowed, denied string }{
		{"isolation is by pod, namespace and direction", ingress, "db web TCP 80, web b/db TCP 80", "web db TCP 80, outside db UDP 1"},
		{"an empty selector isolates the namespace", "podSelector: {}, policyTypes: [Ingress, Egress]", "b/web b/db TCP 80", "web outside TCP 80, b/web job TCP 80"},
		{"an empty rule allows all", ingress + ", ingress: [{}]", "outside db SCTP 9", ""},
		{"rules of a type that is not listed do nothing", ingress + ", egress: [{ports: [{port: 1}]}]", "db web TCP 80", ""},
		{"a pod selector keeps to the namespace", ingress + ", ingress: [{from: [{" + web + "}]}]", "web db TCP 80", "b/web db TCP 80, job db TCP 80"},
		{"selectors of one peer both hold", ingress + ", ingress: [{from: [{" + web + ", " + teamB + "}]}]", "b/web db TCP 80", "web db TCP 80, b/db db TCP 80"},
		{"peers add up", ingress + ", ingress: [{from: [{" + web + "}, {" + teamB + "}]}]", "web db TCP 80, b/db db TCP 80", "job db TCP 80"},
		{"every namespace is not the outside", egress + ", egress: [{to: [{namespaceSelector: {}}]}]", "web b/db TCP 80", "web outside TCP 80"},
		{"blocks", egress + ", egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/24]}}]}]", "web outside TCP 80, web job TCP 80", "web db TCP 80"},
		{"ports", ingress + ", ingress: [{ports: [{port: 5}, {port: 10, endPort: 12}, {protocol: UDP}]}]",
			"web db TCP 5, web db TCP 10, web db TCP 12, web db UDP 7", "web db TCP 6, web db TCP 9, web db TCP 13, web db SCTP 5"},
		{"a port's name is the destination's", egress + ", egress: [{ports: [{port: db}]}]", "web db TCP 80", "web job TCP 80, web db TCP 81, web db UDP 80, web outside TCP 80"},
		{"a rule's peers and ports go together", ingress + ", ingress: [{from: [{" + web + "}], ports: [{port: 1}]}, {from: [{" + teamB + "}], ports: [{port: 2}]}]",
			"web db TCP 1, b/db db TCP 2", "web db TCP 2, b/db db TCP 1"},
		{"policies add up", ingress + "\n" + ingress + ", ingress: [{ports: [{port: 1}]}]", "web db TCP 1", "web db TCP 2"},
		{"both ends must allow", ingress + ", ingress: [{ports: [{port: 1, endPort: 2}]}]\n" + egress + ", egress: [{ports: [{port: 2, endPort: 3}]}]", "web db TCP 2", "web db TCP 1, web db TCP 3"},
	} {
		var policies []*networkingv1.NetworkPolicy
		for spec := range strings.SplitSeq(c.specs, "\n") {
			p := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "p"}}
			if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &p.Spec); err != nil {
				t.Fatal(err)
			}
			policies = append(policies, p)
		}
		for want, list := range map[bool]string{true: c.allowed, false: c.denied} {
			for written := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
				var from, to string
				var connection policy.Connection
				if _, err := fmt.Sscan(written, &from, &to, &connection.Protocol, &connection.Port); err != nil {
					t.Fatal(err)
				}
				connection.From, connection.To = ends[from], ends[to]
				if denial := policy.Judge(policies, connection); (denial == nil) != want {
					t.Errorf("%s: %s: got the denial %v, want allowed: %t", c.name, written, denial, want)
				}
			}
		}
	}
}
