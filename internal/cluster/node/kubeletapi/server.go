// Package kubeletapi is the HTTP API through which the API server reaches pods,
// for logs, exec, attach and port-forward.
package kubeletapi

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/certificate"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// Pod is a pod on the node. The text of its errors goes to the client.
type Pod interface {
	// Container returns a container that is running.
	Container(name string) (cri.Container, error)
	// Output yields what a container's latest or previous start has written so far
	// and, if follow is set, whatever it adds until it exits or ctx ends.
	Output(ctx context.Context, container string, previous, follow bool) (iter.Seq[[]logbook.Line], error)
	// Input leads to the standard input of a container that is running, or is nil if that has none.
	// once says that the end of a client's input is the end of the container's.
	Input(container string) (input io.WriteCloser, once bool, err error)
	Dial(ctx context.Context, port int32) (net.Conn, error)
	// Unreachable says why the API server cannot reach the pod's machine, or returns nil.
	Unreachable() error
	// Gone is closed once nothing of the pod is left.
	Gone() <-chan struct{}
}

// Server serves the API on a free port of 127.0.0.1.
type Server struct {
	find   func(namespace, name string) (Pod, bool)
	http   *http.Server
	port   int
	cancel context.CancelFunc

	mu     sync.Mutex
	closed bool
	active sync.WaitGroup
}

type connKey struct{}

// Serve starts a server that accepts no caller but the holder of the client
// certificate: an exec runs a command as this user.
func Serve(client *x509.Certificate, find func(namespace, name string) (Pod, bool)) (*Server, error) {
	// Any authority will do, because an API server checks a kubelet's certificate only when told to.
	identity, err := certificate.New("kubelet")
	if err != nil {
		return nil, err
	}
	serving, err := tls.X509KeyPair(identity.Certificate, identity.Key)
	if err != nil {
		return nil, fmt.Errorf("load the kubelet's certificate: %w", err)
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the kubelet API: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{find: find, port: listener.Addr().(*net.TCPAddr).Port, cancel: cancel}

	mux := http.NewServeMux()
	mux.Handle("GET /containerLogs/{namespace}/{pod}/{container}", s.withPod(serveLogs))
	mux.Handle("/exec/{namespace}/{pod}/{container}", s.withPod(session(serveExec)))
	mux.Handle("/attach/{namespace}/{pod}/{container}", s.withPod(session(serveAttach)))
	mux.Handle("/portForward/{namespace}/{pod}", s.withPod(session(servePortForward)))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the simulated kubelet serves only logs, exec, attach and port-forward", http.StatusNotImplemented)
	})
	s.http = &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	config := &tls.Config{
		Certificates: []tls.Certificate{serving},
		ClientAuth:   tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !state.PeerCertificates[0].Equal(client) {
				return errors.New("the caller is not the API server")
			}
			return nil
		},
	}
	s.active.Go(func() {
		_ = s.http.Serve(tls.NewListener(listener, config)) // It ends only by Close.
	})
	return s, nil
}

// Port is where the server listens.
func (s *Server) Port() int { return s.port }

// Close ends every request, and waits for them.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.cancel()
	s.http.Close()
	s.active.Wait()
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.active.Add(1)
	}
	return !s.closed
}

type podHandler func(http.ResponseWriter, *http.Request, Pod)

func (s *Server) withPod(serve podHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.enter() {
			panic(http.ErrAbortHandler)
		}
		defer s.active.Done()
		pod, ok := s.find(r.PathValue("namespace"), r.PathValue("pod"))
		if !ok {
			http.Error(w, fmt.Sprintf("pod %q does not exist", r.PathValue("pod")), http.StatusNotFound)
			return
		}
		if err := pod.Unreachable(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		serve(w, r, pod)
	}
}

// closeWithPod closes a request's connection shortly after the pod is gone, or at once
// when the server closes, since nothing else ends one that has been upgraded. The
// returned function undoes that.
func closeWithPod(r *http.Request, pod Pod) (cancel func()) {
	// flushDelay lets the exit code of a command that died with the pod get through.
	const flushDelay = 100 * time.Millisecond
	served, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		gone := pod.Gone()
		var parted <-chan time.Time
		for {
			select {
			case <-served:
				return
			case <-gone:
				gone, parted = nil, time.After(flushDelay)
				continue
			case <-parted:
			case <-r.Context().Done():
			}
			r.Context().Value(connKey{}).(net.Conn).Close()
			return
		}
	}()
	return func() {
		close(served)
		<-watched
	}
}
