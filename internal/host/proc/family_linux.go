package proc

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func newFamily(leader int, mark mark) family {
	status, _ := readStatus(leader)
	return family{leader: leader, mark: mark, born: status.born}
}

// members lists the processes that are in the leader's session, carry its mark,
// or descend from one that does.
func (f family) members() []member {
	var found []status
	others := map[int][]status{}
	for s := range statusesSince(f.born) {
		if s.session == f.leader || f.mark.isOn(s.pid) {
			found = append(found, s)
		} else {
			others[s.parent] = append(others[s.parent], s)
		}
	}
	var members []member
	for i := 0; i < len(found); i++ {
		s := found[i]
		found = append(found, others[s.pid]...)
		// A process shows as dead once its first thread is, though others may run.
		if s.state != 'Z' && s.state != 'X' || s.threads > 1 {
			members = append(members, member{pid: s.pid, halted: strings.IndexByte("TtDZX", s.state) >= 0})
		}
	}
	return members
}

// status is the part of /proc/PID/stat that places a process in a family. It is
// parsed here because every run's teardown reads it for many processes, and a
// parser of all its fields takes several times as long.
type status struct {
	pid, parent, session int
	threads              int
	state                byte
	born                 uint64
}

// statusesSince yields the processes outside our own session that started at or after born.
func statusesSince(born uint64) iter.Seq[status] {
	ours, _ := unix.Getsid(0)
	return func(yield func(status) bool) {
		for pid := range allProcesses {
			// Session 0 holds the kernel's threads.
			if session, err := unix.Getsid(pid); err != nil || session == 0 || session == ours {
				continue
			}
			if s, ok := readStatus(pid); ok && s.born >= born && !yield(s) {
				return
			}
		}
	}
}

// allProcesses yields each ID once. It lists them again until none is new, since a
// process may fork and exit between a listing and its turn, as a daemon's parent does.
func allProcesses(yield func(pid int) bool) {
	// On a machine that never stops forking, this many generations are followed.
	const mostListings = 16
	seen := map[int]bool{}
	for range mostListings {
		dir, err := os.Open("/proc")
		if err != nil {
			return
		}
		names, _ := dir.Readdirnames(-1)
		dir.Close()
		known := len(seen)
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil && !seen[pid] {
				if seen[pid] = true; !yield(pid) {
					return
				}
			}
		}
		if len(seen) == known {
			return
		}
	}
}

func readStatus(pid int) (status, bool) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return status{}, false
	}
	defer unix.Close(fd)
	var buffer [1024]byte
	n, err := unix.Read(fd, buffer[:])
	if err != nil {
		return status{}, false
	}
	// The command's name, in parentheses, may hold any character.
	fields := bytes.Fields(buffer[bytes.LastIndexByte(buffer[:n], ')')+1 : n])
	const state, parent, session, threads, born = 0, 1, 3, 17, 19
	if len(fields) <= born {
		return status{}, false
	}
	s := status{pid: pid, state: fields[state][0]}
	s.parent, _ = strconv.Atoi(string(fields[parent]))
	s.session, _ = strconv.Atoi(string(fields[session]))
	s.threads, _ = strconv.Atoi(string(fields[threads]))
	s.born, _ = strconv.ParseUint(string(fields[born]), 10, 64)
	return s, true
}
