//go:build !linux

package rebind

import (
	"io"
	"net"
)

// Available is false: moving a bind needs Linux.
func Available() bool { return false }

// Supervise only calls start.
func Supervise(_ func(port int) int, start func()) (stop func()) {
	start()
	return func() {}
}

// lockPort takes the UDP port of the same number, which goes with its owner.
func lockPort(port int) (io.Closer, error) {
	return net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}
