//go:build linux

package holder

import (
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/userns"
)

// Holder is the harness's side of the line. It is safe for concurrent use.
type Holder struct {
	line *net.UnixConn
	// wait returns once the process has ended, with its last words.
	wait func() error
}

// Start starts a holder, and does not wait for it. It empties dir when it ends.
func Start(dir string) (*Holder, error) {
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
		return fmt.Errorf("the process that holds the network's namespaces ended (%w) %s", err, strings.TrimSpace(said.String()))
	}
	return nil
}

// Close returns once the holder, and all that ran in its namespaces, has ended.
func (h *Holder) Close() error {
	h.line.Close()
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
		return Reply{}, fmt.Errorf("the process that holds the network's namespaces does not answer: %w", err)
	}
	if answer.Error != "" {
		return Reply{}, remoteError{answer.Error, answer.Errno}
	}
	reply := Reply{PID: answer.PID, Felt: answer.Felt}
	if len(returned) > 0 {
		reply.File = returned[0]
	}
	return reply, nil
}
