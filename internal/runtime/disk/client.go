package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/userns"
	"github.com/seatrial/seatrial/internal/network"
)

var task = userns.NewTask("disks", serve)

// client is the harness's line to a server. It carries one request at a time.
type client struct {
	host    network.Host
	process *proc.Process
	line    *os.File
	replies *json.Decoder
}

// startServer returns once the programs that the fabric starts will see the server's mounts.
func startServer(fabric network.Fabric, dir string, notes io.Writer) (_ *client, err error) {
	host, err := fabric.Attach("disks", nil)
	if err != nil {
		return nil, err
	}
	c := &client{host: host}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	private, isPrivate := host.(network.PrivateHost)
	if !isPrivate {
		return nil, errors.New("it needs the real network")
	}
	var far *os.File
	if c.line, far, err = socketPair(); err != nil {
		return nil, err
	}
	c.replies = json.NewDecoder(c.line)
	c.process, err = private.StartAsRoot(proc.Spec{Path: "/proc/self/exe", Args: []string{dir}, Env: task.Env(), Dir: "/", Stdin: far, Stderr: notes})
	far.Close()
	if err != nil {
		return nil, err
	}
	greeting, err := c.receive()
	if err != nil {
		return nil, err
	}
	private.ShareMounts(greeting.Namespace)
	return c, nil
}

func socketPair() (near, far *os.File, err error) {
	// Not every system can make a socket that is closed on exec from the start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "disks"), os.NewFile(uintptr(fds[1]), "disks"), nil
}

func (c *client) ask(asked request) (reply, error) {
	if err := json.NewEncoder(c.line).Encode(asked); err != nil {
		return reply{}, fmt.Errorf("the process that serves the disks has ended: %w", err)
	}
	return c.receive()
}

func (c *client) receive() (answer reply, err error) {
	if err := c.replies.Decode(&answer); err != nil {
		return answer, fmt.Errorf("the process that serves the disks has ended: %w", err)
	}
	if answer.Error != "" {
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

func (c *client) close() {
	if c.process != nil {
		c.host.(network.PrivateHost).ShareMounts("")
		c.process.Kill()
	}
	if c.line != nil {
		c.line.Close()
	}
	c.host.Close()
}
