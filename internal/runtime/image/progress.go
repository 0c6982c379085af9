package image

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// statusWriter is a writer of lines that can keep a status line below them, as report.Terminal does.
type statusWriter interface {
	io.Writer
	// Live reports whether a status line would be seen.
	Live() bool
	// SetStatus replaces the status line, or with "" takes it away.
	SetStatus(line string)
}

// display shows a Store's transfers: in lines, or where there is a status line as the bar of the oldest.
type display struct {
	w      io.Writer
	status statusWriter // nil without a terminal

	mu     sync.Mutex
	active []*transfer
	shown  string
}

func newDisplay(w io.Writer) *display {
	if w == nil {
		return &display{w: io.Discard}
	}
	if file, ok := w.(*os.File); ok {
		w = &terminalFile{file: file}
	}
	status, _ := w.(statusWriter)
	return &display{w: w, status: status}
}

func (d *display) live() bool { return d.status != nil && d.status.Live() }

func (d *display) redraw() {
	var line string
	if len(d.active) > 0 {
		oldest := d.active[0]
		line = strings.TrimSpace(oldest.bar.String()) + " " + oldest.name
		if others := len(d.active) - 1; others > 0 {
			line += fmt.Sprintf(" and %d more", others)
		}
	}
	if line != d.shown {
		d.shown = line
		d.status.SetStatus(line)
	}
}

// transfer is the progress of one image. It is silent for one that takes no work.
type transfer struct {
	display *display
	name    string

	// These are guarded by display.mu.
	origin string
	began  time.Time
	bar    *progressbar.ProgressBar
}

func (d *display) newTransfer(name string) *transfer { return &transfer{display: d, name: name} }

// wait says that the work is another's.
func (t *transfer) wait() {
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.began.IsZero() {
		t.began = time.Now()
		fmt.Fprintf(d.w, "waiting for another unpacking of image %s\n", t.name)
	}
}

// begin starts a stage, in which about that many bytes will be written to the transfer.
func (t *transfer) begin(origin string, size int64) {
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.began.IsZero() {
		t.began = time.Now()
	}
	if !d.live() {
		if origin != t.origin {
			t.origin = origin
			fmt.Fprintf(d.w, "getting image %s from %s (%s)\n", t.name, origin, humanize.Bytes(uint64(max(size, 0))))
		}
		return
	}
	if t.bar == nil {
		d.active = append(d.active, t)
	}
	// The bar only words the line. Left to draw it, it would fight the other bars and the runs' status.
	t.bar = progressbar.NewOptions64(max(size, 1),
		progressbar.OptionSetWriter(io.Discard),
		progressbar.OptionSetTheme(progressbar.ThemeASCII),
		progressbar.OptionSetWidth(16),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
	)
	d.redraw()
}

// Write counts bytes.
func (t *transfer) Write(p []byte) (int, error) {
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.bar != nil {
		// It fails only past its end, as an engine's estimate allows.
		_ = t.bar.Add(len(p))
		d.redraw()
	}
	return len(p), nil
}

// end takes the entry that was got, or nil.
func (t *transfer) end(got *entry) {
	d := t.display
	d.mu.Lock()
	defer d.mu.Unlock()
	d.active = slices.DeleteFunc(d.active, func(other *transfer) bool { return other == t })
	d.redraw()
	switch {
	case t.began.IsZero():
	case got == nil:
		fmt.Fprintf(d.w, "did not get image %s\n", t.name)
	default:
		fmt.Fprintf(d.w, "got image %s (%s unpacked) in %s\n", t.name, humanize.Bytes(uint64(got.Size)), time.Since(t.began).Round(100*time.Millisecond))
	}
}

// terminalFile keeps a status line on a file, if that is a terminal.
type terminalFile struct {
	file   *os.File
	status string
}

func (t *terminalFile) Live() bool {
	return term.IsTerminal(int(t.file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (t *terminalFile) SetStatus(line string) {
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(t.file.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)]
	}
	t.status = line
	fmt.Fprint(t.file, eraseLine, line)
}

func (t *terminalFile) Write(lines []byte) (int, error) {
	if t.status == "" {
		return t.file.Write(lines)
	}
	_, err := fmt.Fprint(t.file, eraseLine, string(lines), t.status)
	return len(lines), err
}

const eraseLine = "\r\x1b[K"
