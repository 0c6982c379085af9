package disk

import (
	"context"
	"math"
	"os"
	"strconv"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// handle is an open file. It does not embed the loopback's, whose other ways to write would bypass the journal.
type handle struct {
	volume  *volume
	fd      int
	beneath *fs.LoopbackFile
}

var _ interface {
	fs.FileReader
	fs.FileWriter
	fs.FileAllocater
	fs.FileGetattrer
	fs.FileLseeker
	fs.FileFlusher
	fs.FileReleaser
} = (*handle)(nil)

func newHandle(v *volume, fd int) *handle {
	return &handle{volume: v, fd: fd, beneath: fs.NewLoopbackFileFromOS(os.NewFile(uintptr(fd), ""))}
}

// path leads to the file even if it has no name.
func (h *handle) path() string { return "/proc/self/fd/" + strconv.Itoa(h.fd) }

func (h *handle) Read(ctx context.Context, into []byte, offset int64) (fuse.ReadResult, syscall.Errno) {
	if errno := h.volume.transfer(ctx, func() error { return nil }); errno != 0 {
		return nil, errno
	}
	return h.beneath.Read(ctx, into, offset)
}

func (h *handle) Write(ctx context.Context, data []byte, offset int64) (uint32, syscall.Errno) {
	written := 0
	errno := h.volume.transfer(ctx, func() error {
		var stat unix.Stat_t
		end := offset + int64(len(data))
		err := unix.Fstat(h.fd, &stat)
		if err == nil {
			err = h.volume.makeRoom(h.fd, &stat, offset, end)
		}
		if err == nil {
			err = h.volume.journal.preserve(h.fd, &stat, offset, end)
		}
		if err == nil {
			written, err = unix.Pwrite(h.fd, data, offset)
		}
		return err
	})
	return uint32(max(written, 0)), errno
}

func (h *handle) Allocate(ctx context.Context, offset, length uint64, mode uint32) syscall.Errno {
	return h.volume.transfer(ctx, func() error {
		var stat unix.Stat_t
		from, to := int64(offset), int64(offset+length)
		err := unix.Fstat(h.fd, &stat)
		if err == nil && mode&unix.FALLOC_FL_PUNCH_HOLE == 0 {
			err = h.volume.makeRoom(h.fd, &stat, from, to)
		}
		if mode&^unix.FALLOC_FL_KEEP_SIZE == 0 {
			// No byte changes, though the size may.
			from, to = 0, 0
		}
		if err == nil {
			err = h.volume.journal.preserve(h.fd, &stat, from, to)
		}
		if err == nil {
			err = unix.Fallocate(h.fd, mode, int64(offset), int64(length))
		}
		return err
	})
}

// truncate takes no room, since what it adds is a hole. The caller holds mu.
func (v *volume) truncate(path string, size int64) error {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if err := v.journal.preserve(fd, &stat, size, math.MaxInt64); err != nil {
		return err
	}
	return unix.Ftruncate(fd, size)
}

func (h *handle) Getattr(ctx context.Context, out *fuse.AttrOut) syscall.Errno {
	return h.beneath.Getattr(ctx, out)
}

func (h *handle) Lseek(ctx context.Context, offset uint64, whence uint32) (uint64, syscall.Errno) {
	return h.beneath.Lseek(ctx, offset, whence)
}

// Flush tells the kernel not to ask again: closing a file syncs nothing.
func (*handle) Flush(context.Context) syscall.Errno { return unix.ENOSYS }

func (h *handle) Release(ctx context.Context) syscall.Errno { return h.beneath.Release(ctx) }
