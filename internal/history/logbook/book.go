// Package logbook keeps the output of a run's processes, line by line and with
// the time of each, in bounded memory.
//
// A source is a party, such as "controller/operator/0", or "pod/NAME/CONTAINER".
package logbook

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

const (
	// maxSourceBytes is how much of one source is kept. The oldest lines go first.
	maxSourceBytes = 4 << 20
	// maxLineBytes is the length at which a line is broken.
	maxLineBytes = 64 << 10
	// lineOverhead is what a line costs beside its text.
	lineOverhead = 48
)

// Line is one line of output, without its line break.
type Line struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Book holds the logs of one run. It is safe for concurrent use, and its zero
// value is empty. The caller must not modify the lines that it returns.
type Book struct {
	mu    sync.Mutex
	logs  map[string]*log
	grown chan struct{}
}

type log struct {
	lines   []Line
	bytes   int
	dropped int
}

func (b *Book) add(source string, line Line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.logs[source]
	if l == nil {
		if b.logs == nil {
			b.logs = map[string]*log{}
		}
		l = &log{}
		b.logs[source] = l
	}
	if line.At.IsZero() {
		// Stamping under the lock keeps a source's lines in order of time.
		line.At = time.Now()
	}
	l.lines = append(l.lines, line)
	l.bytes += len(line.Text) + lineOverhead
	for l.bytes > maxSourceBytes {
		l.bytes -= len(l.lines[0].Text) + lineOverhead
		l.lines = l.lines[1:]
		l.dropped++
	}
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// kept returns the lines of a source, and how many went before them. The caller holds mu.
func (b *Book) kept(source string) (lines []Line, dropped int) {
	if l := b.logs[source]; l != nil {
		return slices.Clip(l.lines), l.dropped
	}
	return nil, 0
}

// Sources lists, in order, the sources that have written a line.
func (b *Book) Sources() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.logs))
}

// Since returns the lines that a source wrote at or after a time; all, for the zero time.
func (b *Book) Since(source string, at time.Time) []Line {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines, _ := b.kept(source)
	return lines[sort.Search(len(lines), func(i int) bool { return !lines[i].At.Before(at) }):]
}

// Before returns a book of the lines that were written before a time. It does not grow with b.
func (b *Book) Before(at time.Time) *Book {
	b.mu.Lock()
	defer b.mu.Unlock()
	earlier := &Book{logs: map[string]*log{}}
	for source, l := range b.logs {
		if n := sort.Search(len(l.lines), func(i int) bool { return !l.lines[i].At.Before(at) }); n > 0 {
			earlier.logs[source] = &log{lines: l.lines[:n:n], dropped: l.dropped}
		}
	}
	return earlier
}

// Tail returns the last n lines of a source.
func (b *Book) Tail(source string, n int) []Line {
	lines := b.Since(source, time.Time{})
	return lines[len(lines)-min(max(n, 0), len(lines)):]
}

// Dropped says how many of a source's first lines have gone to keep memory bounded.
func (b *Book) Dropped(source string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, dropped := b.kept(source)
	return dropped
}

// Follow returns a source's lines from the one numbered from, counting from 0, the
// number to ask for next, and a channel that is closed once any source has more.
func (b *Book) Follow(source string, from int) (lines []Line, next int, grown <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines, dropped := b.kept(source)
	return lines[min(max(from-dropped, 0), len(lines)):], dropped + len(lines), b.growth()
}

// Grown returns a channel that is closed once any source, old or new, has more.
func (b *Book) Grown() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.growth()
}

func (b *Book) growth() chan struct{} {
	if b.grown == nil {
		b.grown = make(chan struct{})
	}
	return b.grown
}

// Texts returns the lines without their times.
func Texts(lines []Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return texts
}

// Quote renders lines for the end of an error message: each on a line of its own,
// indented, and cut short if it is very long.
func Quote(lines []Line) string {
	if len(lines) == 0 {
		return "\n  (no output)"
	}
	const width = 500
	var quoted strings.Builder
	for _, line := range lines {
		text := line.Text
		if len(text) > width {
			text = strings.ToValidUTF8(text[:width], "") + "..."
		}
		quoted.WriteString("\n  " + text)
	}
	return quoted.String()
}
