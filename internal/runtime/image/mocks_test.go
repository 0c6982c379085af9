package image_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/seatrial/seatrial/internal/host/proc"
)

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// mockRegistry is a registry on loopback, whose answers a test may replace.
type mockRegistry struct {
	*httptest.Server
	host     string
	real     http.Handler
	replaced atomic.Pointer[http.HandlerFunc]
	requests syncBuffer
}

func newRegistry(t *testing.T) *mockRegistry {
	r := &mockRegistry{real: registry.New(registry.Logger(log.New(io.Discard, "", 0)))}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(&r.requests, request.Method, request.URL.Path)
		if replaced := r.replaced.Load(); replaced != nil {
			(*replaced)(w, request)
		} else {
			r.real.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(func() {
		r.CloseClientConnections()
		r.Close()
	})
	r.host = r.Listener.Addr().String()
	return r
}

// push returns the image's whole name.
func (r *mockRegistry) push(repository string, image remote.Taggable) string {
	whole := r.host + "/" + repository
	must(0, remote.Push(must(name.ParseReference(whole)), image, remote.WithTransport(r.Client().Transport)))
	return whole
}

// replace answers the requests whose paths hold part.
func (r *mockRegistry) replace(part string, answer http.HandlerFunc) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, part) {
			answer(w, request)
		} else {
			r.real.ServeHTTP(w, request)
		}
	})
	r.replaced.Store(&handler)
}

func (r *mockRegistry) count(request string) int { return strings.Count(r.requests.String(), request) }

// topLayer returns the digest and the stored bytes of an image's last layer.
func topLayer(image v1.Image) (digest string, blob []byte) {
	layers := must(image.Layers())
	top := layers[len(layers)-1]
	return must(top.Digest()).String(), must(io.ReadAll(must(top.Compressed())))
}

// holdBack sends half of an image's last layer, and the rest once resume is called.
func (r *mockRegistry) holdBack(image v1.Image) (reached <-chan struct{}, resume func()) {
	digest, blob := topLayer(image)
	half, resumed := make(chan struct{}), make(chan struct{})
	reach := sync.OnceFunc(func() { close(half) })
	r.replace(digest, func(w http.ResponseWriter, request *http.Request) {
		_, _ = w.Write(blob[:len(blob)/2])
		w.(http.Flusher).Flush()
		reach()
		select {
		case <-resumed:
			_, _ = w.Write(blob[len(blob)/2:])
		case <-request.Context().Done():
		}
	})
	return half, func() { close(resumed) }
}

func hang(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

// serveEngine points DOCKER_HOST at a socket of the test's own.
func serveEngine(t *testing.T, handler http.HandlerFunc) {
	dir, remove, err := proc.SocketScratch()
	must(0, err)
	socket := filepath.Join(dir, "engine")
	server := &httptest.Server{Listener: must(net.Listen("unix", socket)), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		must(0, remove())
	})
	t.Setenv("DOCKER_HOST", "unix://"+socket)
}

// engineWith is an engine that has one image, which export sends.
func engineWith(image string, export http.HandlerFunc) http.HandlerFunc {
	return engineWithID(image, "sha256:1d", export)
}

func engineWithID(image, id string, export http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch path := request.URL.Path; {
		case path == "/_ping":
			w.Header().Set("Api-Version", "1.47")
		case strings.HasSuffix(path, "/images/"+image+"/json"):
			_ = json.NewEncoder(w).Encode(map[string]string{"Id": id})
		case strings.HasSuffix(path, "/images/get") && request.URL.Query().Get("names") == id:
			export(w, request)
		default:
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"message": "No such image"}`)
		}
	}
}

func sending(archive string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(must(os.ReadFile(archive))) }
}
