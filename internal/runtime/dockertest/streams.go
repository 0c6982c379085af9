package dockertest

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/moby/moby/api/pkg/stdcopy"
	docker "github.com/moby/moby/api/types/container"

	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// frames writes one of the streams that share a connection, in the API's framing.
type frames struct {
	to     io.Writer
	stream stdcopy.StdType
}

func (f frames) Write(p []byte) (int, error) {
	header := binary.BigEndian.AppendUint32([]byte{byte(f.stream), 0, 0, 0}, uint32(len(p)))
	_, err := f.to.Write(append(header, p...))
	return len(p), err
}

// output is all that a container has written, in frames, and who is attached to it.
type output struct {
	mu       sync.Mutex
	kept     []byte
	attached []net.Conn
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	for _, conn := range o.attached {
		// A client that has gone does not hold up the container.
		_, _ = conn.Write(p)
	}
	return len(p), nil
}

func (e *Engine) logs(w http.ResponseWriter, _ *http.Request, c *container) {
	c.output.mu.Lock()
	defer c.output.mu.Unlock()
	_, _ = w.Write(c.output.kept)
}

// upgrade turns a request's connection into a raw stream.
func upgrade(w http.ResponseWriter) (net.Conn, io.Reader, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, nil, err
	}
	// A write that fails shows again in the next.
	_, _ = io.WriteString(conn, "HTTP/1.1 101 UPGRADED\r\nContent-Type: application/vnd.docker.multiplexed-stream\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
	return conn, buffered, nil
}

// attach refuses a container whose program the image lacks, as podman does. Docker refuses only its start.
func (e *Engine) attach(w http.ResponseWriter, _ *http.Request, c *container) {
	if len(c.Entrypoint) > 0 && c.Entrypoint[0] != "sh" && !mysqld.IsServer(cri.Spec{Command: c.Entrypoint, Args: c.Cmd}) {
		refuse(w, http.StatusConflict, "executable file %s not found", c.Entrypoint[0])
		return
	}
	c.output.mu.Lock()
	defer c.output.mu.Unlock()
	conn, _, err := upgrade(w)
	if err != nil {
		return
	}
	c.output.attached = append(c.output.attached, conn)
	e.running.Go(func() {
		<-c.exited
		conn.Close()
	})
}

// execution is a command in a container. Engine.mu guards code.
type execution struct {
	docker.ExecCreateRequest
	process cri.Container
	code    *int
}

func (e *Engine) createExec(w http.ResponseWriter, r *http.Request, c *container) {
	c.mu.Lock()
	x, usable := &execution{process: c.process}, c.running()
	c.mu.Unlock()
	if err := json.NewDecoder(r.Body).Decode(&x.ExecCreateRequest); err != nil || len(x.Cmd) == 0 {
		refuse(w, http.StatusBadRequest, "No exec command specified")
		return
	}
	if !usable {
		refuse(w, http.StatusConflict, "container %s is not running", c.id)
		return
	}
	id := rand.Text()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.execs[id] = x
	reply(w, http.StatusCreated, docker.ExecCreateResponse{ID: id})
}

func (e *Engine) findExec(w http.ResponseWriter, r *http.Request) *execution {
	e.mu.Lock()
	defer e.mu.Unlock()
	x := e.execs[r.PathValue("id")]
	if x == nil {
		refuse(w, http.StatusNotFound, "No such exec instance: %s", r.PathValue("id"))
	}
	return x
}

func (e *Engine) startExec(w http.ResponseWriter, r *http.Request) {
	x := e.findExec(w, r)
	if _, err := io.Copy(io.Discard, r.Body); x == nil || err != nil {
		return
	}
	conn, input, err := upgrade(w)
	if err != nil {
		return
	}
	streams := cri.Streams{Out: frames{conn, stdcopy.Stdout}, Err: frames{conn, stdcopy.Stderr}}
	if x.AttachStdin {
		streams.In = input
	}
	code, err := x.process.Exec(context.WithoutCancel(r.Context()), x.Cmd, streams)
	if err != nil {
		const cannotExecute = 126
		code = cannotExecute
		fmt.Fprintln(streams.Err, err)
	}
	// As in a real engine, the output ends before the exit is recorded.
	conn.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	x.code = &code
}

func (e *Engine) inspectExec(w http.ResponseWriter, r *http.Request) {
	if x := e.findExec(w, r); x != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		reply(w, http.StatusOK, docker.ExecInspectResponse{ID: r.PathValue("id"), Running: x.code == nil, ExitCode: x.code})
	}
}
