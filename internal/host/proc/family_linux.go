package proc

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func newFamily(leader int, mark string) family {
	status, _ := readStatus(leader)
	return family{leader: leader, mark: mark, born: status.born}
}

// members lists the processes that are in the leader's session, carry its mark,
// or descend from one that does.
func (f family) members() []member {
	var found []status
	others := map[int][]status{}
	self := os.Getpid()
	for _, s := range statusesSince(f.born) {
		if s.session == f.leader || s.parent != self && f.marks(s.pid) {
			found = append(found, s)
		} else {
			others[s.parent] = append(others[s.parent], s)
		}
	}
	var members []member
	for i := 0; i < len(found); i++ {
		s := found[i]
		found = append(found, others[s.pid]...)
		if s.state != 'Z' && s.state != 'X' {
			members = append(members, member{pid: s.pid, halted: s.state == 'T' || s.state == 't' || s.state == 'D'})
		}
	}
	return members
}

func (f family) marks(pid int) bool {
	environment, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return err == nil && bytes.Contains(environment, []byte(f.mark+"\x00"))
}

// status is the part of /proc/PID/stat that places a process in a family. It is
// parsed here because every run's teardown reads it for many processes, and a
// parser of all its fields takes several times as long.
type status struct {
	pid, parent, session int
	state                byte
	born                 uint64
}

// statusesSince lists the processes outside our own session that started at or after born.
func statusesSince(born uint64) []status {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	ours, _ := unix.Getsid(0)
	var statuses []status
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		// Session 0 holds the kernel's threads.
		if session, err := unix.Getsid(pid); err != nil || session == 0 || session == ours {
			continue
		}
		if s, ok := readStatus(pid); ok && s.born >= born {
			statuses = append(statuses, s)
		}
	}
	return statuses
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
	const state, parent, session, born = 0, 1, 3, 19
	if len(fields) <= born {
		return status{}, false
	}
	s := status{pid: pid, state: fields[state][0]}
	s.parent, _ = strconv.Atoi(string(fields[parent]))
	s.session, _ = strconv.Atoi(string(fields[session]))
	s.born, _ = strconv.ParseUint(string(fields[born]), 10, 64)
	return s, true
}
