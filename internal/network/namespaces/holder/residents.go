//go:build linux

package holder

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// isOurs reports whether a network namespace belongs to the holder's user namespace
// or to one within it. The kernel names no other owner.
func isOurs(path string) (bool, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	owner, err := unix.IoctlRetInt(fd, unix.NS_GET_USERNS)
	if err == nil {
		unix.Close(owner)
	}
	return err == nil, nil
}

// evict kills all that runs on some hosts. One that has had only sockets costs no search of /proc.
func (r *router) evict(hosts ...netip.Addr) error {
	var known []fs.FileInfo
	for _, address := range hosts {
		if !r.inhabited[address] {
			continue
		}
		delete(r.inhabited, address)
		info, err := r.hosts[address].Stat()
		if err != nil {
			return err
		}
		known = append(known, info)
	}
	if len(known) == 0 {
		return nil
	}
	return killResidents(func(path string) (bool, error) {
		info, err := os.Stat(path)
		return err == nil && slices.ContainsFunc(known, func(k fs.FileInfo) bool { return os.SameFile(k, info) }), err
	})
}

// choice says whether the network namespace at a path in /proc is one to be emptied.
type choice func(path string) (bool, error)

// killResidents returns once no process but the holder lives in a network namespace
// that chosen accepts. Each such process descends from one that the holder started.
func killResidents(chosen choice) error {
	const limit, pause = 5 * time.Second, time.Millisecond
	settled := map[int]bool{os.Getpid(): true}
	for began := time.Now(); ; {
		pids, err := numbersIn("/proc")
		if err != nil {
			return err
		}
		var living []int
		// A process that has ended may have left a child that the listing is too old to have.
		stale := false
		for _, pid := range pids {
			if settled[pid] {
				continue
			}
			resident, ended := locate(pid, chosen)
			if resident && unix.Kill(pid, unix.SIGKILL) == nil {
				living = append(living, pid)
			} else {
				settled[pid], stale = true, stale || ended || resident
			}
		}
		switch late := time.Since(began) > limit; {
		case len(living) == 0 && (!stale || late):
			return nil
		case late:
			return fmt.Errorf("SIGKILL does not end the processes %v", living)
		case len(living) > 0:
			time.Sleep(pause)
		}
	}
}

// locate asks a process's other threads if its first, which may end before them, has no namespace.
func locate(pid int, chosen choice) (resident, ended bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	resident, err := chosen(dir + "/ns/net")
	if !hasEnded(err) {
		// The holder may not look at a process outside its user namespace.
		return resident, false
	}
	threads, _ := numbersIn(dir + "/task")
	for _, thread := range threads {
		if resident, err := chosen(dir + "/task/" + strconv.Itoa(thread) + "/ns/net"); err == nil {
			return resident, false
		}
	}
	return false, true
}

func hasEnded(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) }

// numbersIn lists the processes or threads in a directory of /proc.
func numbersIn(path string) (numbers []int, err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}
