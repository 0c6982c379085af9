// Package stub is the runtime of containers that have no process. A stub becomes
// ready, exits and answers as its rule says.
package stub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/scenario"
)

// The exit codes of a process that SIGKILL or SIGTERM ended.
const (
	killed     = 137
	terminated = 143
)

// ErrNoAnswer is for a request that a stub's rule does not foresee.
var ErrNoAnswer = errors.New("a stub with no answer")

// Options say how a stub behaves.
type Options struct {
	Rule scenario.PodRule
	// Task marks a container that is meant to finish: an init container, or one of a Job or of a Helm hook.
	Task bool
	// Certificate reads the Secret that an answer names as its tlsSecret.
	Certificate func(secret string) (*tls.Certificate, error)
	// Unscripted is told of each request that the rule has no answer to.
	Unscripted func(error)
}

// Container is a running stub.
type Container struct {
	options Options
	// name is how errors refer to it.
	name        string
	host        network.Host
	ready, done chan struct{}
	servers     map[int]*server

	mu     sync.Mutex
	timers []*time.Timer
	// thawed is non-nil while the stub is frozen, and due is what it has put off meanwhile.
	thawed chan struct{}
	due    []func()
	exited bool
	code   int
	// outOfMemory is set if it has exited as its rule's oomKilled says.
	outOfMemory bool
}

var _ cri.Container = (*Container)(nil)

// Start starts a stub. What is due at once has happened when it returns, so
// that a pod's whole start can be reported in one write.
func Start(spec cri.Spec, options Options) (*Container, error) {
	if options.Rule.PullFails {
		return nil, &cri.Refusal{Reason: cri.ErrImagePull, Cause: fmt.Errorf("failed to pull and unpack image %q: not found", spec.Image)}
	}
	c := &Container{
		options: options,
		host:    spec.Host,
		name:    fmt.Sprintf("container %s of pod/%s", spec.Name, spec.Pod),
		ready:   make(chan struct{}),
		done:    make(chan struct{}),
	}
	if err := c.serve(); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	rule := options.Rule
	exits := rule.ExitCode != nil || rule.OOMKilled || options.Task && !rule.NeverReady
	c.after(rule.ReadyAfter, func() {
		if !rule.NeverReady {
			close(c.ready)
		}
		if exits {
			c.after(rule.StopAfter, c.finish)
		}
	})
	return c, nil
}

// after runs f with the lock held, once delay has passed and the stub is not
// frozen, unless it has exited by then. The caller holds the lock.
func (c *Container) after(delay time.Duration, f func()) {
	switch {
	case c.exited:
	case delay > 0:
		c.timers = append(c.timers, time.AfterFunc(delay, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.after(0, f)
		}))
	case c.thawed != nil:
		c.due = append(c.due, f)
	default:
		f()
	}
}

// finish is the exit that the stub comes to by itself.
func (c *Container) finish() {
	code := ptr.Deref(c.options.Rule.ExitCode, 0)
	if c.outOfMemory = c.options.Rule.OOMKilled; c.outOfMemory {
		code = killed
	}
	c.exit(code)
}

func (c *Container) exit(code int) {
	if c.exited {
		return
	}
	c.exited, c.code = true, code
	for _, timer := range c.timers {
		timer.Stop()
	}
	c.closeServers()
	close(c.done)
}

// PID is 0: a stub has no process.
func (c *Container) PID() int { return 0 }

// Ready implements [cri.Container].
func (c *Container) Ready() <-chan struct{} { return c.ready }

// Done implements [cri.Container].
func (c *Container) Done() <-chan struct{} { return c.done }

// ExitCode implements [cri.Container].
func (c *Container) ExitCode() int { return c.code }

// OOMKilled reports, after Done, whether the stub ended as if for want of memory.
func (c *Container) OOMKilled() bool { return c.outOfMemory }

// Terminate makes the stub exit after its rule's stopAfter. A task that is cut
// short has not succeeded.
func (c *Container) Terminate() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	code := 0
	if c.options.Task || c.options.Rule.ExitCode != nil {
		code = terminated
	}
	c.after(c.options.Rule.StopAfter, func() { c.exit(code) })
	return nil
}

// Kill implements [cri.Container].
func (c *Container) Kill() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exit(killed)
	return nil
}

// Freeze makes the stub answer nothing and put off all that it would do.
func (c *Container) Freeze() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.thawed == nil {
		c.thawed = make(chan struct{})
	}
	return nil
}

// Resume implements [cri.Container].
func (c *Container) Resume() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.thawed == nil {
		return nil
	}
	close(c.thawed)
	due := c.due
	c.thawed, c.due = nil, nil
	for _, f := range due {
		c.after(0, f)
	}
	return nil
}

// awake waits while the stub is frozen.
func (c *Container) awake(ctx context.Context) error {
	c.mu.Lock()
	thawed := c.thawed
	c.mu.Unlock()
	if thawed == nil {
		return nil
	}
	select {
	case <-thawed:
		return nil
	case <-c.done:
		return errors.New(c.name + " has exited")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Answers reports whether the rule has an answer to a command.
func (c *Container) Answers(command []string) bool {
	return slices.ContainsFunc(c.options.Rule.Exec, func(answer scenario.StubExec) bool {
		matched, err := regexp.MatchString(answer.Matches, strings.Join(command, " "))
		return matched || err != nil // Exec reports the error.
	})
}

// Exec gives the first of the rule's answers that matches the command.
func (c *Container) Exec(ctx context.Context, command []string, streams cri.Streams) (int, error) {
	if err := c.awake(ctx); err != nil {
		return 0, err
	}
	line := strings.Join(command, " ")
	for _, answer := range c.options.Rule.Exec {
		matched, err := regexp.MatchString(answer.Matches, line)
		if err != nil {
			return 0, c.options.Rule.Position.Errorf("exec: %w", err)
		}
		if !matched {
			continue
		}
		if streams.Out != nil && answer.Stdout != "" {
			_, err = io.WriteString(streams.Out, answer.Stdout)
		}
		return answer.ExitCode, err
	}
	return 0, c.unscripted(fmt.Sprintf("the command %q", line), "exec")
}

func (c *Container) unscripted(request, key string) error {
	err := fmt.Errorf("%s is %w to %s: add one to `%s` in a `pods` rule", c.name, ErrNoAnswer, request, key)
	c.options.Unscripted(err)
	return err
}
