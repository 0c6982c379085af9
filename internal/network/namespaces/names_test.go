//go:build linux

package namespaces_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/clusterdns"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

func TestAProgramResolvesTheClustersNames(t *testing.T) {
	f, zone := networktest.Namespaces(t), clusterdns.Zone{}
	add := func(name string, spec corev1.ServiceSpec, endpoints int) {
		slice := &discoveryv1.EndpointSlice{}
		for i := range endpoints {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{fmt.Sprint("10.244.1.", i+1)}, Hostname: new(fmt.Sprint(name, "-", i))})
		}
		zone.AddService(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "test", Name: name}, Spec: spec}, []*discoveryv1.EndpointSlice{slice})
	}
	add("web", corev1.ServiceSpec{ClusterIP: "10.96.0.10", Ports: []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}}}, 0)
	add("db", corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}, 1)
	add("many", corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}, 200)
	add("alias", corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "web.test.svc.cluster.local"}, 0)
	f.ServeNames(func() clusterdns.Zone { return zone })
	host, err := f.Attach("pod/own", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "test", Name: "own"}})
	must(t, err)
	for question, want := range map[string]string{
		"A web":                "10.96.0.10",
		"A db.test":            "10.244.1.1",
		"A db-0.db":            "10.244.1.1",
		"A alias":              "10.96.0.10",
		"A kubernetes.default": "10.96.0.1",
		"A own":                host.Address().String(),
		"A missing":            "no such host",
		"SRV _http._tcp.web":   "web.test.svc.cluster.local.:80",
		"PTR 10.96.0.10":       "web.test.svc.cluster.local.",
	} {
		if got := output(t, host.Start, role(strings.Fields("resolve "+question)...)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
	}
	if got := strings.Fields(output(t, host.Start, role("resolve", "A", "many"))); len(got) != 200 {
		t.Errorf("an answer too long for a datagram has %d addresses, want 200", len(got))
	}
}

func TestDNSFaultsHitOnlyTheirAskersAndAreFeltOnlyByAWrongAnswer(t *testing.T) {
	f := networktest.Namespaces(t)
	serve := func(addresses map[string]string) {
		zone := clusterdns.Zone{}
		for name, address := range addresses {
			zone.AddAddress(name+".test.svc.cluster.local", address)
		}
		f.ServeNames(func() clusterdns.Zone { return zone })
	}
	asker, other := attach(t, f, "asker"), attach(t, f, "other")
	resolves := func(host network.Host, name, want string) {
		t.Helper()
		if got := output(t, host.Start, role("resolve", "A", name)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	impair := func(kind network.DNSFault) (network.Impairment, func(bool)) {
		fault, err := f.Impair(network.Fault{Parties: []history.Party{"asker"}, DNS: kind})
		must(t, err)
		return fault, func(want bool) {
			t.Helper()
			if got, err := fault.Felt(); got != want || err != nil {
				t.Errorf("felt: got %t, %v, want %t", got, err, want)
			}
		}
	}
	serve(map[string]string{"steady": "10.96.0.2", "moved": "10.96.0.3", "removed": "10.96.0.4"})
	stale, wantFelt := impair(network.StaleDNS)
	serve(map[string]string{"steady": "10.96.0.2", "moved": "10.96.0.5", "added": "10.96.0.6"})
	resolves(asker, "steady", "10.96.0.2")
	resolves(other, "moved", "10.96.0.5")
	wantFelt(false)
	resolves(asker, "moved", "10.96.0.3")
	resolves(asker, "removed", "10.96.0.4")
	resolves(asker, "added", "no such host")
	wantFelt(true)

	failing, wantFelt := impair(network.FailingDNS)
	resolves(other, "steady", "10.96.0.2")
	wantFelt(false)
	resolves(asker, "steady", "server misbehaving")
	wantFelt(true)
	must(t, errors.Join(stale.Heal(), failing.Heal()))
	resolves(asker, "added", "10.96.0.6")
}
