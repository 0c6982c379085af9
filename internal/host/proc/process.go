package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Spec describes a process to start.
type Spec struct {
	// Path names the program. A bare name is looked for on the harness's PATH.
	Path string
	// Args are the arguments after the program's name.
	Args []string
	// Env is the whole environment: nothing is inherited.
	Env []string
	Dir string
	// Stdin, unless it is a file, is read by a goroutine that ends with the first
	// Read to return after the process has.
	Stdin io.Reader
	// Stdout and Stderr may be the same writer. One that has a method Flush() is
	// flushed when the output ends.
	Stdout, Stderr io.Writer
	// Attr carries further attributes, such as namespaces. Setsid is always set.
	Attr *syscall.SysProcAttr
	// Fork, if set, starts the command in place of its own Start, as a child of this
	// process, by having another call ForkExec. The command's streams are files, or nil.
	Fork func(*exec.Cmd) (*os.Process, error)
}

// Process is a child together with its descendants. As in a container, they are
// all killed when the child itself exits.
type Process struct {
	family family
	done   chan struct{}
	code   int

	// mu orders signals before the release of the process's ID.
	mu   sync.Mutex
	gone bool
}

// Start starts a process. The caller must see it end: by Kill, Stop or Done.
func Start(spec Spec) (*Process, error) {
	mark, err := watchdog.newMark()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Env = append(slices.Clone(spec.Env), mark.entry())
	cmd.Dir = spec.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if spec.Attr != nil {
		*cmd.SysProcAttr = *spec.Attr
	}
	cmd.SysProcAttr.Setsid = true

	var pipes streams
	if err = pipes.connect(cmd, spec); err == nil {
		cmd, err = fork(cmd, spec, mark)
	}
	pipes.closeChildEnds()
	if err != nil {
		pipes.finish()
		return nil, fmt.Errorf("start %s: %w", spec.Path, err)
	}

	p := &Process{family: newFamily(cmd.Process.Pid, mark), done: make(chan struct{})}
	err = watchdog.guardGroup(p.PID())
	go p.wait(cmd, &pipes)
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func fork(cmd *exec.Cmd, spec Spec, mark mark) (started *exec.Cmd, err error) {
	if spec.Fork == nil || cmd.Err != nil {
		return mark.start(cmd)
	}
	cmd.Process, err = spec.Fork(cmd)
	return cmd, err
}

func (p *Process) wait(cmd *exec.Cmd, pipes *streams) {
	defer close(p.done)
	// The error only repeats the exit status.
	_ = cmd.Wait()
	p.code = exitCode(cmd.ProcessState)
	p.mu.Lock()
	p.family.kill()
	p.gone = true
	p.mu.Unlock()
	watchdog.forgetGroup(p.PID())
	pipes.finish()
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// PID is the child's ID, which is also that of its process group and its session.
func (p *Process) PID() int { return p.family.leader }

// Members lists the child and its descendants, as far as they live.
func (p *Process) Members() (pids []int) {
	p.whileAlive(func() {
		for _, m := range p.family.members() {
			pids = append(pids, m.pid)
		}
	})
	return pids
}

// Done is closed once the child and its descendants are dead and their output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for Done. A process that a signal ended gives 128 plus the signal's number.
func (p *Process) ExitCode() int {
	<-p.done
	return p.code
}

// Terminate sends SIGTERM to the child's process group, and does not wait.
func (p *Process) Terminate() {
	p.whileAlive(func() { p.family.signalGroup(syscall.SIGTERM) })
}

// Kill kills the child and its descendants, frozen or not, and waits for Done.
func (p *Process) Kill() {
	p.SendKill()
	<-p.done
}

// SendKill is Kill without the wait.
func (p *Process) SendKill() {
	// The child's exit is an event, and what is left of its family is killed then.
	p.whileAlive(func() { p.family.signalOnce(syscall.SIGKILL) })
}

// Freeze returns once the child and its descendants are stopped.
func (p *Process) Freeze() { p.whileAlive(p.family.freeze) }

// Resume undoes Freeze.
func (p *Process) Resume() { p.whileAlive(p.family.resume) }

// Stop terminates the process, resuming it if it is frozen, kills it if it
// outlasts the grace period, and waits for Done.
func (p *Process) Stop(grace time.Duration) {
	p.Terminate()
	p.Resume()
	timer := time.NewTimer(grace)
	defer timer.Stop()
	select {
	case <-p.done:
	case <-timer.C:
		p.Kill()
	}
}

func (p *Process) whileAlive(signal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.gone {
		signal()
	}
}
