package dockertest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/network"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// runMySQL starts the real mysqld where the container's own options bind it, which
// must be loopback. Of a shell it knows only `sh -c "exec WORD..."`.
func (e *Engine) runMySQL(ctx context.Context, c *container) (_ cri.Container, release func(), err error) {
	if !c.HostConfig.NetworkMode.IsHost() {
		return nil, nil, errors.New("dockertest runs MySQL on the host's network only")
	}
	scratch, remove, err := proc.Scratch()
	if err != nil {
		return nil, nil, err
	}
	spec := cri.Spec{
		Host: machine{}, Pod: c.Hostname, Image: c.Image, Command: c.Entrypoint, Args: c.Cmd, Env: c.Env,
		Scratch: scratch, Output: frames{&c.output, stdcopy.Stderr},
	}
	if words := slices.Concat(spec.Command, spec.Args); len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		spec.Command, spec.Args = strings.Fields(strings.TrimPrefix(words[2], "exec ")), nil
	}
	for _, m := range c.HostConfig.Mounts {
		spec.Mounts = append(spec.Mounts, cri.Mount{HostPath: m.Source, Path: m.Target, ReadOnly: m.ReadOnly})
	}
	var process cri.Container
	if spec.BindIP, err = netip.ParseAddr(mysqld.Option(spec, "bind-address")); err != nil {
		err = fmt.Errorf("the server would listen on every address of the host: %w", err)
	} else {
		process, err = e.mysql.Start(ctx, spec)
	}
	if err != nil {
		return nil, nil, errors.Join(err, remove())
	}
	return process, func() { _ = remove() }, nil
}

func isReaper(image string) bool { return strings.HasPrefix(image, "testcontainers/ryuk:") }

// reaper acknowledges the filters that its clients send, and removes nothing: the
// real one waits 10 s first, and may be turned off, so the harness must do without.
type reaper struct {
	listener net.Listener
	done     chan struct{}
	end      context.CancelFunc
}

func (e *Engine) runReaper(ctx context.Context, c *container) (cri.Container, func(), error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	c.ports = network.PortMap{}
	for port := range c.HostConfig.PortBindings {
		c.ports[port] = []network.PortBinding{{HostIP: netip.MustParseAddr("127.0.0.1"), HostPort: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}}
	}
	r := &reaper{listener: listener, done: make(chan struct{})}
	ctx, r.end = context.WithCancel(ctx)
	go r.serve(ctx)
	fmt.Fprintln(frames{&c.output, stdcopy.Stdout}, "level=INFO msg=Started")
	return r, func() {}, nil
}

func (r *reaper) serve(ctx context.Context) {
	defer close(r.done)
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		conn, err := r.listener.Accept()
		if err != nil {
			return
		}
		clients.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			for filters := bufio.NewScanner(conn); filters.Scan(); {
				_, _ = io.WriteString(conn, "ACK\n")
			}
		})
	}
}

func (r *reaper) PID() int               { return 0 }
func (r *reaper) Ready() <-chan struct{} { return nil }
func (r *reaper) Done() <-chan struct{}  { return r.done }
func (r *reaper) ExitCode() int          { return 0 }
func (r *reaper) Terminate() error       { return r.Kill() }
func (r *reaper) Freeze() error          { return errors.ErrUnsupported }
func (r *reaper) Resume() error          { return nil }

func (r *reaper) Kill() error {
	r.end()
	return r.listener.Close()
}

// Exec answers testcontainers' question whether the reaper is listening.
func (r *reaper) Exec(context.Context, []string, cri.Streams) (int, error) { return 0, nil }
