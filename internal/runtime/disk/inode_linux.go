package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// inode is a file or a directory of a volume. It leaves to the loopback what changes nothing.
type inode struct {
	*fs.LoopbackNode
	volume *volume
}

var _ interface {
	fs.NodeWrapChilder
	fs.NodeCreater
	fs.NodeOpener
	fs.NodeMkdirer
	fs.NodeMknoder
	fs.NodeSymlinker
	fs.NodeLinker
	fs.NodeUnlinker
	fs.NodeRmdirer
	fs.NodeRenamer
	fs.NodeSetattrer
	fs.NodeFsyncer
	fs.NodeStatfser
	fs.NodeStatxer
	fs.NodeOpendirHandler
} = (*inode)(nil)

func (n *inode) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	return &inode{LoopbackNode: child.(*fs.LoopbackNode), volume: n.volume}
}

// beneath gives the path of a child, or without a name the inode's own, in the directory beneath the mount.
func (n *inode) beneath(name string) string {
	return filepath.Join(n.volume.dir, n.Path(n.Root()), name)
}

// add makes a new name.
func (n *inode) add(ctx context.Context, name string, out *fuse.EntryOut, create func(path string) error) (*fs.Inode, syscall.Errno) {
	if errno := n.volume.do(func() error {
		path := n.beneath(name)
		err := create(path)
		if err == nil {
			n.volume.journal.record(nameChange{undo: func() error { return os.RemoveAll(path) }})
		}
		return err
	}); errno != 0 {
		return nil, errno
	}
	return n.Lookup(ctx, name, out)
}

// addOwned is add for a new file, which is the caller's.
func (n *inode) addOwned(ctx context.Context, name string, out *fuse.EntryOut, create func(path string) error) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error {
		var parent unix.Stat_t
		if err := unix.Stat(filepath.Dir(path), &parent); err != nil {
			return err
		}
		if err := create(path); err != nil {
			return err
		}
		caller, _ := fuse.FromContext(ctx)
		group := int(caller.Gid)
		if parent.Mode&unix.S_ISGID != 0 {
			group = -1
		}
		return unix.Lchown(path, int(caller.Uid), group)
	})
}

func (n *inode) Create(ctx context.Context, name string, _, mode uint32, out *fuse.EntryOut) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	fd := -1
	child, errno := n.addOwned(ctx, name, out, func(path string) (err error) {
		fd, err = unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode&0o7777)
		return err
	})
	if errno != 0 {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
		return nil, nil, 0, errno
	}
	return child, newHandle(n.volume, fd), 0, 0
}

// Open passes on no flag: the kernel sees to appending and truncating, and follows a write under O_SYNC with a sync.
func (n *inode) Open(_ context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	// The journal reads what a write is about to replace.
	access := unix.O_RDWR
	if flags&unix.O_ACCMODE == unix.O_RDONLY {
		access = unix.O_RDONLY
	}
	fd, err := unix.Open(n.beneath(""), access|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, 0, fs.ToErrno(err)
	}
	return newHandle(n.volume, fd), 0, 0
}

// Tmpfile is refused, as by many file systems, so that every file has a name for the journal.
func (*inode) Tmpfile(context.Context, uint32, uint32, *fuse.EntryOut) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	return nil, nil, 0, unix.EOPNOTSUPP
}

func (n *inode) Mkdir(ctx context.Context, name string, mode uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.addOwned(ctx, name, out, func(path string) error {
		if n.volume.meets(Full) {
			return unix.ENOSPC
		}
		return unix.Mkdir(path, mode)
	})
}

func (n *inode) Mknod(ctx context.Context, name string, mode, device uint32, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.addOwned(ctx, name, out, func(path string) error { return unix.Mknod(path, mode, int(device)) })
}

func (n *inode) Symlink(ctx context.Context, target, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.addOwned(ctx, name, out, func(path string) error { return unix.Symlink(target, path) })
}

func (n *inode) Link(ctx context.Context, target fs.InodeEmbedder, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return n.add(ctx, name, out, func(path string) error { return unix.Link(target.(*inode).beneath(""), path) })
}

func (n *inode) Unlink(_ context.Context, name string) syscall.Errno {
	return n.remove(name, unix.Unlink)
}

func (n *inode) Rmdir(_ context.Context, name string) syscall.Errno {
	return n.remove(name, unix.Rmdir)
}

func (n *inode) remove(name string, remove func(path string) error) syscall.Errno {
	return n.volume.do(func() error {
		path := n.beneath(name)
		change, err := n.volume.journal.remove(path, func() error { return remove(path) })
		if err == nil {
			n.volume.journal.record(change)
		}
		return err
	})
}

func (n *inode) Rename(_ context.Context, name string, newParent fs.InodeEmbedder, newName string, flags uint32) syscall.Errno {
	return n.volume.do(func() error {
		from, to := n.beneath(name), newParent.(*inode).beneath(newName)
		rename := func() error { return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, uint(flags)) }
		if flags&unix.RENAME_EXCHANGE != 0 {
			err := rename()
			if err == nil {
				n.volume.journal.record(nameChange{undo: rename})
			}
			return err
		}
		replaced, err := n.volume.journal.remove(to, rename)
		if err == nil {
			n.volume.journal.record(nameChange{kept: replaced.kept, undo: func() error { return errors.Join(unix.Rename(to, from), replaced.undo()) }})
		}
		return err
	})
}

// Setattr journals the size. Owners, modes and times are durable at once.
func (n *inode) Setattr(ctx context.Context, file fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	var beneath fs.FileHandle
	open, isOpen := file.(*handle)
	if isOpen {
		beneath = open.beneath
	}
	return n.volume.do(func() error {
		if size, resized := in.GetSize(); resized {
			path := n.beneath("")
			if isOpen {
				path = open.path()
			}
			if err := n.volume.truncate(path, int64(size)); err != nil {
				return err
			}
			in.Valid &^= fuse.FATTR_SIZE
		}
		if errno := n.LoopbackNode.Setattr(ctx, beneath, in, out); errno != 0 {
			return errno
		}
		return nil
	})
}

// Fsync is called for directories too.
func (n *inode) Fsync(ctx context.Context, file fs.FileHandle, _ uint32) syscall.Errno {
	var stat unix.Stat_t
	if open, isOpen := file.(*handle); isOpen {
		if err := unix.Fstat(open.fd, &stat); err != nil {
			return fs.ToErrno(err)
		}
	}
	return n.volume.sync(ctx, stat.Ino)
}

func (n *inode) OpendirHandle(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	opened, _, errno := n.LoopbackNode.OpendirHandle(ctx, flags)
	if errno != 0 {
		return nil, 0, errno
	}
	return directory{opened.(listing)}, 0, 0
}

// directory hides the loopback's own way to sync one, so that the inode is asked.
type directory struct{ listing }

type listing interface {
	fs.FileReaddirenter
	fs.FileSeekdirer
	fs.FileReleasedirer
}

func (n *inode) Statfs(ctx context.Context, out *fuse.StatfsOut) syscall.Errno {
	errno := n.Root().Operations().(*inode).LoopbackNode.Statfs(ctx, out)
	n.volume.describe(out)
	return errno
}

// Statx has the kernel use Getattr, which also serves a file that is open and has been removed.
func (*inode) Statx(context.Context, fs.FileHandle, uint32, uint32, *fuse.StatxOut) syscall.Errno {
	return unix.ENOSYS
}
