package clusterdns_test

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/network/clusterdns"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const suffix = ".ns.svc.cluster.local."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the server's addresses by protocol, and the names that it reports as outside.
func serve(t *testing.T) (map[string]string, chan string) {
	zone := clusterdns.Zone{}
	add := func(name string, spec corev1.ServiceSpec, endpoints ...discoveryv1.Endpoint) {
		slice := &discoveryv1.EndpointSlice{Endpoints: endpoints, Ports: []discoveryv1.EndpointPort{{Name: new("sql"), Port: new(int32(3306))}}}
		zone.AddService(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}, Spec: spec}, []*discoveryv1.EndpointSlice{slice, slice})
	}
	add("web", corev1.ServiceSpec{ClusterIP: "10.96.0.10", Ports: []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}}})
	add("db", corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
		discoveryv1.Endpoint{Addresses: []string{"10.244.0.2"}, Hostname: new("db-0")},
		discoveryv1.Endpoint{Addresses: []string{"10.244.0.3"}},
		discoveryv1.Endpoint{Addresses: []string{"10.244.0.4"}, Hostname: new("db-2"), Conditions: discoveryv1.EndpointConditions{Ready: new(false)}})
	for name, target := range map[string]string{"alias": "web" + suffix, "away": "db.invalid", "loop": "loop" + suffix} {
		add(name, corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: target})
	}
	zone.AddPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}, Status: corev1.PodStatus{PodIP: "10.244.0.9"}})
	for i := range 100 {
		zone.AddAddress("many"+suffix, fmt.Sprint("10.244.1.", i))
	}
	packets, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	streams, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	outside := make(chan string, 100)
	t.Cleanup(clusterdns.Server{
		Zones: func() []clusterdns.Zone { return []clusterdns.Zone{zone} }, Outside: func(name string) { outside <- name },
	}.Serve(packets, streams))
	return map[string]string{"udp": packets.LocalAddr().String(), "tcp": streams.Addr().String()}, outside
}

func TestQuestionsGetTheAnswersThatAClusterGives(t *testing.T) {
	addresses, outside := serve(t)
	for _, c := range []struct {
		kind       uint16
		name, want string
	}{
		{dns.TypeA, "WEB" + suffix, "NOERROR 10.96.0.10"},
		{dns.TypeAAAA, "web" + suffix, "NOERROR"},
		{dns.TypeSRV, "_http._tcp.web" + suffix, "NOERROR 0 100 80 web"},
		{dns.TypePTR, "10.0.96.10.in-addr.arpa.", "NOERROR web"},
		{dns.TypeA, "db" + suffix, "NOERROR 10.244.0.2 10.244.0.3"},
		{dns.TypeA, "db-0.db" + suffix, "NOERROR 10.244.0.2"},
		{dns.TypeA, "db-2.db" + suffix, "NXDOMAIN"},
		{dns.TypeSRV, "_sql._tcp.db" + suffix, "NOERROR 0 100 3306 db-0.db 0 100 3306 10-244-0-3.db"},
		{dns.TypePTR, "2.0.244.10.in-addr.arpa.", "NOERROR db-0.db"},
		{dns.TypePTR, "4.0.244.10.in-addr.arpa.", "NXDOMAIN"},
		{dns.TypeA, "10-244-0-9.ns.pod.cluster.local.", "NOERROR 10.244.0.9"},
		{dns.TypeA, "alias" + suffix, "NOERROR web 10.96.0.10"},
		{dns.TypeCNAME, "alias" + suffix, "NOERROR web"},
		{dns.TypeA, "away" + suffix, "NXDOMAIN db.invalid."},
		{dns.TypeA, "loop" + suffix, "NOERROR" + strings.Repeat(" loop", 8)},
	} {
		reply, err := dns.Exchange(new(dns.Msg).SetQuestion(c.name, c.kind), addresses["udp"])
		must(t, err)
		got := dns.RcodeToString[reply.Rcode]
		for _, record := range reply.Answer {
			got += " " + strings.TrimSuffix(strings.TrimPrefix(record.String(), record.Header().String()), suffix)
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", dns.TypeToString[c.kind], c.name, got, c.want)
		}
	}
	if len(outside) != 1 || <-outside != "db.invalid" {
		t.Error("want db.invalid alone reported as outside")
	}
}

