package disk

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// upkeepInterval is how often a volume in use is measured, and its old changes written back.
	upkeepInterval = time.Second
	// killCheckInterval is how often a request that is held up looks whether its caller has been killed.
	killCheckInterval = 5 * time.Millisecond
)

// volume is the state of one mount.
type volume struct {
	dir string
	// felt and overflowed are the server's, and outlast the mount.
	felt, overflowed *sync.Map

	// mu is held throughout each change, so that the journal has them in order.
	mu      sync.Mutex
	journal journal
	faults  []fault
	// size is 0 for no limit. used may be too high, but is measured again before it refuses anything.
	size, used          int64
	measured, writtenAt time.Time
	// frozen says that the power is off, and gone that the volume has been unmounted.
	frozen, gone bool
}

// meets reports whether a trouble is in force, which has then been felt. The caller holds mu.
func (v *volume) meets(trouble Trouble) (met bool) {
	for _, f := range v.faults {
		if f.Trouble == trouble {
			v.felt.Store(f.ID, true)
			met = true
		}
	}
	return met
}

// do runs an operation under the lock, unless the disk is out of order.
func (v *volume) do(operation func() error) syscall.Errno {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.gone || v.meets(Broken) {
		return unix.EIO
	}
	if now := time.Now(); !v.frozen && now.Sub(v.writtenAt) > upkeepInterval {
		v.writtenAt = now
		v.journal.writeBack(now.Add(-writeBackAfter))
	}
	return fusefs.ToErrno(operation())
}

// transfer is do for a read or a write, which a slow disk holds up.
func (v *volume) transfer(ctx context.Context, operation func() error) syscall.Errno {
	began := time.Now()
	if !v.holdWhile(ctx, func() bool { return time.Since(began) < v.delay() }) {
		return unix.EINTR
	}
	return v.do(operation)
}

// delay is that of all the faults together. The caller holds mu.
func (v *volume) delay() (total time.Duration) {
	if v.meets(Slow) {
		for _, f := range v.faults {
			total += f.Delay
		}
	}
	return total
}

// sync never succeeds once the power is off: its caller waits to be killed.
func (v *volume) sync(ctx context.Context, inode uint64) syscall.Errno {
	late := false
	errno := v.transfer(ctx, func() error {
		if late = v.frozen; !late {
			v.journal.sync(inode)
		}
		return nil
	})
	if late {
		v.holdWhile(ctx, func() bool { return true })
		return unix.EIO
	}
	return errno
}

// holdWhile keeps a request waiting as long as a condition, which is judged under the
// lock, holds. Not even SIGKILL ends a process whose request has no answer, so it gives up,
// and reports false, once the caller has been killed. Other signals do not interrupt a disk.
func (v *volume) holdWhile(ctx context.Context, condition func() bool) bool {
	caller, _ := fuse.FromContext(ctx)
	// The kernel's own requests write back mapped pages, for which a dying process may wait.
	if caller == nil || caller.Pid == 0 {
		return true
	}
	for {
		v.mu.Lock()
		held := !v.gone && condition()
		v.mu.Unlock()
		if !held {
			return true
		}
		if isKilled(caller.Pid) {
			return false
		}
		time.Sleep(killCheckInterval)
	}
}

// isKilled reports whether a thread has ended, is ending, or has SIGKILL pending.
func isKilled(thread uint32) bool {
	// The fields are counted from the one after the command's name. See proc_pid_stat(5).
	const flagsField, pendingField, exiting = 6, 28, 0x4
	id := strconv.Itoa(int(thread))
	stat, err := os.ReadFile("/proc/" + id + "/task/" + id + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) <= pendingField {
		return true
	}
	flags, _ := strconv.ParseUint(string(fields[flagsField]), 10, 64)
	pending, _ := strconv.ParseUint(string(fields[pendingField]), 10, 64)
	return flags&exiting != 0 || pending&(1<<(unix.SIGKILL-1)) != 0
}

// reserve takes room for so many more bytes. The caller holds mu.
func (v *volume) reserve(bytes int64) error {
	if v.size == 0 || bytes <= 0 {
		return nil
	}
	if v.used+bytes > v.size || time.Since(v.measured) > upkeepInterval {
		v.measure()
	}
	if v.used+bytes > v.size {
		v.overflowed.Store(v.dir, true)
		return unix.ENOSPC
	}
	v.used += bytes
	return nil
}

// makeRoom comes before a file gets data from one offset to another. The caller holds mu.
func (v *volume) makeRoom(fd int, stat *unix.Stat_t, from, to int64) error {
	if to > stat.Size && v.meets(Full) {
		return unix.ENOSPC
	}
	if v.size == 0 {
		return nil
	}
	roundUp := func(offset int64) int64 { return (offset + pageSize - 1) &^ (pageSize - 1) }
	// The file has its pages up to its end or, if it is sparse, up to the next hole.
	allocated := max(stat.Size, stat.Blocks*512)
	if stat.Blocks*512 < stat.Size {
		if hole, err := unix.Seek(fd, from, unix.SEEK_HOLE); err == nil {
			allocated = hole
		}
	}
	return v.reserve(roundUp(to) - max(roundUp(allocated), from&^(pageSize-1)))
}

// measure adds up the files, since the harness adds and removes some too. The caller holds mu.
func (v *volume) measure() {
	v.used, v.measured = 0, time.Now()
	seen := map[uint64]bool{}
	// What cannot be read has just gone.
	_ = filepath.WalkDir(v.dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG && !seen[stat.Ino] {
			seen[stat.Ino] = true
			v.used += stat.Blocks * 512
		}
		return nil
	})
}

// describe corrects what the file system beneath says of its room.
func (v *volume) describe(out *fuse.StatfsOut) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.size > 0 {
		v.measure()
		free := uint64(max(v.size-v.used, 0) / pageSize)
		out.Bsize, out.Frsize, out.Blocks, out.Bfree, out.Bavail = pageSize, pageSize, uint64(v.size/pageSize), free, free
	}
	if v.meets(Full) {
		out.Bfree, out.Bavail = 0, 0
	}
}
