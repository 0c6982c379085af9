//go:build linux

package holder

import (
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A call travels on a socket pair of its own. One message on the line carries the
// holder's end, and the call's files after it. The call and its reply are then gob.

// mostFiles is a call's socket and a program's three streams.
const mostFiles = 4

// Call is something that the holder does.
type Call interface {
	do(s *state, files []*os.File) (Reply, error)
}

// Reply holds what one call or another returns.
type Reply struct {
	PID     int
	Felt    bool
	Listens bool
	// File is the receiver's to close.
	File *os.File
}

// envelope is a Reply without its file, or else the call's error.
type envelope struct {
	PID     int
	Felt    bool
	Listens bool
	Error   string
	Errno   syscall.Errno
}

// remoteError is the holder's error, which still is the number that the kernel gave.
type remoteError struct {
	text  string
	errno syscall.Errno
}

func (e remoteError) Error() string { return e.text }

func (e remoteError) Unwrap() error {
	if e.errno == 0 {
		return nil
	}
	return e.errno
}

var registerCalls = sync.OnceFunc(func() {
	for _, call := range []Call{AddRouter{}, RemoveRouter{}, AddHost{}, RemoveHost{}, Socket{}, Spawn{}, SetServices{}, SetFaults{}, AskFelt{}, AskListens{}, Guard{}, lendQueue{}, GiveToGroup{}} {
		gob.Register(call)
	}
})

// pair returns the two ends of a new connection.
func pair(kind int) (near *net.UnixConn, far *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	far = os.NewFile(uintptr(fds[1]), "holder")
	if near, err = connOf(os.NewFile(uintptr(fds[0]), "holder")); err != nil {
		far.Close()
	}
	return near, far, err
}

// connOf takes over a file.
func connOf(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	rights := make([]byte, unix.CmsgSpace(4*mostFiles))
	n, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || n == 0 {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	messages, err := unix.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "passed"))
	}
	return files, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
