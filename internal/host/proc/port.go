package proc

import (
	"fmt"
	"math/rand/v2"
	"net"
	"syscall"
)

// Ports are taken from below the range that the kernel gives to outgoing
// connections, so that one stays free while its server restarts. The claim on a TCP
// port is a UDP socket, which every user's processes see and which goes with its
// owner. It has another number, as some servers listen for both protocols.
const (
	firstPort      = 21000
	portCount      = 9000
	firstClaimPort = firstPort - portCount
)

// FreePort returns a TCP port that is free on every address, and that no other
// call returns, in any process, until it is released.
func FreePort() (port int, release func(), err error) {
	start := rand.IntN(portCount)
	for i := range portCount {
		offset := (start + i) % portCount
		var claim *net.UDPConn
		if claim, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: firstClaimPort + offset}); err != nil {
			continue
		}
		if err = tryBind(firstPort + offset); err == nil {
			return firstPort + offset, func() { claim.Close() }, nil
		}
		claim.Close()
	}
	return 0, nil, fmt.Errorf("no free port from %d to %d: %w", firstPort, firstPort+portCount-1, err)
}

// tryBind binds a port without listening on it.
func tryBind(port int) error {
	// A child forked meanwhile would hold the port until it had called exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: port})
}
