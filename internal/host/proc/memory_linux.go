package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// MemoryOver reports whether processes together hold more than limit bytes that the kernel
// could not reclaim without swap, and if so how many. A page that several share counts once,
// and a page of a file never: not even in a tmpfs, which may stand for a disk here.
//
// It looks closer only while a cheaper and higher estimate is over the limit.
func MemoryOver(pids []int, limit int64) (used int64, over bool) {
	for _, pid := range pids {
		status := readProc(pid, "status")
		used += sizeOf(status, "RssAnon") + sizeOf(status, "RssShmem")
	}
	if used <= limit {
		return 0, false
	}
	pids = slices.DeleteFunc(slices.Clone(pids), borrowsMemory)
	var private, shared int64
	for _, pid := range pids {
		rollup := readProc(pid, "smaps_rollup")
		private += max(sizeOf(rollup, "Pss_Anon")-sizeOf(rollup, "LazyFree"), 0)
		shared += sizeOf(rollup, "Pss_Shmem")
	}
	if used = private; private <= limit && private+shared > limit {
		for _, pid := range pids {
			used += sharedAnonymous(readProc(pid, "smaps"))
		}
	}
	return used, used > limit
}

// readProc gives nothing for a process that has gone, or that we may not look into.
func readProc(pid int, name string) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(text)
}

// sizeOf reads a line such as "RssAnon: 12 kB", in bytes. It is not the text's first.
func sizeOf(text, name string) int64 {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	number, _, _ := strings.Cut(rest, "kB")
	size, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return size << 10
}

// borrowsMemory is true of a child between vfork and exec, which shows all its parent's memory as its own.
func borrowsMemory(pid int) bool {
	const kcmpVM = 1
	status, _ := readStatus(pid)
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(pid), uintptr(status.parent), kcmpVM, 0, 0, 0)
	return errno == 0 && order == 0
}

// sharedAnonymous is a process's share of the shared mappings that no file is behind.
func sharedAnonymous(smaps string) (size int64) {
	counts := false
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			counts = len(fields) > 5 && strings.HasSuffix(fields[1], "s") &&
				slices.ContainsFunc([]string{"/dev/zero", "/SYSV", "/memfd:", "[anon_shmem:"}, func(prefix string) bool { return strings.HasPrefix(fields[5], prefix) })
		case counts:
			size += sizeOf("\n"+line, "Pss")
		}
	}
	return size
}
