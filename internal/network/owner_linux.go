package network

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/history"
)

// owners returns the parties that may own a socket. There are several if they
// share a process, or if the socket is nowhere to be seen and several processes
// of its user hide their descriptors.
func owners(s socket, processes []*process) []history.Party {
	target := fmt.Sprintf("socket:[%d]", s.inode)
	var hiding []int
	search := func(families map[int][]int) []history.Party {
		for root, members := range families {
			for _, pid := range members {
				found, err := holds(pid, target)
				if found {
					return partiesOf(processes, root)
				}
				if errors.Is(err, os.ErrPermission) && runsAs(pid, s.uid) {
					hiding = append(hiding, root)
				}
			}
		}
		return nil
	}

	// Most connections come from a registered process itself, which spares listing the host's.
	roots := map[int][]int{}
	for _, p := range processes {
		roots[p.pid] = []int{p.pid}
	}
	if parties := search(roots); parties != nil {
		return parties
	}
	delete(roots, os.Getpid())
	if parties := search(relatives(roots)); parties != nil {
		return parties
	}
	return partiesOf(processes, hiding...)
}

func partiesOf(processes []*process, pids ...int) []history.Party {
	var parties []history.Party
	for _, p := range processes {
		if slices.Contains(pids, p.pid) && !slices.Contains(parties, p.party) {
			parties = append(parties, p.party)
		}
	}
	return parties
}

// holds reports whether one of a process's descriptors links to target.
func holds(pid int, target string) (bool, error) {
	dir, err := os.Open(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		return false, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return false, err
	}
	fd, buffer := int(dir.Fd()), make([]byte, len(target)+1)
	// A new socket tends to have a high number.
	for _, name := range slices.Backward(names) {
		n, err := unix.Readlinkat(fd, name, buffer)
		if errors.Is(err, os.ErrPermission) {
			return false, err
		}
		if err == nil && string(buffer[:n]) == target {
			return true, nil
		}
	}
	return false, nil
}

// runsAs reports whether a live process has the given user. A zombie's
// descriptors are closed to everyone, but it has none.
func runsAs(pid int, uid uint32) bool {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	status, err := p.NewStatus()
	return err == nil && status.VmSize > 0 && status.UIDs[1] == uint64(uid)
}

// relatives returns, for each root, its descendants and the rest of its process group.
func relatives(roots map[int][]int) map[int][]int {
	if len(roots) == 0 {
		return nil
	}
	all, err := procfs.AllProcs()
	if err != nil {
		return nil
	}
	stats := make(map[int]procfs.ProcStat, len(all))
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			stats[p.PID] = stat
		}
	}
	families := map[int][]int{}
	for pid := range stats {
		// The listing is no snapshot, so a reused number could make the ancestry a cycle.
		for ancestor, depth := pid, 0; ancestor > 1 && depth < len(stats); ancestor, depth = stats[ancestor].PPID, depth+1 {
			root := ancestor
			if roots[root] == nil {
				root = stats[ancestor].PGRP
			}
			if roots[root] != nil {
				if pid != root {
					families[root] = append(families[root], pid)
				}
				break
			}
		}
	}
	return families
}
