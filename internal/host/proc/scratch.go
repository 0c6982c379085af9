package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const (
	// ScratchVariable names the environment variable that says where scratch directories go.
	ScratchVariable = "SEATRIAL_SCRATCH"

	scratchPrefix = "seatrial-scratch-"
)

// Scratch makes a private directory, in memory where there is room. It goes with
// remove, with the harness, or failing both with the next call by any process.
func Scratch() (dir string, remove func() error, err error) {
	if memory := roomyMemoryDir(); memory != "" && os.Getenv(ScratchVariable) == "" {
		return scratchIn(memory)
	}
	return ProgramScratch()
}

// ProgramScratch is Scratch for built programs, which would crowd the memory.
func ProgramScratch() (dir string, remove func() error, err error) {
	if chosen := os.Getenv(ScratchVariable); chosen != "" {
		return scratchIn(chosen)
	}
	return scratchIn(os.TempDir())
}

// SocketScratch is Scratch for a directory whose path leaves room for the name of a Unix socket.
func SocketScratch() (dir string, remove func() error, err error) { return scratchIn("/tmp") }

// ExplainFull adds what to do to an error that comes of a full scratch directory.
func ExplainFull(err error) error {
	// Some libraries keep only the text of a cause.
	if err == nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Contains(err.Error(), ScratchVariable) {
		return err
	}
	return fmt.Errorf("%w (set %s to a directory with more room)", err, ScratchVariable)
}

func scratchIn(parent string) (dir string, remove func() error, err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return "", nil, err
	}
	removeAbandoned(parent)
	var lock *os.File
	for lock == nil {
		if dir, err = os.MkdirTemp(parent, scratchPrefix); err != nil {
			return "", nil, fmt.Errorf("make a scratch directory (%s chooses where): %w", ScratchVariable, err)
		}
		// Until it is locked, another process may take it for abandoned.
		if lock, err = lockDir(dir); err != nil {
			return "", nil, errors.Join(fmt.Errorf("lock %s: %w", dir, err), os.Remove(dir))
		}
	}
	remove = sync.OnceValue(func() error {
		defer lock.Close()
		defer watchdog.forget(dir)
		return RemoveAll(dir)
	})
	if err := watchdog.guard(dir); err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return dir, remove, nil
}

// lockDir returns no file if the directory is locked already, or is gone.
func lockDir(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			if _, err = os.Lstat(dir); err == nil {
				return file, nil
			}
		}
		file.Close()
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// removeAbandoned removes this user's scratch directories whose process has died.
// One that resists is no reason not to start.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if lock, _ := lockDir(dir); lock != nil {
			_ = RemoveAll(dir)
			lock.Close()
		}
	}
}
