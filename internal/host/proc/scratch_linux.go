package proc

import "golang.org/x/sys/unix"

// roomyMemoryDir returns a directory on tmpfs with room for several databases, or "".
// A container may run a program from a volume, so one that forbids that will not do.
func roomyMemoryDir() string {
	const dir, room = "/dev/shm", 4 << 30
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Type != unix.TMPFS_MAGIC || fs.Flags&unix.ST_NOEXEC != 0 || fs.Bavail*uint64(fs.Bsize) < room || unix.Access(dir, unix.W_OK) != nil {
		return ""
	}
	return dir
}
