//go:build linux

package holder

import (
	"os"

	"golang.org/x/sys/unix"
)

// Socket returns an IPv4 socket that lies in a place. It is neither bound nor connected.
type Socket struct {
	Place
	// Type is SOCK_STREAM, SOCK_DGRAM or, with a Protocol, SOCK_RAW.
	Type, Protocol int
}

func (c Socket) do(s *state, _ []*os.File) (reply Reply, err error) {
	err = s.at(c.Place, func() error {
		fd, err := unix.Socket(unix.AF_INET, c.Type|unix.SOCK_CLOEXEC, c.Protocol)
		if err == nil {
			reply.File = os.NewFile(uintptr(fd), "socket")
		}
		return os.NewSyscallError("socket", err)
	})
	return reply, err
}
