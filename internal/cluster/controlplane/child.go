package controlplane

import (
	"fmt"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// quotedLines is how much of a server's log explains its death.
const quotedLines = 12

// child is one of the plane's programs, through all its starts.
type child struct {
	path      string
	args, env []string
	// died is told of an exit that nobody asked for.
	died func(error)

	mu sync.Mutex
	// process is nil while the child is meant to be down.
	process  *proc.Process
	retired  bool
	watching sync.WaitGroup
}

// start does nothing to a child that is running.
func (c *child) start() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil {
		return nil
	}
	return c.launch()
}

// restart does nothing to a child that is meant to be down.
func (c *child) restart() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process == nil {
		return nil
	}
	c.process.Kill()
	c.process = nil
	return c.launch()
}

// launch starts a process. The caller holds mu.
func (c *child) launch() error {
	if c.retired {
		return ErrStopped
	}
	name, logs := filepath.Base(c.path), &logbook.Book{}
	output := logs.Writer(name)
	process, err := proc.Start(proc.Spec{Path: c.path, Args: c.args, Env: c.env, Dir: "/", Stdout: output, Stderr: output})
	if err != nil {
		return err
	}
	c.process = process
	c.watching.Go(func() {
		code := process.ExitCode()
		if c.current() == process {
			c.died(fmt.Errorf("%s %s; its log ends:%s", name, describeExit(code), logbook.Quote(logs.Tail(name, quotedLines))))
		}
	})
	return nil
}

func describeExit(code int) string {
	if code == 128+int(syscall.SIGKILL) {
		return "was killed, perhaps for want of memory"
	}
	return fmt.Sprintf("exited with status %d", code)
}

func (c *child) current() *proc.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.process
}

// end has the process, if there is one, ended by the given means.
func (c *child) end(by func(*proc.Process)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil {
		by(c.process)
		c.process = nil
	}
}

func (c *child) kill() { c.end((*proc.Process).Kill) }

// retire kills the child for good.
func (c *child) retire() {
	c.mu.Lock()
	c.retired = true
	c.mu.Unlock()
	c.kill()
	c.watching.Wait()
}
