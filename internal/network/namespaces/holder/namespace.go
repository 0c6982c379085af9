//go:build linux

package holder

import (
	"errors"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// namespace keeps a network namespace in being.
type namespace struct{ *os.File }

// onOwnThread runs work on a thread that ends with it, so work may change the thread's namespaces.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

// newNamespace makes a network namespace, and runs furnish in it.
func newNamespace(furnish func(namespace) error) (n namespace, err error) {
	err = onOwnThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return os.NewSyscallError("make a network namespace", err)
		}
		if n.File, err = os.Open("/proc/thread-self/ns/net"); err != nil {
			return err
		}
		// There are no IPv6 addresses but ::1, so links need not look for any.
		if err := setParameter("ipv6/conf/default/disable_ipv6", "1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := setParameter("ipv4/ip_unprivileged_port_start", "0"); err != nil {
			return err
		}
		return furnish(n)
	})
	if err != nil && n.File != nil {
		n.Close()
	}
	return n, err
}

func (n namespace) fd() int { return int(n.Fd()) }

func (n namespace) duplicate() (namespace, error) {
	fd, err := unix.FcntlInt(n.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return namespace{}, os.NewSyscallError("dup", err)
	}
	return namespace{os.NewFile(uintptr(fd), n.Name())}, nil
}

func (n namespace) run(work func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(n.fd(), unix.CLONE_NEWNET); err != nil {
			return os.NewSyscallError("setns", err)
		}
		return work()
	})
}

// setParameter is sysctl, for the calling thread's network namespace.
func setParameter(name, value string) error {
	file, err := os.OpenFile("/proc/sys/net/"+name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}
