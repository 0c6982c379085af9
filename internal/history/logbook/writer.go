package logbook

import (
	"bytes"
	"sync"
)

// Writer turns one stream of output into lines. It is safe for concurrent use.
type Writer struct {
	book   *Book
	source string

	mu      sync.Mutex
	partial []byte
}

// Writer returns a new writer that adds to a source's log.
func (b *Book) Writer(source string) *Writer { return &Writer{book: b, source: source} }

// Write records each line that p completes. It never fails.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for rest := p; len(rest) > 0; {
		text, after, complete := bytes.Cut(rest, []byte("\n"))
		if room := maxLineBytes - len(w.partial); len(text) > room {
			text, after, complete = text[:room], rest[room:], true
		}
		w.partial, rest = append(w.partial, text...), after
		if complete {
			w.endLine()
		}
	}
	return len(p), nil
}

// Flush records a last line that has no line break. Package proc calls it when a process ends.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.partial) > 0 {
		w.endLine()
	}
}

func (w *Writer) endLine() {
	w.book.add(w.source, Line{Text: string(bytes.TrimSuffix(w.partial, []byte("\r")))})
	w.partial = w.partial[:0]
}
