package stub

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

// AnyPort is the port of an answer that is given on every port.
const AnyPort = 0

// server answers for one of a stub's ports. It listens on a free port of its
// host's 127.0.0.1, which needs no privilege and exists on every system.
type server struct {
	http    *http.Server
	address netip.AddrPort
	stopped chan struct{}
}

// Address gives where the answers for one of the container's ports are served.
func (c *Container) Address(port int) (netip.AddrPort, bool) {
	s := cmp.Or(c.servers[port], c.servers[AnyPort])
	if s == nil {
		return netip.AddrPort{}, false
	}
	return s.address, true
}

func (c *Container) serve() error {
	c.servers = map[int]*server{}
	for _, first := range c.options.Rule.HTTP {
		port := first.Port
		if c.servers[port] != nil {
			continue
		}
		answers := slices.DeleteFunc(slices.Clone(c.options.Rule.HTTP), func(a scenario.StubHTTP) bool { return a.Port != port && a.Port != AnyPort })
		listener, err := c.host.Listen()
		if err != nil {
			c.closeServers()
			return fmt.Errorf("serve port %d of %s: %w", port, c.name, err)
		}
		s := &server{
			http: &http.Server{
				Handler:           c.handler(answers),
				ReadHeaderTimeout: time.Minute,
				ErrorLog:          log.New(io.Discard, "", 0),
			},
			address: listener.Addr().(*net.TCPAddr).AddrPort(),
			stopped: make(chan struct{}),
		}
		if config := c.tlsConfig(answers); config != nil {
			listener = tls.NewListener(listener, config)
		}
		c.servers[port] = s
		go func() {
			defer close(s.stopped)
			_ = s.http.Serve(listener) // It ends only by Close.
		}()
	}
	return nil
}

// tlsConfig reads the Secret at each handshake, since an operator may issue or
// renew it while the pod runs.
func (c *Container) tlsConfig(answers []scenario.StubHTTP) *tls.Config {
	for _, answer := range answers {
		if answer.TLSSecret == "" {
			continue
		}
		return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, err := c.options.Certificate(answer.TLSSecret)
			if err != nil {
				c.options.Unscripted(fmt.Errorf("%s cannot serve TLS: %w", c.name, err))
			}
			return certificate, err
		}}
	}
	return nil
}

func (c *Container) closeServers() {
	for _, s := range c.servers {
		s.http.Close()
		<-s.stopped
	}
}

func (c *Container) handler(answers []scenario.StubHTTP) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if c.awake(r.Context()) != nil {
			panic(http.ErrAbortHandler)
		}
		for _, answer := range answers {
			if !matches(answer.Path, r) {
				continue
			}
			if json.Valid([]byte(answer.Body)) {
				w.Header().Set("Content-Type", "application/json")
			}
			w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
			_, _ = io.WriteString(w, answer.Body) // The client may have gone.
			return
		}
		err := c.unscripted(r.Method+" "+r.Host+r.RequestURI, "http")
		http.Error(w, err.Error(), http.StatusNotImplemented)
	}
}

// matches compares a path with the request's, decoded or as sent, with or
// without its query. An empty path matches all, and a final * any ending.
func matches(path string, r *http.Request) bool {
	prefix, open := strings.CutSuffix(path, "*")
	for _, asked := range []string{r.URL.Path, r.URL.EscapedPath(), r.RequestURI} {
		if path == "" || asked == path || open && strings.HasPrefix(asked, prefix) {
			return true
		}
	}
	return false
}
