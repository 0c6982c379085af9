//go:build linux

package holder

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
)

// Spawn starts a program in a place, as a child of the harness and the leader of a
// session. The call's files are its standard streams.
type Spawn struct {
	Place
	Path, Dir string
	Args, Env []string
	// Hostname and Mounts are seen by the program and its descendants alone.
	Hostname string
	Mounts   []network.Mount
	// MountNamespace, if set, is the path of the one that its own is a copy of.
	MountNamespace string
	// As, if set, gives it a user namespace of its own, and so no rights over the network.
	As *Identity
}

// Identity is how the holder's root appears in a further user namespace.
type Identity struct {
	User, Group int
	// Namespaces are more CLONE_NEW flags, and Capabilities those that outlast the exec.
	Namespaces   uintptr
	Capabilities []uintptr
}

func (c Spawn) do(s *state, files []*os.File) (reply Reply, err error) {
	attributes := &syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Sys: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT}}
	for _, file := range files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	if as, sys := c.As, attributes.Sys; as != nil {
		sys.Cloneflags, sys.AmbientCaps = sys.Cloneflags|unix.CLONE_NEWUSER|as.Namespaces, as.Capabilities
		sys.UidMappings = []syscall.SysProcIDMap{{ContainerID: as.User, Size: 1}}
		sys.GidMappings = []syscall.SysProcIDMap{{ContainerID: as.Group, Size: 1}}
	}
	if err := s.withRouter(c.Router, func(r *router) error {
		r.inhabited[c.Host] = true
		return nil
	}); err != nil {
		return Reply{}, err
	}
	err = s.at(c.Place, func() (err error) {
		if err := c.furnishThread(); err != nil {
			return err
		}
		name, err := nameThread()
		if err != nil {
			return err
		}
		if reply.PID, err = proc.ForkExec(c.Path, c.Args, attributes); err != nil {
			reply.PID = childNamed(name)
			return &os.PathError{Op: "fork/exec", Path: c.Path, Err: err}
		}
		return nil
	})
	return reply, err
}

// furnishThread gives the calling thread the mounts and the name that its child is to inherit.
func (c Spawn) furnishThread() error {
	if c.MountNamespace != "" {
		if err := joinMounts(c.MountNamespace); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS | unix.CLONE_NEWUTS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if c.Hostname != "" {
		if err := unix.Sethostname([]byte(c.Hostname)); err != nil {
			return os.NewSyscallError("sethostname", err)
		}
	}
	// The kernel makes this copy of the machine's mounts a slave, so nothing here propagates back.
	for _, m := range c.Mounts {
		var flags uintptr
		if m.Type == "" {
			flags = unix.MS_BIND
		}
		if err := unix.Mount(m.Source, m.Target, m.Type, flags, m.Options); err != nil {
			return &os.LinkError{Op: "mount", Old: m.Source, New: m.Target, Err: err}
		}
	}
	return nil
}

// joinMounts moves the calling thread into the mount namespace at a path.
func joinMounts(path string) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	return os.NewSyscallError("setns", unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS))
}

// nameThread gives the calling thread a name that no other has, and that its child keeps until it executes a program.
func nameThread() (string, error) {
	name := "fork-" + strconv.Itoa(unix.Gettid())
	return name, os.WriteFile("/proc/thread-self/comm", []byte(name), 0)
}

// childNamed finds the child that could not execute its program, whose id ForkExec
// withholds. It is the harness's child, so only the harness can reap it.
func childNamed(name string) int {
	pids, _ := numbersIn("/proc")
	for _, pid := range pids {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		_, rest, _ := strings.Cut(string(stat), " ("+name+") ")
		if fields := strings.Fields(rest); len(fields) > 1 && fields[1] == strconv.Itoa(os.Getppid()) {
			return pid
		}
	}
	return 0
}
