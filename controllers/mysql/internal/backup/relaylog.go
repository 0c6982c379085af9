package backup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// moveLog gives a relay log's files another base name, and returns their paths in order.
func moveLog(from, to string) (moved []string, err error) {
	files, err := filepath.Glob(from + ".[0-9]*")
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no relay log %s", from)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return nil, err
	}
	for _, file := range files {
		moved = append(moved, to+filepath.Ext(file))
		if err := os.Rename(file, moved[len(moved)-1]); err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// All that is read of a log's format. An event begins with its time in seconds (4 bytes), its
// type (1), a server_id (4) and its size (4). A transaction begins with an event that has its GTID.
const (
	magic      = "\xfebin"
	headerSize = 19
	typeAt     = 4
	sizeAt     = 9

	gtidEvent       = 33
	taggedGTIDEvent = 42
	// stampsAt is where a gtidEvent has the time of the commit on the server that logged it. If the
	// highest bit of that is set, the time on the primary follows. Both are in microseconds.
	stampsAt  = headerSize + 42
	stampSize = 7
	stampFlag = 1 << 55
)

// findEnd returns where the transactions begin that are all later than a time, or nil if the last is not.
// Those of two primaries need not be in the order of their times.
func findEnd(files []string, at time.Time) (end *mysqld.Place, err error) {
	for _, file := range files {
		err := eachTransaction(file, func(offset int64, committed time.Time) {
			if !committed.After(at) {
				end = nil
			} else if end == nil {
				end = &mysqld.Place{File: filepath.Base(file), Offset: offset}
			}
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", filepath.Base(file), err)
		}
	}
	return end, nil
}

func eachTransaction(path string, visit func(offset int64, committed time.Time)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	log := bufio.NewReader(file)
	if head, _ := log.Peek(len(magic)); string(head) != magic {
		return errors.New("it is not a plain relay log")
	}
	for offset, size := int64(0), len(magic); ; {
		if _, err := log.Discard(size); err != nil {
			return fmt.Errorf("the event at %d is cut short: %w", offset, err)
		}
		offset += int64(size)
		event, err := log.Peek(stampsAt + 2*stampSize)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(event) == 0:
			return nil
		case len(event) < headerSize || event[typeAt] == gtidEvent && err != nil && len(event) < stampsAt+stampSize:
			return fmt.Errorf("the event at %d is cut short", offset)
		case event[typeAt] == gtidEvent:
			visit(offset, commitTime(event[stampsAt:]))
		case event[typeAt] == taggedGTIDEvent:
			visit(offset, time.Unix(int64(binary.LittleEndian.Uint32(event)), 0))
		}
		if size = int(binary.LittleEndian.Uint32(event[sizeAt:])); size < headerSize {
			return fmt.Errorf("the event at %d has a size of %d", offset, size)
		}
	}
}

func commitTime(stamps []byte) time.Time {
	var stamp [8]byte
	copy(stamp[:stampSize], stamps)
	if binary.LittleEndian.Uint64(stamp[:])&stampFlag != 0 {
		copy(stamp[:stampSize], stamps[stampSize:])
	}
	return time.UnixMicro(int64(binary.LittleEndian.Uint64(stamp[:])))
}
