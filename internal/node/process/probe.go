package process

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/node/cri"
)

// A probe is tried far more often than its period says, and without its initial
// delay: both exist to spare a server that takes long to start.
const firstProbe, lastProbe = 5 * time.Millisecond, 250 * time.Millisecond

func probesOf(container *corev1.Container) []*corev1.Probe {
	var probes []*corev1.Probe
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
		if probe != nil {
			probes = append(probes, probe)
		}
	}
	return probes
}

// awaitProbes makes the container ready once each probe in turn has passed.
func (c *container) awaitProbes(probes []*corev1.Probe, r Runtime, host netip.Addr) {
	for _, probe := range probes {
		told := false
		for pause := firstProbe; ; pause = min(pause+pause/2, lastProbe) {
			err := c.probe(probe, r.Container, host)
			if err == nil {
				break
			}
			select {
			case <-c.ctx.Done():
				return
			case <-time.After(pause):
			}
			if pause == lastProbe && !told {
				told = true
				r.Unready(err)
			}
		}
	}
	close(c.ready)
}

// probe ignores a probe's own host: it never dials anything but the pod.
func (c *container) probe(probe *corev1.Probe, spec *corev1.Container, host netip.Addr) error {
	ctx, cancel := context.WithTimeout(c.ctx, time.Duration(max(probe.TimeoutSeconds, 1))*time.Second)
	defer cancel()
	address := func(port intstr.IntOrString) string {
		number := port.IntVal
		for _, declared := range spec.Ports {
			if port.Type == intstr.String && declared.Name == port.StrVal {
				number = declared.ContainerPort
			}
		}
		return netip.AddrPortFrom(host, uint16(number)).String()
	}
	switch {
	case probe.Exec != nil:
		code, err := c.Exec(ctx, probe.Exec.Command, cri.Streams{})
		if err == nil && code != 0 {
			err = fmt.Errorf("the probe %q exits with %d", probe.Exec.Command, code)
		}
		return err
	case probe.HTTPGet != nil:
		return get(ctx, probe.HTTPGet, address(probe.HTTPGet.Port))
	case probe.TCPSocket != nil:
		return connect(ctx, address(probe.TCPSocket.Port))
	case probe.GRPC != nil:
		return connect(ctx, address(intstr.FromInt32(probe.GRPC.Port)))
	}
	return nil
}

func connect(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func get(ctx context.Context, action *corev1.HTTPGetAction, address string) error {
	scheme := strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP)))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+address+"/"+strings.TrimPrefix(action.Path, "/"), nil)
	if err != nil {
		return err
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	// A kubelet does not check a probed server's certificate either.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the probe of %s gets %s", request.URL, response.Status)
	}
	return nil
}
