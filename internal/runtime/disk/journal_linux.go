package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pageSize = 4096
	// writeBackAfter is when Linux writes out by itself what nobody has synced.
	writeBackAfter = 30 * time.Second
)

// journal knows how to undo all that is not durable in a directory. A file's content
// becomes durable when that file is synced. Names do so in order, at any sync, as in ext4.
type journal struct {
	// trash holds the files whose removal is not durable. It is on the directory's file system.
	trash string
	kept  int

	// files are by inode number, and names are oldest first.
	files map[uint64]*unsyncedFile
	names []nameChange
}

// unsyncedFile is a file as it was at its last sync.
type unsyncedFile struct {
	fd   int
	size int64
	// pages holds, by offset, those below size that have changed. A page of zeros is nil.
	pages   map[int64][]byte
	changed time.Time
}

// nameChange is one creation, removal or renaming.
type nameChange struct {
	at   time.Time
	undo func() error
	// kept is the file in the trash that undo needs, if any.
	kept string
}

var zeroPage [pageSize]byte

// preserve comes before a change to the bytes from one offset to another of a file, which is open for reading and writing.
func (j *journal) preserve(fd int, stat *unix.Stat_t, from, to int64) error {
	file := j.files[stat.Ino]
	if file == nil {
		own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		file = &unsyncedFile{fd: own, size: stat.Size, pages: map[int64][]byte{}}
		j.files[stat.Ino] = file
	}
	file.changed = time.Now()
	for offset := from &^ (pageSize - 1); offset < min(to, file.size); offset += pageSize {
		if _, saved := file.pages[offset]; saved {
			continue
		}
		page := make([]byte, pageSize)
		if _, err := unix.Pread(fd, page, offset); err != nil {
			return err
		}
		if bytes.Equal(page, zeroPage[:]) {
			page = nil
		}
		file.pages[offset] = page
	}
	return nil
}

// record notes a change of names that has been made.
func (j *journal) record(change nameChange) {
	change.at = time.Now()
	j.names = append(j.names, change)
}

// remove has an action take away what is at a path, if anything is, and returns how to put that back.
func (j *journal) remove(path string, action func() error) (nameChange, error) {
	var stat unix.Stat_t
	change := nameChange{undo: func() error { return nil }}
	switch err := unix.Lstat(path, &stat); {
	case errors.Is(err, unix.ENOENT):
	case err != nil:
		return change, err
	case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
		// Only an empty directory can be removed.
		change.undo = func() error {
			return errors.Join(unix.Mkdir(path, 0o700), unix.Chown(path, int(stat.Uid), int(stat.Gid)), unix.Chmod(path, stat.Mode&0o7777))
		}
	default:
		j.kept++
		kept := filepath.Join(j.trash, strconv.Itoa(j.kept))
		if err := unix.Link(path, kept); err != nil {
			return change, err
		}
		change = nameChange{kept: kept, undo: func() error { return unix.Rename(kept, path) }}
	}
	err := action()
	if err != nil {
		change.forget()
	}
	return change, err
}

func (c nameChange) forget() {
	if c.kept != "" {
		_ = unix.Unlink(c.kept) // The trash goes with the run.
	}
}

// sync makes one file durable, and all names.
func (j *journal) sync(inode uint64) {
	j.forgetFile(inode)
	j.forgetNames(len(j.names))
}

// writeBack makes durable all that has not changed since a given time.
func (j *journal) writeBack(before time.Time) {
	for inode, file := range j.files {
		if !file.changed.After(before) {
			j.forgetFile(inode)
		}
	}
	old := 0
	for old < len(j.names) && !j.names[old].at.After(before) {
		old++
	}
	j.forgetNames(old)
}

func (j *journal) forgetFile(inode uint64) {
	if file := j.files[inode]; file != nil {
		_ = unix.Close(file.fd)
		delete(j.files, inode)
	}
}

func (j *journal) forgetNames(count int) {
	for _, change := range j.names[:count] {
		change.forget()
	}
	j.names = slices.Delete(j.names, 0, count)
}

// rollBack leaves only what is durable.
func (j *journal) rollBack() (err error) {
	for _, file := range j.files {
		err = errors.Join(err, file.restore())
	}
	for _, change := range slices.Backward(j.names) {
		// The harness, which works beneath the journal, may have made or removed the name since.
		if failure := change.undo(); !errors.Is(failure, fs.ErrNotExist) && !errors.Is(failure, fs.ErrExist) {
			err = errors.Join(err, failure)
		}
	}
	j.writeBack(time.Now())
	return err
}

func (f *unsyncedFile) restore() error {
	for offset, page := range f.pages {
		if page == nil {
			if unix.Fallocate(f.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, pageSize) == nil {
				continue
			}
			page = zeroPage[:]
		}
		if _, err := unix.Pwrite(f.fd, page, offset); err != nil {
			return os.NewSyscallError("pwrite", err)
		}
	}
	return os.NewSyscallError("ftruncate", unix.Ftruncate(f.fd, f.size))
}
