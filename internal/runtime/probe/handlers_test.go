package probe

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func tryOnLoopback(t *testing.T, handler corev1.ProbeHandler) error {
	w := &Watch{target: Target{
		Container: &corev1.Container{}, Address: netip.MustParseAddr("127.0.0.1"), Passed: new(Passed),
		Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", to.String())
		},
	}}
	return w.try(t.Context(), Liveness, &corev1.Probe{ProbeHandler: handler, TimeoutSeconds: 20})
}

func portOf(listener net.Listener) int32 { return int32(listener.Addr().(*net.TCPAddr).Port) }

func TestAGRPCProbeAsksTheHealthService(t *testing.T) {
	g := NewWithT(t)
	serve := func(register func(*grpc.Server)) int32 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		g.Expect(err).NotTo(HaveOccurred())
		server := grpc.NewServer()
		register(server)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		return portOf(listener)
	}
	check := func(port int32, service *string) error {
		return tryOnLoopback(t, corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port, Service: service}})
	}
	statuses := health.NewServer()
	statuses.SetServingStatus("db", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	port := serve(func(s *grpc.Server) { grpc_health_v1.RegisterHealthServer(s, statuses) })
	g.Expect(check(port, nil)).To(Succeed())
	g.Expect(check(port, new("db"))).To(MatchError(`service unhealthy (responded with "NOT_SERVING")`))
	g.Expect(check(port, new("other"))).To(MatchError(ContainSubstring("NotFound")))
	g.Expect(check(serve(func(*grpc.Server) {}), nil)).To(MatchError(ContainSubstring("does not implement the grpc health protocol")))
}

func TestAnHTTPProbeGoesByTheStatusAndSaysThatItIsAProbe(t *testing.T) {
	g := NewWithT(t)
	agents := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		agents <- r.UserAgent()
		code, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		w.WriteHeader(code)
	}))
	defer server.Close()
	get := func(path string, headers ...corev1.HTTPHeader) error {
		return tryOnLoopback(t, corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(portOf(server.Listener)), HTTPHeaders: headers}})
	}
	g.Expect(get("/200")).To(Succeed())
	g.Expect(get("/399", corev1.HTTPHeader{Name: "user-agent", Value: "mine"})).To(Succeed())
	g.Expect(get("/400")).To(MatchError("HTTP probe failed with statuscode: 400"))
	g.Expect([]string{<-agents, <-agents}).To(HaveExactElements(HavePrefix("kube-probe/"), "mine"))
}
