package mysqld

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// container is a running mysqld.
type container struct {
	// Container is the server proper, bare or in a container.
	cri.Container
	server      *server
	ready, done chan struct{}
	// scriptFailed says that the server was ended because its init-file failed.
	scriptFailed atomic.Bool
}

// run starts the server proper, which finishes the initialisation if there is an init-file.
func (s *server) run(ctx context.Context, initFile string, contain func(...string) cri.Runtime) (_ *container, err error) {
	output := s.spec.Output
	var log *bootLog
	if initFile != "" {
		log = &bootLog{output: output, verdict: make(chan bool, 1)}
		output = log
	}
	c := &container{server: s, ready: make(chan struct{}), done: make(chan struct{})}
	if contain != nil {
		c.Container, err = s.startContained(ctx, contain(s.installation.path), output, initFile)
	} else {
		c.Container, err = s.startBare(output, initFile)
	}
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context) (net.Conn, error) { return s.spec.Host.Dial(ctx, s.address()) }
	go func() {
		defer close(c.done)
		defer s.release()
		if (log == nil || c.finishInitialising(log, initFile)) && awaitGreeting(context.Background(), dial, c.Container.Done()) {
			close(c.ready)
		}
		<-c.Container.Done()
	}()
	return c, nil
}

// finishInitialising waits for the init-file's outcome. mysqld goes on after an
// error in it, where the entrypoint exits.
func (c *container) finishInitialising(log *bootLog, initFile string) bool {
	defer os.Remove(initFile)
	var succeeded bool
	select {
	case succeeded = <-log.verdict:
	case <-c.Container.Done():
		if len(log.verdict) == 0 {
			return false
		}
		succeeded = <-log.verdict
	}
	c.server.markFinished()
	if !succeeded {
		c.scriptFailed.Store(true)
		_ = c.Kill() // It may have exited by itself.
		<-c.Container.Done()
		fmt.Fprintf(c.server.spec.Output, "[ERROR] [Entrypoint]: a statement from the environment or %s failed\n", scriptDir)
	}
	return succeeded
}

func (c *container) Ready() <-chan struct{} { return c.ready }
func (c *container) Done() <-chan struct{}  { return c.done }

func (c *container) ExitCode() int {
	if c.scriptFailed.Load() {
		return 1
	}
	return c.Container.ExitCode()
}

// bootLog passes on a server's output, and tells from it how its init-file went.
type bootLog struct {
	output  io.Writer
	verdict chan bool
	decided bool
	line    []byte
}

var (
	// initFileError is how the server logs the error of a statement in its init-file.
	initFileError = []byte("[ERROR] [MY-000061]")
	// acceptingConnections is the code of "ready for connections".
	acceptingConnections = []byte("[MY-010931]")
)

func (b *bootLog) Write(p []byte) (int, error) {
	if !b.decided {
		b.line = append(b.line, p...)
		failed := bytes.Contains(b.line, initFileError)
		if b.decided = failed || bytes.Contains(b.line, acceptingConnections); b.decided {
			b.verdict <- !failed
		}
		b.line = b.line[bytes.LastIndexByte(b.line, '\n')+1:]
	}
	return b.output.Write(p)
}

// exited is a container whose entrypoint failed before it came to start the server.
type exited struct{}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (exited) PID() int               { return 0 }
func (exited) Ready() <-chan struct{} { return nil }
func (exited) Done() <-chan struct{}  { return closed }
func (exited) ExitCode() int          { return 1 }
func (exited) Terminate() error       { return nil }
func (exited) Kill() error            { return nil }
func (exited) Freeze() error          { return nil }
func (exited) Resume() error          { return nil }

func (exited) Exec(context.Context, []string, cri.Streams) (int, error) {
	return 0, errors.New("the container has exited")
}