func TestALongAnswerIsTruncatedUnlessThereIsRoom(t *testing.T) {
	addresses, _ := serve(t)
	for _, c := range []struct {
		protocol string
		room     uint16
		whole    bool
	}{{"udp", 0, false}, {"udp", 1232, false}, {"udp", 4096, true}, {"tcp", 0, true}} {
		query := new(dns.Msg).SetQuestion("many"+suffix, dns.TypeA)
		if c.room > 0 {
			query.SetEdns0(c.room, false)
		}
		reply, _, err := (&dns.Client{Net: c.protocol}).Exchange(query, addresses[c.protocol])
		must(t, err)
		if reply.Truncated == c.whole || (len(reply.Answer) == 100) != c.whole {
			t.Errorf("%+v: got %d records, truncated: %t", c, len(reply.Answer), reply.Truncated)
		}
	}
}

func TestAHeaderWithoutItsQuestionIsAFormatError(t *testing.T) {
	addresses, _ := serve(t)
	conn, err := dns.Dial("udp", addresses["udp"])
	must(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte{0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	must(t, err)
	if reply, err := conn.ReadMsg(); err != nil || reply.Rcode != dns.RcodeFormatError {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestAPodsFilesFollowItsSpec(t *testing.T) {
	const (
		search   = "search ns.svc.cluster.local svc.cluster.local cluster.local"
		standard = search + "\nnameserver 10.244.0.1\noptions ndots:5\n"
		full     = "h.db.ns.svc.cluster.local"
	)
	own := &corev1.PodDNSConfig{Nameservers: []string{"10.96.0.9"}, Searches: []string{"x"}, Options: []corev1.PodDNSConfigOption{{Name: "ndots", Value: new("2")}, {Name: "edns0"}}}
	for name, c := range map[string]struct {
		spec                    corev1.PodSpec
		hostname, hosts, resolv string
	}{
		"plain":       {corev1.PodSpec{}, "p", "p\n", standard},
		"long name":   {corev1.PodSpec{Hostname: strings.Repeat("a", 62) + "-b"}, strings.Repeat("a", 62), strings.Repeat("a", 62) + "\n", standard},
		"subdomain":   {corev1.PodSpec{Hostname: "h", Subdomain: "db"}, "h", full + "\th\n", standard},
		"qualified":   {corev1.PodSpec{Hostname: "h", Subdomain: "db", SetHostnameAsFQDN: new(true)}, full, full + "\th\n", standard},
		"aliases":     {corev1.PodSpec{HostAliases: []corev1.HostAlias{{IP: "10.96.0.8", Hostnames: []string{"a", "b"}}}}, "p", "p\n10.96.0.8\ta\tb\n", standard},
		"more config": {corev1.PodSpec{DNSConfig: own}, "p", "p\n", search + " x\nnameserver 10.244.0.1\nnameserver 10.96.0.9\noptions ndots:5 ndots:2 edns0\n"},
		"own config":  {corev1.PodSpec{DNSPolicy: corev1.DNSNone, DNSConfig: own}, "p", "p\n", "search x\nnameserver 10.96.0.9\noptions ndots:2 edns0\n"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p"}, Spec: c.spec}
		if got := clusterdns.Hostname(pod); got != c.hostname {
			t.Errorf("%s: got the name %q, want %q", name, got, c.hostname)
		}
		if got := clusterdns.Hosts(pod, netip.MustParseAddr("10.244.0.2")); !strings.HasSuffix(got, "\n10.244.0.2\t"+c.hosts) {
			t.Errorf("%s: got the hosts %q, want them to end in %q", name, got, c.hosts)
		}
		if got := clusterdns.ResolvConf(pod, netip.MustParseAddr("10.244.0.1")); got != c.resolv {
			t.Errorf("%s: got resolv.conf %q, want %q", name, got, c.resolv)
		}
	}
}
