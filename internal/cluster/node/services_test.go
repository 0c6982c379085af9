package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

// webPort is one that nothing on a developer's machine is likely to have bound on every address.
const webPort = 18461

// service selects the pods of workload, and leads from webPort to their port of that name.
func service(more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{name: http, port: %d, targetPort: http}], %s}}`, webPort, more)
}

const webContainer = "containers: [{name: main, image: app, ports: [{name: http, containerPort: 18462}]}]"

func fetch(url string, config *tls.Config) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: config}, Timeout: patience}
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

// awaitPublished returns the Service once it has that many ready endpoints.
func (r *rig) awaitPublished(count int) *corev1.Service {
	r.t.Helper()
	await(r, "web-", func(slice *discoveryv1.EndpointSlice) bool {
		n := 0
		for _, endpoint := range slice.Endpoints {
			if *endpoint.Conditions.Ready {
				n++
			}
		}
		return n == count
	})
	_, service := states[corev1.Service](r, "web")
	return service
}

//nolint:staticcheck // Endpoints are deprecated, and operators still read them
func TestEndpointsFollowReadinessAndAreServedByTheAPI(t *testing.T) {
	r := newRig(t)
	r.apply(service(""))
	r.apply(workload("StatefulSet", "replicas: 2, serviceName: web", webContainer))
	web := r.awaitPublished(2)
	r.Expect(r.tenant.SetUnready(r.ctx, "web-1", true)).To(Succeed())
	r.awaitPublished(1)

	endpoints := must(r.typed.CoreV1().Endpoints(r.namespace).Get(r.ctx, "web", metav1.GetOptions{}))
	r.Expect(endpoints.Subsets).To(ConsistOf(And(
		HaveField("Addresses", ConsistOf(And(HaveField("IP", r.pod("web-0").Status.PodIP), HaveField("Hostname", "web-0")))),
		HaveField("NotReadyAddresses", ConsistOf(HaveField("TargetRef.Name", "web-1"))),
		HaveField("Ports", ConsistOf(HaveField("Port", int32(18462)))),
	)))
	slices := must(r.typed.DiscoveryV1().EndpointSlices(r.namespace).List(r.ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=web"}))
	r.Expect(slices.Items).To(ConsistOf(HaveField("Endpoints", And(HaveLen(2), HaveEach(HaveField("Zone", HaveValue(HavePrefix("zone-"))))))))

	r.Expect(r.objects.Delete(r.ctx, endpoints)).To(Succeed())
	await(r, "web", func(e *corev1.Endpoints) bool { return e.UID != endpoints.UID })

	r.Expect(r.objects.Delete(r.ctx, web)).To(Succeed())
	awaitGone[corev1.Endpoints](r, "web")
	awaitGone[discoveryv1.EndpointSlice](r, "web-")
}

func TestAServiceAndItsLoadBalancerTakeTurnsAmongReadyPods(t *testing.T) {
	answers := func(pod string) scenario.PodRule {
		return scenario.PodRule{Pod: pod, HTTP: []scenario.StubHTTP{{Port: 18462, Path: "/who", Body: pod}}}
	}
	r := newRig(t, answers("web-0"), answers("web-1"))
	r.apply(service("type: LoadBalancer"))
	r.apply(workload("StatefulSet", "replicas: 2", webContainer))
	r.awaitPublished(2)
	web := await(r, "web", func(s *corev1.Service) bool { return len(s.Status.LoadBalancer.Ingress) == 1 })
	twice := func(host string) []string {
		url := fmt.Sprintf("http://%s:%d/who", host, webPort)
		return []string{must(fetch(url, nil)), must(fetch(url, nil))}
	}
	r.Expect(twice(web.Spec.ClusterIP)).To(ConsistOf("200 web-0", "200 web-1"))
	r.Expect(twice(web.Status.LoadBalancer.Ingress[0].IP)).To(ConsistOf("200 web-0", "200 web-1"))

	r.Expect(r.tenant.SetUnready(r.ctx, "web-0", true)).To(Succeed())
	r.Expect(twice(web.Spec.ClusterIP)).To(ConsistOf("200 web-1", "200 web-1"))
	direct := "http://" + r.pod("web-0").Status.PodIP + ":18462"
	r.Expect(fetch(direct+"/who", nil)).To(Equal("200 web-0"))
	r.Expect(fetch(direct+"/other", nil)).To(And(HavePrefix("501 "), ContainSubstring("add one to `http` in a `pods` rule")))

	r.Expect(r.tenant.Kill(r.ctx, "web-1", node.KillOptions{Down: true})).To(Succeed())
	r.Expect(fetch(fmt.Sprintf("http://%s:%d/who", web.Spec.ClusterIP, webPort), nil)).Error().To(HaveOccurred())
}

func TestAStubServesTLSFromASecret(t *testing.T) {
	r := newRig(t, scenario.PodRule{HTTP: []scenario.StubHTTP{{Port: 18463, Status: 202, Body: "sealed", TLSSecret: "tls"}}})
	certificate, key, err := cert.GenerateSelfSignedCertKey("web.example", nil, nil)
	r.Expect(err).NotTo(HaveOccurred())
	r.applyPod("a", one)
	r.Expect(r.objects.Create(r.ctx, &corev1.Secret{ObjectMeta: r.meta("tls"), Data: map[string][]byte{"tls.crt": certificate, "tls.key": key}})).To(Succeed())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	r.Expect(fetch("https://"+await(r, "a", ready).Status.PodIP+":18463/", &tls.Config{RootCAs: roots, ServerName: "web.example"})).To(Equal("202 sealed"))
}

// serveInPod is what the test binary does when it is a pod's process.
func serveInPod(address string) {
	log.Fatal(http.ListenAndServe(net.JoinHostPort(address, "18462"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/hook/") {
			fmt.Println(r.URL.Path)
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, "from ", os.Getenv("HOSTNAME"))
	})))
}

var serves = scenario.PodRule{Image: "server", Runtime: "process", Command: []string{must(os.Executable())}}

const serverContainer = "containers: [{name: main, image: server, ports: [{name: http, containerPort: 18462}], readinessProbe: {httpGet: {port: http}}}]"

func TestProcessesOnOnePortAreReachedEachAtItsOwnAddress(t *testing.T) {
	r := newRig(t, serves)
	r.apply(service("clusterIP: None"))
	r.apply(workload("StatefulSet", "replicas: 2, serviceName: web, podManagementPolicy: Parallel", serverContainer))
	r.awaitPublished(2)
	hosts, _ := r.tenant.Hosts()
	r.Expect(hosts["web"]).To(HaveLen(2))
	for _, pod := range []string{"web-0", "web-1"} {
		addresses := hosts[pod+".web."+r.namespace+".svc.cluster.local"]
		r.Expect(addresses).To(ConsistOf(netip.MustParseAddr(r.pod(pod).Status.PodIP)))
		r.Expect(fetch(fmt.Sprintf("http://%s:18462/", addresses[0]), nil)).To(Equal("200 from " + pod))
	}
}

func TestAStandInLeadsToItsControllersPort(t *testing.T) {
	r := newRig(t)
	controller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "controller") }))
	defer controller.Close()
	r.apply(service(""))
	r.applyPod("web", webContainer)
	pod := await(r, "web", ready)
	r.tenant.RedirectPorts("web", map[int]int{1: 2, 18462: controller.Listener.Addr().(*net.TCPAddr).Port})
	pod.Annotations = map[string]string{node.StandInAnnotation: "controller/operator/0"}
	r.Expect(r.objects.Update(r.ctx, pod)).To(Succeed())
	r.Eventually(fetch).WithArguments("http://"+pod.Status.PodIP+":18462", &tls.Config{}).Should(Equal("200 controller"))
	r.Eventually(fetch).WithArguments(fmt.Sprintf("http://%s:%d", r.awaitPublished(1).Spec.ClusterIP, webPort), &tls.Config{}).Should(Equal("200 controller"))
}
