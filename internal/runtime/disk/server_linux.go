package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const device = "/dev/fuse"

// server is all the mounts of one run.
type server struct {
	// dir holds the volumes' trash.
	dir string
	// mounting takes work for the one thread that sees the mounts.
	mounting chan func()
	volumes  map[string]*volume

	felt, overflowed sync.Map
}

// serve answers requests until its input ends.
func serve(args []string) error {
	// The kernel has applied the caller's.
	unix.Umask(0)
	s := &server{dir: args[0], mounting: make(chan func()), volumes: map[string]*volume{}}
	go func() {
		runtime.LockOSThread()
		for work := range s.mounting {
			work()
		}
	}()
	var answer reply
	err := s.amongMounts(func() error {
		answer.Namespace = fmt.Sprintf("/proc/%d/task/%d/ns/mnt", os.Getpid(), unix.Gettid())
		return os.NewSyscallError("unshare", unix.Unshare(unix.CLONE_FS|unix.CLONE_NEWNS))
	})
	for requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdin); ; {
		if err != nil {
			answer.Error = err.Error()
		}
		var asked request
		if replies.Encode(answer) != nil || requests.Decode(&asked) != nil {
			return nil
		}
		answer, err = s.answer(asked)
	}
}

func (s *server) amongMounts(work func() error) error {
	done := make(chan error)
	s.mounting <- func() { done <- work() }
	return <-done
}

func (s *server) answer(asked request) (answer reply, err error) {
	switch asked.Op {
	case opMount:
		return answer, s.mount(asked)
	case opFreeze:
		s.freeze(asked.Dirs)
		return answer, nil
	case opReport:
		for id := range s.felt.Range {
			answer.Felt = append(answer.Felt, id.(int))
		}
		for dir := range s.overflowed.Range {
			answer.Overflowed = append(answer.Overflowed, dir.(string))
		}
		return answer, nil
	}
	v := s.volumes[asked.Dir]
	if v == nil {
		return answer, fmt.Errorf("%s is not mounted", asked.Dir)
	}
	if asked.Op == opUnmount {
		return answer, s.unmount(v)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if asked.Op == opAdjust {
		v.size, v.faults = asked.Size, asked.Faults
	} else {
		v.journal.writeBack(time.Now())
	}
	return answer, nil
}

func (s *server) mount(asked request) error {
	var stat unix.Stat_t
	if err := unix.Stat(asked.Dir, &stat); err != nil {
		return &os.PathError{Op: "stat", Path: asked.Dir, Err: err}
	}
	trash, err := os.MkdirTemp(s.dir, "trash-")
	if err != nil {
		return err
	}
	v := &volume{
		dir: asked.Dir, size: asked.Size, faults: asked.Faults, felt: &s.felt, overflowed: &s.overflowed,
		journal: journal{trash: trash, files: map[uint64]*unsyncedFile{}},
	}
	fd, err := unix.Open(device, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: device, Err: err}
	}
	const largestRequest = 128 << 10
	if err := s.amongMounts(func() error {
		options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions,max_read=%d", fd, largestRequest)
		return unix.Mount("seatrial", v.dir, "fuse", unix.MS_NOSUID|unix.MS_NODEV, options)
	}); err != nil {
		return errors.Join(os.NewSyscallError("mount fuse", err), unix.Close(fd))
	}
	root := &inode{LoopbackNode: &fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: v.dir, Dev: stat.Dev}}, volume: v}
	// Names are not cached, since the harness changes some beneath the mount. Looking one up renews its attributes.
	if _, err := fs.Mount(fmt.Sprintf("/dev/fd/%d", fd), root, &fs.Options{
		AttrTimeout: new(time.Second), NullPermissions: true,
		MountOptions: fuse.MountOptions{
			MaxWrite: largestRequest, DisableXAttrs: true, DisableSplice: true, DisableReadDirPlus: true, Logger: log.New(io.Discard, "", 0),
		},
	}); err != nil {
		return err
	}
	s.volumes[v.dir] = v
	return nil
}

// freeze holds all the volumes' locks together, so that it comes at one instant for all.
func (s *server) freeze(dirs []string) {
	for _, dir := range dirs {
		if v := s.volumes[dir]; v != nil {
			v.mu.Lock()
			defer v.mu.Unlock()
			if !v.frozen {
				v.journal.writeBack(time.Now().Add(-writeBackAfter))
			}
			v.frozen = true
		}
	}
}

// unmount takes the kernel's cache away with the mount. Other programs of the run may
// have inherited a copy of that, through which nothing can be changed any more.
func (s *server) unmount(v *volume) (err error) {
	delete(s.volumes, v.dir)
	v.mu.Lock()
	v.gone = true
	if v.frozen {
		err = v.journal.rollBack()
	}
	v.journal.writeBack(time.Now())
	v.mu.Unlock()
	return errors.Join(err, os.RemoveAll(v.journal.trash), s.amongMounts(func() error {
		// Forcing ends the copies too, but older kernels leave that to the machine's root.
		err := unix.Unmount(v.dir, unix.MNT_DETACH|unix.MNT_FORCE)
		if errors.Is(err, unix.EPERM) {
			err = unix.Unmount(v.dir, unix.MNT_DETACH)
		}
		// The mount has gone already if its directory has.
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINVAL) {
			return nil
		}
		return os.NewSyscallError("umount", err)
	}))
}

// Available says why this host cannot have disks, as far as that shows without mounting one.
func Available() error {
	file, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("it needs FUSE (%w); allow that with `sudo modprobe fuse && sudo chmod 666 %s`, or `--device %[2]s` in Docker", err, device)
	}
	return file.Close()
}
