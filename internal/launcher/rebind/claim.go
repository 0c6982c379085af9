package rebind

import "syscall"

// Claim reserves a TCP port, if it is free on every address, against every other
// Claim in any process until it is released.
func Claim(port int) (release func(), ok bool) {
	claim, err := lockPort(port)
	if err != nil {
		return nil, false
	}
	if !isFree(port) {
		claim.Close()
		return nil, false
	}
	return func() { claim.Close() }, true
}

// Claimed reports whether some Claim holds a port.
func Claimed(port int) bool {
	claim, err := lockPort(port)
	if err == nil {
		claim.Close()
	}
	return err != nil
}

// isFree binds a port as a server would, without listening on it.
func isFree(port int) bool {
	// A child forked meanwhile would hold the port until it had called exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	return syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(fd, &syscall.SockaddrInet4{Port: port}) == nil
}
