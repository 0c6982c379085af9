package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/userns"
)

// variable carries a Box to the child.
const variable = "SEATRIAL_SANDBOX"

// Check says why programs cannot be put in a Box on this host, and how to allow it.
func Check() error { return check() }

var check = sync.OnceValue(func() error {
	stage, remove, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer remove() //nolint:errcheck // An empty scratch directory goes with the process at the latest.
	if _, err := proc.Output(context.Background(), Box{Stage: stage, Hostname: "check"}.Wrap(proc.Spec{Path: "/bin/sh", Args: []string{"-c", ":"}})); err != nil {
		return fmt.Errorf("it needs unprivileged user namespaces, which this host forbids; %s: %w", userns.Remedy, err)
	}
	return nil
})

// Wrap makes spec start its program in the box. The program keeps its user and its process ID.
func (b Box) Wrap(spec proc.Spec) proc.Spec {
	encoded, _ := json.Marshal(b) // A Box holds only strings.
	spec.Path, spec.Args = "/proc/self/exe", append([]string{spec.Path}, spec.Args...)
	spec.Env = append(slices.Clone(spec.Env), variable+"="+string(encoded))
	spec.Attr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT},
	}
	return spec
}

func init() {
	if encoded, ok := os.LookupEnv(variable); ok {
		// Docker's status for a container that could not be set up.
		const notStarted = 125
		fmt.Fprintln(os.Stderr, "seatrial: set up the pod's files:", enter(encoded))
		os.Exit(notStarted)
	}
}

// enter returns only if it fails.
func enter(encoded string) error {
	var b Box
	if err := json.Unmarshal([]byte(encoded), &b); err != nil {
		return err
	}
	dir, err := unix.Getwd()
	if err != nil {
		return err
	}
	root, err := assemble(b)
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return os.NewSyscallError("sethostname", unix.Sethostname([]byte(b.Hostname))) },
		func() error { return os.NewSyscallError("chroot", unix.Chroot(root)) },
		func() error { return os.Chdir(dir) },
		func() error { return os.Unsetenv(variable) },
		// Initialisers run on the main thread, which is the one that calls exec.
		func() error { return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return &os.PathError{Op: "exec", Path: os.Args[1], Err: unix.Exec(os.Args[1], os.Args[1:], os.Environ())}
}
