//go:build linux

package holder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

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
	err = s.at(c.Place, func() (err error) {
		if err := c.furnishThread(); err != nil {
			return err
		}
		if reply.PID, err = syscall.ForkExec(c.Path, c.Args, attributes); err != nil {
			return &os.PathError{Op: "fork/exec", Path: c.Path, Err: err}
		}
		return nil
	})
	return reply, err
}

// furnishThread gives the calling thread the mounts and the name that its child is to inherit.
func (c Spawn) furnishThread() error {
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

// GiveToGroup lets a group read all in a directory and, unless ReadOnly is set, write it.
type GiveToGroup struct {
	Dir      string
	Group    uint32
	ReadOnly bool
}

func (c GiveToGroup) do(*state, []*os.File) (Reply, error) {
	return Reply{}, filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			err = c.give(path, entry)
		}
		// A container that shares the volume may remove a file meanwhile.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (c GiveToGroup) give(path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	mode := info.Mode() | 0o440
	if !c.ReadOnly {
		mode |= 0o220
	}
	if entry.IsDir() {
		mode |= fs.ModeSetgid | 0o110
	}
	if err := os.Lchown(path, -1, int(c.Group)); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
