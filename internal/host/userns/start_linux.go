package userns

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"
)

// unmappedVariable is set in a task whose ids are yet to come. A byte on descriptor 3 says that they have.
const unmappedVariable = "SEATRIAL_UNMAPPED"

func start(cmd *exec.Cmd, namespaces uintptr) error {
	ids := Mapped()
	// In a session of its own, it is spared the terminal's interrupt and can clear up after the harness.
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | namespaces, Setsid: true}
	if ids.Lack != nil || os.Geteuid() == 0 {
		cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = forKernel(ids.users), forKernel(ids.groups)
		cmd.SysProcAttr.GidMappingsEnableSetgroups = ids.Lack == nil
		return cmd.Start()
	}

	// Only a set-user-ID program may map subordinate ids, and only once the process exists.
	wait, proceed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer wait.Close()
	defer proceed.Close()
	cmd.Env, cmd.ExtraFiles = append(cmd.Env, unmappedVariable+"=1"), []*os.File{wait}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = errors.Join(mapWith("newuidmap", cmd.Process.Pid, ids.users), mapWith("newgidmap", cmd.Process.Pid, ids.groups))
	if err == nil {
		_, err = proceed.Write([]byte{0})
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

func forKernel(ranges []user.IDMap) (mappings []syscall.SysProcIDMap) {
	for _, r := range ranges {
		mappings = append(mappings, syscall.SysProcIDMap{ContainerID: int(r.ID), HostID: int(r.ParentID), Size: int(r.Count)})
	}
	return mappings
}

// awaitMapping starts the program again once it is root, since only an exec by root gives capabilities.
func awaitMapping() error {
	if os.Getenv(unmappedVariable) == "" {
		return nil
	}
	wait := os.NewFile(3, "mapping")
	if _, err := wait.Read(make([]byte, 1)); err != nil {
		return err
	}
	if err := errors.Join(wait.Close(), os.Unsetenv(unmappedVariable)); err != nil {
		return err
	}
	return unix.Exec("/proc/self/exe", os.Args, os.Environ())
}
