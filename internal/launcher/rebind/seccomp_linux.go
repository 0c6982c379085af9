package rebind

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif: a system call that waits for us.
type notification struct {
	id     uint64
	thread uint32
	_      uint32    // flags
	_      [2]uint32 // the call's number and architecture
	_      uint64    // the instruction pointer
	args   [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64 // the result
	errno int32
	flags uint32
}

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// listener receives the calls that a filter has stopped.
type listener struct {
	*os.File
	fd uintptr
}

// filterBinds puts the calling thread, for good, under a filter that stops
// bind(2). It returns nil if the kernel cannot do that.
func filterBinds() *listener {
	architecture, supported := architectures[runtime.GOARCH]
	if !supported || unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return nil
	}
	const (
		load, ifEqual, answer    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		numberAt, architectureAt = 0, 4
	)
	filter := []unix.SockFilter{
		{Code: load, K: architectureAt},
		{Code: ifEqual, K: architecture, Jf: 3},
		{Code: load, K: numberAt},
		{Code: ifEqual, K: unix.SYS_BIND, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Older kernels would otherwise slow the child down to guard against speculation.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil
	}
	// Only a descriptor that does not block is given to Go's poller. Setting that cannot fail.
	_ = unix.SetNonblock(int(fd), true)
	return &listener{File: os.NewFile(fd, "seccomp"), fd: fd}
}

// serve shows each stopped call to review and then lets it go on, until the listener is closed.
func (l *listener) serve(review func(*notification)) {
	raw, err := l.SyscallConn()
	if err != nil {
		return
	}
	// The descriptor stays open for as long as the function runs.
	_ = raw.Read(func(uintptr) (done bool) {
		// Receiving would block if no call were there.
		for l.hasCall() {
			var call notification
			if !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) {
				continue
			}
			review(&call)
			reply := response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			if !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) && l.isWaiting(&call) {
				// Before Linux 5.5 a call cannot be let go on. It must still be answered.
				reply.flags = 0
				reply.errno = -int32(unix.ENOSYS)
				l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
			}
		}
		return false
	})
}

func (l *listener) hasCall() bool {
	for {
		state := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
		// A signal shows as an error of the call or of the descriptor.
		if _, err := unix.Poll(state, 0); err != unix.EINTR && state[0].Revents&unix.POLLERR == 0 {
			return state[0].Revents&unix.POLLIN != 0
		}
	}
}

func (l *listener) isWaiting(call *notification) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&call.id))
}

// ioctl fails if the caller has been interrupted or killed.
func (l *listener) ioctl(request uintptr, argument unsafe.Pointer) bool {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, l.fd, request, uintptr(argument)); errno != unix.EINTR {
			return errno == 0
		}
	}
}
