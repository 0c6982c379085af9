package dockertest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"

	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// container is one from its creation to its removal.
type container struct {
	docker.CreateRequest
	id, name string
	output   output
	// exited and removed are closed in that order. code is set before either.
	exited, removed chan struct{}
	code            int

	// mu guards the rest, and is held while the container starts.
	mu      sync.Mutex
	process cri.Container
	paused  bool
	ports   network.PortMap
}

func (e *Engine) all() []*container {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.containers))
}

// with finds the container that a request is about.
func (e *Engine) with(handler func(http.ResponseWriter, *http.Request, *container)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		c := e.containers[r.PathValue("id")]
		e.mu.Unlock()
		if c == nil {
			refuse(w, http.StatusNotFound, "No such container: %s", r.PathValue("id"))
			return
		}
		if e.heldRemovals() != nil && c.hasExited() {
			refuse(w, http.StatusInternalServerError, "container %s does not exist in database: no such container", c.id)
			return
		}
		handler(w, r, c)
	}
}

// list serves only the search for a reaper that another process has started, and no test shares an engine.
func (e *Engine) list(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, []docker.Summary{})
}

func (e *Engine) create(w http.ResponseWriter, r *http.Request) {
	c := &container{name: r.FormValue("name"), exited: make(chan struct{}), removed: make(chan struct{})}
	if err := json.NewDecoder(r.Body).Decode(&c.CreateRequest); err != nil || c.Config == nil || c.HostConfig == nil {
		refuse(w, http.StatusBadRequest, "invalid configuration: %v", err)
		return
	}
	if !e.has(c.Image) {
		refuse(w, http.StatusNotFound, "No such image: %s", c.Image)
		return
	}
	for _, m := range c.HostConfig.Mounts {
		if _, err := os.Stat(m.Source); err != nil {
			refuse(w, http.StatusBadRequest, "invalid mount config for type %q: bind source path does not exist: %s", m.Type, m.Source)
			return
		}
	}
	c.id = fmt.Sprintf("%x", rand.Text())
	e.mu.Lock()
	defer e.mu.Unlock()
	e.containers[c.id], e.created = c, append(e.created, c.CreateRequest)
	reply(w, http.StatusCreated, docker.CreateResponse{ID: c.id})
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// running needs c.mu.
func (c *container) running() bool { return c.process != nil && !closed(c.exited) }

func (c *container) hasExited() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.process != nil && closed(c.process.Done())
}

func (e *Engine) inspect(w http.ResponseWriter, _ *http.Request, c *container) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := &docker.State{Status: docker.StateCreated}
	switch {
	case c.running():
		state = &docker.State{Status: docker.StateRunning, Running: true, Pid: c.process.PID()}
	case c.process != nil:
		state = &docker.State{Status: docker.StateExited, ExitCode: c.code}
	}
	reply(w, http.StatusOK, docker.InspectResponse{
		ID: c.id, Name: "/" + c.name, State: state, Config: c.Config, HostConfig: c.HostConfig,
		NetworkSettings: &docker.NetworkSettings{Ports: c.ports},
	})
}

func (e *Engine) start(w http.ResponseWriter, r *http.Request, c *container) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil || closed(c.exited) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	run := e.runMySQL
	if isReaper(c.Image) {
		run = e.runReaper
	}
	process, release, err := run(context.WithoutCancel(r.Context()), c)
	if err != nil {
		refuse(w, http.StatusInternalServerError, "%v", err)
		return
	}
	c.process = process
	e.running.Go(func() {
		<-process.Done()
		release()
		c.code = process.ExitCode()
		close(c.exited)
		if held := e.heldRemovals(); held != nil {
			<-held
		}
		if c.HostConfig.AutoRemove {
			e.remove(c)
		}
	})
	w.WriteHeader(http.StatusNoContent)
}

// wait sends its headers at once, by which a client knows that it will not miss the event.
func (e *Engine) wait(w http.ResponseWriter, r *http.Request, c *container) {
	event, code := c.exited, &c.code
	if r.FormValue("condition") == string(docker.WaitConditionRemoved) {
		// Docker gives the exit code here too, but podman does not.
		event, code = c.removed, new(0)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = http.NewResponseController(w).Flush()
	select {
	case <-event:
		_ = json.NewEncoder(w).Encode(docker.WaitResponse{StatusCode: int64(*code)})
	case <-r.Context().Done():
	}
}

// whileRunning answers with the outcome of act, or with a conflict.
func (c *container) whileRunning(w http.ResponseWriter, act func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running() {
		refuse(w, http.StatusConflict, "container %s is not running", c.id)
	} else if err := act(); err != nil {
		refuse(w, http.StatusInternalServerError, "%v", err)
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (e *Engine) kill(w http.ResponseWriter, r *http.Request, c *container) {
	c.whileRunning(w, func() error {
		switch signal := r.FormValue("signal"); signal {
		case "", "SIGKILL":
			return c.process.Kill()
		case "SIGTERM":
			// Docker resumes a paused container, so that the signal can take effect.
			return errors.Join(c.process.Terminate(), c.thaw())
		default:
			return fmt.Errorf("dockertest does not send %s", signal)
		}
	})
}

// stop gives no grace, which is all that is asked of it.
func (e *Engine) stop(w http.ResponseWriter, _ *http.Request, c *container) {
	if c.end() {
		w.WriteHeader(http.StatusNoContent)
	} else {
		w.WriteHeader(http.StatusNotModified)
	}
}

// end kills the container and waits for it. It reports whether it was running.
func (c *container) end() bool {
	c.mu.Lock()
	running := c.running()
	if running {
		_ = c.process.Kill()
	} else if !closed(c.exited) {
		close(c.exited)
	}
	c.mu.Unlock()
	<-c.exited
	return running
}

func (e *Engine) delete(w http.ResponseWriter, r *http.Request, c *container) {
	c.mu.Lock()
	running := c.running()
	c.mu.Unlock()
	if running && r.FormValue("force") != "1" {
		refuse(w, http.StatusConflict, "cannot remove container %s: container is running", c.id)
		return
	}
	e.destroy(c)
	w.WriteHeader(http.StatusNoContent)
}

func (e *Engine) destroy(c *container) {
	c.end()
	e.remove(c)
}

func (e *Engine) remove(c *container) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.containers[c.id] != nil {
		delete(e.containers, c.id)
		close(c.removed)
	}
}
