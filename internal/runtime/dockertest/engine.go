// Package dockertest is a Docker engine for tests. It serves the part of the Engine
// API, version 1.47, that testcontainers and package container use, with the
// statuses that the specification gives. Where podman is known to answer less
// helpfully than Docker, so does it.
//
// It has two images. mysql:8.4 runs the real mysqld, by the stock image's
// documented contract. testcontainers' reaper speaks that program's protocol.
package dockertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	imagespec "github.com/moby/docker-image-spec/specs-go/v1"
	"github.com/moby/moby/api/types/common"
	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/system"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

const (
	apiVersion = "1.47"
	// mysqlImage is the only one of its kind that can be pulled.
	mysqlImage = "mysql:8.4"
)

// Engine is a running engine, on a loopback port.
type Engine struct {
	server *httptest.Server
	mysql  cri.Runtime
	// running counts the goroutines that outlast a request.
	running sync.WaitGroup

	mu         sync.Mutex
	info       system.Info
	pulled     []string
	containers map[string]*container
	execs      map[string]*execution
	created    []docker.CreateRequest
	// removals, if set, is closed once containers that have exited may be removed.
	removals chan struct{}
}

// Start returns an engine that says that it runs on this machine. The caller must close it.
func Start() *Engine {
	hostname, _ := os.Hostname()
	e := &Engine{
		mysql:      mysqld.New(mysqld.Options{}),
		info:       system.Info{Name: hostname, OSType: "linux", OperatingSystem: "dockertest", ServerVersion: "27.3.0"},
		containers: map[string]*container{},
		execs:      map[string]*execution{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", apiVersion) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotImplemented, "dockertest does not serve %s %s", r.Method, r.URL.Path)
	})
	const v = " /v" + apiVersion
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET" + v + "/info":                     e.describe,
		"GET" + v + "/networks":                 listNetworks,
		"GET" + v + "/networks/bridge":          inspectBridge,
		"GET" + v + "/images/{name...}":         e.inspectImage,
		"POST" + v + "/images/create":           e.pull,
		"GET" + v + "/containers/json":          e.list,
		"POST" + v + "/containers/create":       e.create,
		"GET" + v + "/containers/{id}/json":     e.with(e.inspect),
		"GET" + v + "/containers/{id}/logs":     e.with(e.logs),
		"POST" + v + "/containers/{id}/attach":  e.with(e.attach),
		"POST" + v + "/containers/{id}/wait":    e.with(e.wait),
		"POST" + v + "/containers/{id}/start":   e.with(e.start),
		"POST" + v + "/containers/{id}/stop":    e.with(e.stop),
		"POST" + v + "/containers/{id}/kill":    e.with(e.kill),
		"POST" + v + "/containers/{id}/pause":   e.with(e.pause),
		"POST" + v + "/containers/{id}/unpause": e.with(e.unpause),
		"DELETE" + v + "/containers/{id}":       e.with(e.delete),
		"POST" + v + "/containers/{id}/exec":    e.with(e.createExec),
		"POST" + v + "/exec/{id}/start":         e.startExec,
		"GET" + v + "/exec/{id}/json":           e.inspectExec,
	} {
		mux.HandleFunc(pattern, handler)
	}
	e.server = httptest.NewServer(mux)
	return e
}

// New is Start for one test.
func New(t testing.TB) *Engine {
	e := Start()
	t.Cleanup(e.Close)
	return e
}

// Host is the engine's address, as DOCKER_HOST takes it.
func (e *Engine) Host() string { return "tcp://" + e.server.Listener.Addr().String() }

// Env leads testcontainers to this engine, whatever the user's own settings are.
// home is an empty directory.
func (e *Engine) Env(home string) []string {
	cache, _ := os.UserCacheDir()
	return []string{
		"DOCKER_HOST=" + e.Host(), "HOME=" + home, "XDG_CACHE_HOME=" + cache,
		"DOCKER_CONFIG=" + home, "DOCKER_AUTH_CONFIG=", "DOCKER_API_VERSION=", "DOCKER_CERT_PATH=", "DOCKER_TLS_VERIFY=",
		"TESTCONTAINERS_PROVIDER=docker", "TESTCONTAINERS_HOST_OVERRIDE=127.0.0.1", "TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=",
		"TESTCONTAINERS_RYUK_DISABLED=false",
	}
}

// Pretend changes what the engine says of itself.
func (e *Engine) Pretend(change func(*system.Info)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.info)
}

// Created returns every request for a MySQL container that has been granted.
func (e *Engine) Created() []docker.CreateRequest {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.created), func(r docker.CreateRequest) bool { return r.Image != mysqlImage })
}

// Remaining counts the MySQL containers that have not been removed, running or not.
func (e *Engine) Remaining() int {
	return len(slices.DeleteFunc(e.all(), func(c *container) bool { return c.Image != mysqlImage }))
}

// HoldRemovals keeps each container that exits half removed, until release. Requests
// about one get the status 500, as they do from podman.
func (e *Engine) HoldRemovals() (release func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	held := make(chan struct{})
	e.removals = held
	return sync.OnceFunc(func() { close(held) })
}

// heldRemovals returns what removals have to wait for, or nil.
func (e *Engine) heldRemovals() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if closed(e.removals) {
		return nil
	}
	return e.removals
}

// HangUp breaks the connections that wait for an answer, as an engine that crashes does.
func (e *Engine) HangUp() { e.server.CloseClientConnections() }

// Close removes every container and stops serving. It may be called more than once.
func (e *Engine) Close() {
	for _, c := range e.all() {
		e.destroy(c)
	}
	e.server.Close()
	e.running.Wait()
}

func (e *Engine) describe(w http.ResponseWriter, _ *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	reply(w, http.StatusOK, e.info)
}

func listNetworks(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, []network.Network{{Name: "bridge", ID: "bridge"}, {Name: "host", ID: "host"}})
}

func inspectBridge(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, network.Network{Name: "bridge", ID: "bridge"})
}

func (e *Engine) has(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.pulled, name)
}

func (e *Engine) inspectImage(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSuffix(r.PathValue("name"), "/json")
	if !e.has(name) {
		refuse(w, http.StatusNotFound, "No such image: %s", name)
		return
	}
	found := image.InspectResponse{ID: name, Os: "linux", Config: &imagespec.DockerOCIImageConfig{}}
	found.Config.ExposedPorts = map[string]struct{}{"3306/tcp": {}, "33060/tcp": {}}
	reply(w, http.StatusOK, found)
}

func (e *Engine) pull(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("fromImage") + ":" + r.FormValue("tag")
	name = strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
	if name != mysqlImage && !isReaper(name) {
		refuse(w, http.StatusNotFound, "manifest for %s not found", name)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pulled = append(e.pulled, name)
	reply(w, http.StatusOK, map[string]string{"status": "Downloaded newer image for " + name})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A client that has gone needs no answer.
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	reply(w, status, common.ErrorResponse{Message: fmt.Sprintf(format, args...)})
}
