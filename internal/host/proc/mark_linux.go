package proc

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// markLimit is the resource whose soft limit holds a mark. Linux has not enforced it since 2.4.
const markLimit = unix.RLIMIT_LOCKS

// put marks a process, or this one if pid is 0. Where the kernel refuses, as for a
// process of another user, the mark in the environment has to do.
func (m mark) put(pid int) (undo func()) {
	var old unix.Rlimit
	if unix.Prlimit(pid, markLimit, nil, &old) != nil || unix.Prlimit(pid, markLimit, &unix.Rlimit{Cur: uint64(m), Max: old.Max}, nil) != nil {
		return func() {}
	}
	return func() { _ = unix.Prlimit(pid, markLimit, &old, nil) }
}

func (m mark) isOn(pid int) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, markLimit, nil, &limit) == nil && limit.Cur/marksPerHarness == uint64(m)/marksPerHarness {
		return limit.Cur == uint64(m)
	}
	environment, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return err == nil && bytes.Contains(environment, []byte(m.entry()+"\x00"))
}

// start starts a command that has the mark before it can fork, and returns the command to wait for.
//
// Go runs nothing of ours between fork and exec, and a limit on this process would
// mark whatever the rest of a test binary starts meanwhile. So the child asks to be
// traced, which stops it at its first instruction, and is let go once it is marked.
func (m mark) start(cmd *exec.Cmd) (*exec.Cmd, error) {
	if !gainsPrivileges(cmd.Path) {
		attributes := *cmd.SysProcAttr
		attributes.Ptrace = true
		traced := &exec.Cmd{
			Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, Err: cmd.Err,
			Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr, SysProcAttr: &attributes,
		}
		// Under strace, or where tracing is forbidden, the child is marked as it runs. Any other failure comes again.
		if m.startTraced(traced) == nil {
			return traced, nil
		}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	m.put(cmd.Process.Pid)
	return cmd, nil
}

func (m mark) startTraced(cmd *exec.Cmd) error {
	// The tracer is the thread that forks.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	pid := cmd.Process.Pid
	// A child that has been killed meanwhile keeps its status for Wait, and needs neither step.
	for errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	m.put(pid)
	_ = unix.PtraceDetach(pid)
	return nil
}

// gainsPrivileges reports whether a program is one that would lose them if it were traced.
func gainsPrivileges(path string) bool {
	if info, err := os.Stat(path); err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
		return true
	}
	_, err := unix.Getxattr(path, "security.capability", nil)
	return err == nil
}

// forking is held while this process has a child's mark.
var forking sync.Mutex

// ForkExec is [syscall.ForkExec] for the process that serves a [Spec.Fork]. It takes
// on the mark in the command's environment while it forks, so it must start nothing in any other way.
func ForkExec(path string, args []string, attributes *syscall.ProcAttr) (pid int, err error) {
	forking.Lock()
	defer forking.Unlock()
	// Any earlier mark is that of a harness which started ours.
	for _, entry := range slices.Backward(attributes.Env) {
		name, value, _ := strings.Cut(entry, "=")
		if number, err := strconv.ParseUint(value, 10, 64); err == nil && strings.HasPrefix(name, markVariable) {
			defer mark(number).put(0)()
			break
		}
	}
	return syscall.ForkExec(path, args, attributes)
}
