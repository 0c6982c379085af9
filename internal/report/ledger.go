package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/internal/host/outdir"
)

const ledgerFile = outdir.LedgerFile

// ErrInUse is why a second command cannot have an output directory. It does not
// wait, since it would then replace the first one's reports before anyone read them.
var ErrInUse = errors.New("another command is using it; give each its own --out")

// ledger lists what Seatrial has put in an output directory, and nothing else
// is ever removed. The command that uses the directory holds a lock on it.
type ledger struct {
	root *os.Root
	file *os.File
	lock *flock.Flock

	mu        sync.Mutex
	inherited []record // What earlier commands left.
}

type record = outdir.Record

func digest(content []byte) string { return outdir.Digest(content) }

func openLedger(dir string) (_ *ledger, err error) {
	l := &ledger{lock: flock.New(filepath.Join(dir, ledgerFile), flock.SetFlag(os.O_RDWR))}
	if l.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if l.file, err = l.root.OpenFile(ledgerFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
		return nil, errors.Join(err, l.root.Close())
	}
	// On a file system without locks, every command counts as alone.
	if locked, noLocks := l.lock.TryLock(); !locked && noLocks == nil {
		return nil, errors.Join(ErrInUse, l.close())
	}
	content, err := l.root.ReadFile(ledgerFile)
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	l.inherited = outdir.ParseLedger(content)
	return l, nil
}

func (l *ledger) close() error { return errors.Join(l.lock.Close(), l.file.Close(), l.root.Close()) }

// compact leaves only the inherited records. It writes over the old ones, which
// needs no room, so that a full disk does not make the findings the user's.
func (l *ledger) compact() error {
	lines, err := encodeRecords(l.inherited)
	if err != nil {
		return err
	}
	file, err := l.root.OpenFile(ledgerFile, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(lines); err == nil {
		err = file.Truncate(int64(len(lines)))
	}
	return errors.Join(err, file.Close())
}

// add appends in one write, so that the lines of two runs do not mix.
func (l *ledger) add(records ...record) error {
	lines, err := encodeRecords(records)
	if err == nil {
		_, err = l.file.Write(lines)
	}
	return err
}

func encodeRecords(records []record) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, r := range records {
		if err := encoder.Encode(r); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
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
