package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// killed is the exit code of a container that SIGKILL ended.
const killed = 128 + int(syscall.SIGKILL)

// container is one start of a pod's container. The engine removes it when it
// exits, and the harness's watchdog makes it exit if the harness dies.
type container struct {
	docker    client.APIClient
	handle    testcontainers.Container
	id        string
	spec      cri.Spec
	pid       int
	processes processTree
	code      int
	// giveUp ends the wait for an engine that no longer does as it is told.
	giveUp      context.CancelCauseFunc
	ready, done chan struct{}
}

// Start pulls the image if need be.
func (e *engine) Start(ctx context.Context, spec cri.Spec) (cri.Container, error) {
	if err := e.await(ctx); err != nil {
		return nil, err
	}
	spec.Output = cmp.Or(spec.Output, io.Discard)
	wanted, err := request(spec)
	if err != nil {
		return nil, err
	}
	c := &container{docker: e.provider.Client(), spec: spec, ready: make(chan struct{}), done: make(chan struct{})}
	if c.handle, err = e.provider.CreateContainer(ctx, wanted); err == nil {
		c.id = c.handle.GetContainerID()
		err = c.run(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("run the image %s (--mysql local needs none): %w", spec.Image, err), c.remove())
	}
	return c, nil
}

// run asks for the output and the exit before the start, since both go with the container.
func (c *container) run(ctx context.Context) (err error) {
	output, err := c.docker.ContainerAttach(ctx, c.id, client.ContainerAttachOptions{Stream: true, Stdout: true, Stderr: true})
	if err != nil {
		// podman refuses here what it cannot start, and the client drops the reason. A start gives it.
		return cmp.Or(c.handle.Start(ctx), err)
	}
	life, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	c.giveUp = giveUp
	stop := context.AfterFunc(ctx, func() { giveUp(context.Cause(ctx)) })
	exit := expectExit(life, c.docker, c.id)
	unguard, err := c.begin(ctx)
	if !stop() {
		err = cmp.Or(err, context.Cause(ctx))
	}
	if err != nil {
		giveUp(err)
		output.Close()
		_, _ = exit.await()
		unguard()
		return err
	}

	go func() {
		defer close(c.done)
		defer unguard()
		c.watch(life, output.HijackedResponse, exit)
	}()
	return nil
}

// begin starts the container and puts its process in the watchdog's care.
func (c *container) begin(ctx context.Context) (unguard func(), err error) {
	unguard = func() {}
	if err := c.handle.Start(ctx); err != nil {
		return unguard, err
	}
	state, err := c.handle.State(ctx)
	switch {
	case removed(err), err == nil && state.Pid <= 1:
		// It has exited already.
		return unguard, nil
	case err != nil:
		return unguard, err
	}
	c.pid = state.Pid
	if c.processes.root, err = os.FindProcess(c.pid); err != nil {
		return unguard, err
	}
	release, err := proc.Guard(c.pid)
	if err != nil {
		return unguard, err
	}
	return release, nil
}

// removed reports whether an error says that the container is no more. If it goes
// while podman inspects it, only the text says so.
func removed(err error) bool {
	return errdefs.IsNotFound(err) || errdefs.IsInternal(err) && strings.Contains(err.Error(), "no such container")
}

// watch returns once the container is gone and its output has been written.
func (c *container) watch(life context.Context, output client.HijackedResponse, exit pendingExit) {
	defer c.giveUp(nil)
	defer output.Close()
	exited := make(chan struct{})
	var helpers sync.WaitGroup
	helpers.Go(func() {
		// The output ends with the container, in whatever way.
		_, _ = stdcopy.StdCopy(c.spec.Output, c.spec.Output, output.Reader)
	})
	helpers.Go(func() {
		if !serves(c.spec) || mysqld.AwaitGreeting(netip.AddrPortFrom(c.spec.BindIP, mysqld.Port(c.spec)), exited) {
			close(c.ready)
		}
	})

	var lost error
	if c.code, lost = exit.await(); lost != nil {
		c.code = killed
		if root := c.processes.root; root != nil {
			// Without the engine, this is the one way left to end it.
			_ = root.Kill()
		}
		output.Close()
	}
	close(exited)
	_ = output.Conn.SetReadDeadline(time.Now().Add(answerLimit))
	helpers.Wait()
	if lost != nil {
		fmt.Fprintf(c.spec.Output, "[ERROR] [Seatrial]: lost the Docker engine: %v\n", cmp.Or(context.Cause(life), lost))
	}
	if err := c.remove(); err != nil && lost == nil {
		fmt.Fprintf(c.spec.Output, "[ERROR] [Seatrial]: %v\n", err)
	}
}

// remove takes away what is left, if anything, and lets go of testcontainers' reaper.
func (c *container) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	if err := testcontainers.TerminateContainer(c.handle, testcontainers.StopContext(ctx), testcontainers.StopTimeout(0)); err != nil {
		return fmt.Errorf("remove the container: %w", err)
	}
	return nil
}

func (c *container) PID() int               { return c.pid }
func (c *container) Ready() <-chan struct{} { return c.ready }
func (c *container) Done() <-chan struct{}  { return c.done }
func (c *container) ExitCode() int          { return c.code }
func (c *container) Terminate() error       { return c.signal("SIGTERM") }
func (c *container) Freeze() error          { return c.processes.freeze() }
func (c *container) Resume() error          { return c.processes.resume() }

func (c *container) Kill() error {
	err := c.signal("SIGKILL")
	if err != nil {
		c.giveUp(err)
	}
	return err
}

// signal is content with a container that has exited. podman reports one as it
// does any failure of its own, so the kernel is asked which it is.
func (c *container) signal(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	_, err := c.docker.ContainerKill(ctx, c.id, client.ContainerKillOptions{Signal: name})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) || errdefs.IsInternal(err) && c.processes.exited() {
		return nil
	}
	return err
}
