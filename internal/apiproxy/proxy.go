package apiproxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/certificate"
)

// Options configure a Proxy. Party, Upstream and Namespace are required.
// Callbacks are called from requests, so none may wait for Close.
type Options struct {
	// Party is who uses the proxy: "controller/operator/0".
	Party history.Party
	// Upstream reaches the API server with the right to do anything.
	Upstream *rest.Config
	// Namespace is the run's, and the default in the kubeconfig.
	Namespace string
	// Narrow is for a run that shares its control plane. Cluster-wide lists and
	// watches show only Namespace, and no cluster-scoped object whose
	// history.RunLabel names another run. Writes outside Namespace are refused.
	Narrow bool
	// Impersonate limits the party to the rights of that user, if it names one.
	Impersonate User
	// Listen takes the place where the party will call. The default is a free port of loopback.
	Listen func() (net.Listener, error)
	// Faults are the run's API faults, if it can have any.
	Faults *Faults
	// History, if set, receives every request for a resource.
	History *history.Log
	// Crash kills the party, and returns once it is dead.
	Crash func()
	// OnForbidden is told of a request that RBAC denied, with the API server's words.
	OnForbidden func(request *history.Request, message string)
	// OnClusterWrite is told of a write that Narrow refused: to a cluster-scoped
	// object or, if the request has a Namespace, to another namespace.
	OnClusterWrite func(request *history.Request)
	// Fail is told if the proxy stops serving.
	Fail func(error)
}

// User is an identity that RBAC knows.
type User struct {
	Name   string
	Groups []string
}

// Proxy stands between one party and the API server.
type Proxy struct {
	options  Options
	upstream *upstream
	address  netip.AddrPort
	token    atomic.Pointer[string]
	// admitted holds further tokens that let a client in.
	admitted  sync.Map
	authority []byte
	progress  progress
	// writes are those that have been sent on and not yet recorded.
	writes  pending
	server  *http.Server
	reverse *httputil.ReverseProxy

	// life ends with Close. Every request's context derives from it.
	life context.Context
	end  context.CancelFunc
	// closing keeps a request from joining busy once Close waits for it.
	closing sync.Mutex
	busy    sync.WaitGroup
}

// identities holds, by address, the certificate of every proxy there: tokens tell them apart.
var identities sync.Map

func identityAt(address netip.Addr) (*certificate.Serving, error) {
	issue, _ := identities.LoadOrStore(address, sync.OnceValues(func() (*certificate.Serving, error) {
		return certificate.New("seatrial-proxy", address.String(), "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
	}))
	return issue.(func() (*certificate.Serving, error))()
}

// Start serves until Close.
func Start(options Options) (_ *Proxy, err error) {
	if options.Listen == nil {
		options.Listen = func() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") }
	}
	listener, err := options.Listen()
	if err != nil {
		return nil, fmt.Errorf("listen for the API proxy of %s: %w", options.Party, err)
	}
	defer func() {
		if err != nil {
			listener.Close()
		}
	}()
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	identity, err := identityAt(address.Addr())
	if err != nil {
		return nil, err
	}
	serving, err := tls.X509KeyPair(identity.Certificate, identity.Key)
	if err != nil {
		return nil, err
	}
	upstream, err := sharedUpstream(options.Upstream)
	if err != nil {
		return nil, err
	}
	if options.Faults == nil {
		options.Faults = NewFaults(&history.Log{})
	}
	p := &Proxy{
		options:   options,
		upstream:  upstream,
		address:   address,
		authority: identity.Authority,
	}
	p.Revoke()
	p.life, p.end = context.WithCancel(context.Background())

	// Clients that are killed in mid-request are the point, not news.
	silent := log.New(io.Discard, "", 0)
	p.reverse = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream.url)
			r.Out.Header.Del("Authorization")
		},
		Transport:    roundTripper(p.exchange),
		BufferPool:   copyBuffers{},
		ErrorLog:     silent,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	p.server = &http.Server{
		Handler:     http.HandlerFunc(p.serve),
		TLSConfig:   &tls.Config{Certificates: []tls.Certificate{serving}, MinVersion: tls.VersionTLS12},
		BaseContext: func(net.Listener) context.Context { return p.life },
		ErrorLog:    silent,
	}
	p.busy.Go(func() {
		err := p.server.ServeTLS(listener, "", "")
		if p.life.Err() == nil && options.Fail != nil {
			options.Fail(fmt.Errorf("the API proxy of %s stopped serving: %w", options.Party, err))
		}
	})
	return p, nil
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.closing.Lock()
	if p.life.Err() != nil {
		p.closing.Unlock()
		panic(http.ErrAbortHandler)
	}
	p.busy.Add(1)
	p.closing.Unlock()
	defer p.busy.Done()

	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	_, admitted := p.admitted.Load(token)
	if !strings.EqualFold(scheme, "Bearer") || !admitted && subtle.ConstantTimeCompare([]byte(token), []byte(p.Token())) != 1 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = w.Write(statusJSON(apierrors.NewUnauthorized("Unauthorized")))
		return
	}
	p.reverse.ServeHTTP(w, r)
}

// Address is where the proxy listens.
func (p *Proxy) Address() netip.AddrPort { return p.address }

// Token is the bearer token that the proxy asks for.
func (p *Proxy) Token() string { return *p.token.Load() }

// Admit lets in the clients that present another token too.
func (p *Proxy) Admit(token string) { p.admitted.Store(token, struct{}{}) }

// Revoke replaces the token, so that the clients made so far are refused from now on.
func (p *Proxy) Revoke() { p.token.Store(new(rand.Text())) }

// CA is the PEM certificate that vouches for the proxy.
func (p *Proxy) CA() []byte { return p.authority }

// Config is for a client in this process. It is not throttled.
func (p *Proxy) Config() *rest.Config {
	return &rest.Config{
		Host:            "https://" + p.address.String(),
		BearerToken:     p.Token(),
		TLSClientConfig: rest.TLSClientConfig{CAData: p.authority},
		QPS:             -1,
	}
}

// WriteKubeconfig writes a kubeconfig that names the proxy, with the run's namespace as the default.
func (p *Proxy) WriteKubeconfig(path string) error {
	const name = "seatrial"
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: p.Config().Host, CertificateAuthorityData: p.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: p.Token()}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: p.options.Namespace}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return fmt.Errorf("write the kubeconfig of %s: %w", p.options.Party, err)
	}
	return nil
}

// AwaitWrites returns once the party's writes that are under way have been recorded.
func (p *Proxy) AwaitWrites(ctx context.Context) error { return p.writes.await(ctx) }

// Close drops every connection, and returns once no request is being served.
func (p *Proxy) Close() error {
	p.closing.Lock()
	p.end()
	p.closing.Unlock()
	err := p.server.Close()
	p.busy.Wait()
	if err != nil && !errors.Is(err, net.ErrClosed) {
		return fmt.Errorf("close the API proxy of %s: %w", p.options.Party, err)
	}
	return nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// copyBuffers saves an allocation of its size on every request.
type copyBuffers struct{}

type copyBuffer = [32 << 10]byte

var copyBufferPool = sync.Pool{New: func() any { return new(copyBuffer) }}

func (copyBuffers) Get() []byte  { return copyBufferPool.Get().(*copyBuffer)[:] }
func (copyBuffers) Put(b []byte) { copyBufferPool.Put((*copyBuffer)(b)) }
