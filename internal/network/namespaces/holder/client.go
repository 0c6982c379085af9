//go:build linux

package holder

import (
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/userns"
)

// Holder is the harness's side of the line. It is safe for concurrent use.
type Holder struct {
	line *net.UnixConn
	// wait returns once the process has ended, with its last words.
	wait func() error
}

// Start starts a holder, and does not wait for it. It removes dir when it ends.
func Start(dir string) (*Holder, error) {
	// The holder works in the root directory, where a relative path would name something else.
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("the network's scratch directory %q is not an absolute path", dir)
	}
	registerCalls()
	line, far, err := pair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer far.Close()
	var said strings.Builder
	cmd, err := task.Start(userns.Options{Args: []string{dir}, Stdin: far, Stderr: &said, Namespaces: unix.CLONE_NEWNET})
	if err != nil {
		line.Close()
		return nil, err
	}
	return &Holder{line: line, wait: sync.OnceValue(func() error { return explainExit(cmd, &said) })}, nil
}

func explainExit(cmd *exec.Cmd, said *strings.Builder) error {
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("the process that holds the network's namespaces ended (%w)%s", err, strings.TrimRight(" "+said.String(), " \n"))
	}
	return nil
}

// Close returns once the holder, and all that ran in its namespaces, has ended.
func (h *Holder) Close() error {
	h.line.Close()
	return h.wait()
}

// reap waits for a child that the holder made and that could not execute its program.
func reap(pid int) {
	if child, err := os.FindProcess(pid); err == nil {
		_, _ = child.Wait()
	}
}

// Err says how the holder ended, if it has done so before Close.
func (h *Holder) Err() error {
	raw, err := h.line.SyscallConn()
	if err != nil {
		return nil
	}
	line := []unix.PollFd{{}}
	_ = raw.Control(func(fd uintptr) {
		line[0].Fd = int32(fd)
		_, _ = unix.Poll(line, 0)
	})
	if line[0].Revents&unix.POLLHUP == 0 {
		return nil
	}
	return h.wait()
}

// Do has the holder carry out a call. The files stay the caller's.
func (h *Holder) Do(call Call, files ...*os.File) (Reply, error) {
	conn, far, err := pair(unix.SOCK_STREAM)
	if err != nil {
		return Reply{}, err
	}
	defer conn.Close()
	err = sendFiles(h.line, append([]*os.File{far}, files...)...)
	far.Close()
	if err == nil {
		err = gob.NewEncoder(conn).Encode(&call)
	}
	var returned []*os.File
	if err == nil {
		returned, err = receiveFiles(conn)
	}
	var answer envelope
	if err == nil {
		err = gob.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		closeAll(returned)
		if ended := h.Err(); ended != nil {
			return Reply{}, ended
		}
		return Reply{}, fmt.Errorf("the process that holds the network's namespaces does not answer: %w", err)
	}
	if answer.Error != "" {
		closeAll(returned)
		if answer.PID > 0 {
			reap(answer.PID)
		}
		return Reply{}, remoteError{answer.Error, answer.Errno}
	}
	reply := Reply{PID: answer.PID, Felt: answer.Felt, Listens: answer.Listens}
	if len(returned) > 0 {
		reply.File = returned[0]
	}
	return reply, nil
}
