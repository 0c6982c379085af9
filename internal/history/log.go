package history

import (
	"sync"
	"time"
)

// Log is a history that is still being written. It is safe for concurrent use,
// and its zero value is empty.
type Log struct {
	mu      sync.Mutex
	entries []Entry
	grown   chan struct{}
}

// Append records an entry, and gives it its Seq and the current time.
func (l *Log) Append(entry Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.Seq, entry.At = len(l.entries), time.Now()
	l.entries = append(l.entries, entry)
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

// Entries returns all that has been recorded. The caller must not modify it.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[:len(l.entries):len(l.entries)]
}

// Since returns the entries from seq on, and a channel that is closed once there are more.
func (l *Log) Since(seq int) ([]Entry, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.grown == nil {
		l.grown = make(chan struct{})
	}
	end := len(l.entries)
	return l.entries[min(seq, end):end:end], l.grown
}
