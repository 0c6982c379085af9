package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

const ledgerFile = ".seatrial"

// ledger lists what Seatrial has put in an output directory, and nothing else
// is ever removed. Every command that uses the directory holds a shared lock
// on it, and only one that finds itself alone clears anything.
type ledger struct {
	root *os.Root
	file *os.File
	lock *flock.Flock

	mu        sync.Mutex
	inherited []record // What earlier commands left, if this one began alone.
}

// record is a line of the ledger.
type record struct {
	// Name is a file or directory, relative to the output directory. Parents come first.
	Name string `json:"name"`
	// SHA256 is set for a file that a user may edit, which makes it theirs.
	SHA256 string `json:"sha256,omitempty"`
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// openLedger calls alone if no other command is using the directory, and keeps others out meanwhile.
func openLedger(dir string, alone func(*ledger) error) (_ *ledger, err error) {
	l := &ledger{lock: flock.New(filepath.Join(dir, ledgerFile), flock.SetFlag(os.O_RDWR))}
	if l.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if l.file, err = l.root.OpenFile(ledgerFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
		return nil, errors.Join(err, l.root.Close())
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, l.close())
		}
	}()

	// On a file system without locks, every command counts as alone.
	locked, noLocks := l.lock.TryLock()
	if locked || noLocks != nil {
		if err := l.read(); err != nil {
			return nil, err
		}
		if err := errors.Join(alone(l), l.rewrite(), l.lock.Unlock()); err != nil {
			return nil, err
		}
	}
	if noLocks == nil {
		if err := l.lock.RLock(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *ledger) close() error { return errors.Join(l.lock.Close(), l.file.Close(), l.root.Close()) }

func (l *ledger) read() error {
	content, err := l.root.ReadFile(ledgerFile)
	for line := range bytes.Lines(content) {
		// A command that was killed may have left half a line.
		var r record
		if json.Unmarshal(line, &r) == nil && filepath.IsLocal(r.Name) {
			l.inherited = append(l.inherited, r)
		}
	}
	return err
}

func (l *ledger) rewrite() error {
	if err := l.file.Truncate(0); err != nil {
		return err
	}
	return l.add(l.inherited...)
}

// add appends in one write, so that the lines of two processes do not mix.
func (l *ledger) add(records ...record) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, r := range records {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	_, err := l.file.Write(lines.Bytes())
	return err
}

// remove removes what earlier commands left, if chosen picks it and it is as they
// left it. A directory that holds anything else stays.
func (l *ledger) remove(chosen func(name string) bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kept []record
	for _, r := range slices.Backward(l.inherited) {
		if r.SHA256 != "" {
			if content, err := l.root.ReadFile(r.Name); err != nil || digest(content) != r.SHA256 {
				continue
			}
		}
		if !chosen(r.Name) {
			kept = append(kept, r)
			continue
		}
		if err := l.root.Remove(r.Name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
	}
	slices.Reverse(kept)
	l.inherited = kept
	return nil
}
