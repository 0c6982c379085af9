package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Port is the number of the port that a probe or a hook names; 0 if the container has none of that name.
func Port(container *corev1.Container, port intstr.IntOrString) int32 {
	for _, declared := range container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return port.IntVal
}

// Get makes the request of a probe or a hook, over a connection from dial, and returns the status code. It follows no redirect.
func Get(ctx context.Context, action *corev1.HTTPGetAction, address netip.AddrPort, dial func(context.Context) (net.Conn, error)) (int, error) {
	scheme := strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP)))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+address.String()+"/"+strings.TrimPrefix(action.Path, "/"), nil)
	if err != nil {
		return 0, err
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	// A kubelet does not check the server's certificate either.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return dial(ctx) }
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	response.Body.Close()
	return response.StatusCode, nil
}
