package cri

import (
	"context"
	"errors"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// ErrNoExec is what Exec returns if there is no container to run a command in.
var ErrNoExec = errors.New("it has no container to run a command in")

// AlreadyReady is the Ready of a container whose runtime has nothing to wait for.
func AlreadyReady() <-chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}

// Process is a process of the host's as a [Container]. A runtime that
// can run commands embeds it, and adds that.
type Process struct{ process *proc.Process }

// FromProcess adapts a process that has started.
func FromProcess(process *proc.Process) Process { return Process{process} }

// PID implements [Container].
func (p Process) PID() int { return p.process.PID() }

// Processes implements [Family].
func (p Process) Processes() []int { return p.process.Members() }

// Ready implements [Container].
func (Process) Ready() <-chan struct{} { return AlreadyReady() }

// Done implements [Container].
func (p Process) Done() <-chan struct{} { return p.process.Done() }

// ExitCode implements [Container].
func (p Process) ExitCode() int { return p.process.ExitCode() }

// Terminate implements [Container].
func (p Process) Terminate() error {
	p.process.Terminate()
	return nil
}

// Kill implements [Container].
func (p Process) Kill() error {
	p.process.SendKill()
	return nil
}

// Freeze implements [Container].
func (p Process) Freeze() error {
	p.process.Freeze()
	return nil
}

// Resume implements [Container].
func (p Process) Resume() error {
	p.process.Resume()
	return nil
}

// Exec returns [ErrNoExec].
func (Process) Exec(context.Context, []string, Streams) (int, error) { return 0, ErrNoExec }
