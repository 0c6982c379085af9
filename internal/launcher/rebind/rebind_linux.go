package rebind

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Available reports whether Supervise can move binds on this host.
var Available = sync.OnceValue(func() bool {
	// At these levels of Yama, a process may not write to its children's memory.
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.HasPrefix(string(scope), "3") ||
		strings.HasPrefix(string(scope), "2") && os.Geteuid() != 0 {
		return false
	}
	asked := make(chan struct{}, 1)
	works := false
	stop := supervise(func(int) int {
		select {
		case asked <- struct{}{}:
		default:
		}
		return 0
	}, func() {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			defer unix.Close(fd)
			// This thread is under the filter, so the kernel is to choose a port instead.
			works = unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: 1}) == nil && len(asked) > 0
		}
	})
	stop()
	return works
})

// Supervise calls start, which starts a process. Whenever that process or a
// descendant binds a fixed TCP port, it gets the one that place returns. Once
// stop has been called, none of them can bind anything.
func Supervise(place func(port int) int, start func()) (stop func()) {
	if !Available() {
		start()
		return func() {}
	}
	return supervise(place, start)
}

func supervise(place func(port int) int, start func()) (stop func()) {
	var reviewing sync.WaitGroup
	var calls *listener
	started := make(chan struct{})
	go func() {
		defer close(started)
		// A child inherits the filter from the thread that forks it. The thread is
		// never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		if calls = filterBinds(); calls != nil {
			reviewing.Go(func() { calls.serve(func(call *notification) { review(calls, call, place) }) })
		}
		start()
	}()
	<-started
	return func() {
		if calls != nil {
			calls.Close()
		}
		reviewing.Wait()
	}
}

// review rewrites the address of one bind. A call that a signal interrupts comes
// again with the address as it was left, so place must keep its own answers.
// What cannot be read or written is left for the kernel to judge.
func review(calls *listener, call *notification, place func(port int) int) {
	const portAt, v4At, v6At = 2, 4, 8
	fd, pointer, size := int(call.args[0]), int64(call.args[1]), int(uint32(call.args[2]))
	if size < unix.SizeofSockaddrInet4 {
		return
	}
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", call.thread), os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	address := make([]byte, min(size, unix.SizeofSockaddrInet6))
	if _, err := memory.ReadAt(address, pointer); err != nil {
		return
	}
	var host []byte
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_INET:
		host = address[v4At : v4At+net.IPv4len]
	case family == unix.AF_INET6 && len(address) >= v6At+net.IPv6len:
		host = address[v6At : v6At+net.IPv6len]
	default:
		return
	}
	port := int(binary.BigEndian.Uint16(address[portAt:]))
	if port == 0 {
		return
	}
	socket, known := inspect(call.thread, fd)
	if known && !socket.stream {
		return
	}

	binary.BigEndian.PutUint16(address[portAt:], uint16(place(port)))
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	switch asked, _ := netip.AddrFromSlice(host); {
	case !asked.IsUnspecified():
	case asked.Is4():
		copy(host, loopback.AsSlice())
	case known && socket.onlyV6:
		copy(host, net.IPv6loopback)
	case known:
		copy(host, net.IP(loopback.AsSlice()).To16())
	}
	// The thread's ID may have passed to another if the caller has died meanwhile.
	if calls.isWaiting(call) {
		_, _ = memory.WriteAt(address, pointer)
	}
}

type socketOptions struct{ stream, onlyV6 bool }

// inspect reads the options of another process's socket, which some container engines forbid.
func inspect(thread uint32, fd int) (socket socketOptions, ok bool) {
	task, err := procfs.NewProc(int(thread))
	if err != nil {
		return socket, false
	}
	status, err := task.NewStatus()
	if err != nil {
		return socket, false
	}
	process, err := unix.PidfdOpen(status.TGID, 0)
	if err != nil {
		return socket, false
	}
	defer unix.Close(process)
	// A child forked meanwhile would keep the socket open until it had called exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := unix.PidfdGetfd(process, fd, 0)
	if err != nil {
		return socket, false
	}
	defer unix.Close(copied)
	kind, err := unix.GetsockoptInt(copied, unix.SOL_SOCKET, unix.SO_TYPE)
	// An IPv4 socket has no such option.
	onlyV6, _ := unix.GetsockoptInt(copied, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY)
	return socketOptions{stream: kind == unix.SOCK_STREAM, onlyV6: onlyV6 == 1}, err == nil
}

// lockPort takes a name that, like the port, belongs to the network namespace, and that goes with its owner.
func lockPort(port int) (io.Closer, error) {
	return net.ListenPacket("unixgram", fmt.Sprintf("@seatrial-port-%d", port))
}
