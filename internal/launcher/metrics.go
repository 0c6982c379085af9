package launcher

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

const (
	maxMetricsBytes = 64 << 20
	// scraperAccount is the service account as which protected metrics are read.
	scraperAccount = "seatrial-scraper"
)

// metricsEndpoint is a controller's `metrics`. Its scheme is empty unless it was written.
type metricsEndpoint struct {
	scheme string
	host   netip.Addr
	port   int
	path   string
}

func parseMetrics(written string) (metricsEndpoint, error) {
	text := written
	if _, err := strconv.Atoi(text); err == nil {
		text = ":" + text
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		parsed = &url.URL{}
	}
	port, err := strconv.ParseUint(parsed.Port(), 10, 16)
	if err != nil || port == 0 || parsed.Scheme != "" && parsed.Scheme != "http" && parsed.Scheme != "https" {
		return metricsEndpoint{}, fmt.Errorf("`metrics` is %q; write a port, an address such as 127.0.0.1:8080, or a URL with a port", written)
	}
	endpoint := metricsEndpoint{scheme: parsed.Scheme, host: loopback, port: int(port), path: cmp.Or(parsed.Path, "/metrics")}
	switch host, _ := netip.ParseAddr(parsed.Hostname()); {
	case host.IsLoopback():
		endpoint.host = host
	case !host.IsUnspecified() && parsed.Hostname() != "" && parsed.Hostname() != "localhost":
		return metricsEndpoint{}, fmt.Errorf("`metrics` is %q, but a controller is reached on 127.0.0.1", written)
	}
	return endpoint, nil
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Scrape returns a replica's metrics in Prometheus's text format. An error is a
// *source.Error if trying again cannot help.
func (l *Launcher) Scrape(ctx context.Context, party history.Party) (body []byte, err error) {
	err = l.on(party, func(r *replica) error {
		if r.spec.Metrics == "" {
			return r.position.Errorf("controller %s does not say where its metrics are; set `metrics`", r.name)
		}
		endpoint, err := parseMetrics(r.spec.Metrics)
		if err != nil {
			return r.position.Errorf("%w", err)
		}
		if !r.current.Load().alive() {
			return fmt.Errorf("%s is not running", party)
		}
		if body, err = r.scrape(ctx, endpoint); err != nil {
			return fmt.Errorf("scrape %s at %s: %w", party, r.spec.Metrics, err)
		}
		return nil
	})
	return body, err
}

// scrape begins in the plain, and turns to TLS and to a token if the server asks for them.
func (r *replica) scrape(ctx context.Context, endpoint metricsEndpoint) ([]byte, error) {
	address := netip.AddrPortFrom(endpoint.host, uint16(r.ports.lookUp(endpoint.port)))
	at := url.URL{Scheme: cmp.Or(endpoint.scheme, "http"), Host: address.String(), Path: endpoint.path}
	code, body, err := r.get(ctx, at, "")
	if endpoint.scheme == "" && (code == http.StatusBadRequest || errors.Is(err, io.EOF)) {
		at.Scheme = "https"
		code, body, err = r.get(ctx, at, "")
	}
	if code == http.StatusUnauthorized {
		var token string
		if token, err = r.scraperToken(ctx); err == nil {
			code, body, err = r.get(ctx, at, token)
		}
	}
	if err == nil && code != http.StatusOK {
		err = fmt.Errorf("it answers %d %s", code, http.StatusText(code))
	}
	return body, err
}

func (r *replica) get(ctx context.Context, at url.URL, token string) (code int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// It checks no certificate: metrics servers sign their own.
	scraper := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	scraper.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return r.host.Dial(ctx, netip.MustParseAddrPort(address))
	}
	response, err := scraper.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxMetricsBytes))
	return response.StatusCode, body, err
}

// scraperToken is that of an account which may read metrics, and nothing else.
func (l *Launcher) scraperToken(ctx context.Context) (string, error) {
	if token := l.scraperCredential.Load(); token != nil {
		return *token, nil
	}
	if err := l.createAccount(ctx, l.options.Namespace, scraperAccount); err != nil {
		return "", err
	}
	rules := []rbacv1.PolicyRule{{NonResourceURLs: []string{"*"}, Verbs: []string{"get"}}}
	if err := l.grant(ctx, l.options.Namespace, scraperAccount, rights{everywhere: rules}); err != nil {
		return "", err
	}
	request, err := l.client.CoreV1().ServiceAccounts(l.options.Namespace).
		CreateToken(ctx, scraperAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("get a token to read metrics with: %w", err)
	}
	l.scraperCredential.Store(&request.Status.Token)
	return request.Status.Token, nil
}

// createAccount makes a service account, unless it is there.
func (l *Launcher) createAccount(ctx context.Context, namespace, name string) error {
	account := &corev1.ServiceAccount{ObjectMeta: l.ownMeta(name)}
	_, err := l.client.CoreV1().ServiceAccounts(namespace).Create(ctx, account, creation)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the service account %s: %w", name, err)
	}
	return nil
}
