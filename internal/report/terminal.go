package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
)

const (
	// redrawEvery paces the status line of a live terminal.
	redrawEvery = 200 * time.Millisecond
	// heartbeatEvery is how long plain output goes without a line of progress.
	heartbeatEvery = 15 * time.Second

	eraseLine = "\r\x1b[K"
)

// TerminalOptions say what a Terminal shows.
type TerminalOptions struct {
	// Verbose shows each run as it begins, and its steps.
	Verbose bool
	// Out is the output directory as the user wrote it, or empty if there is none.
	Out string
}

// Terminal tells the user what is happening. On a terminal it keeps a status
// line below what it has printed; elsewhere it prints only plain lines. It is
// safe for concurrent use, and takes only text that is already redacted.
type Terminal struct {
	w       io.Writer
	prose   prose
	verbose bool
	columns func() int // nil unless w is a live terminal

	stop    func()
	ticking sync.WaitGroup

	mu       sync.Mutex
	progress progress
	status   string    // Stands in for the progress on the status line.
	drawn    bool      // The status line is on the screen.
	reported time.Time // When plain output last said how far the work is.
	partial  []byte    // What Write was given since the last newline.
}

// NewTerminal returns a Terminal that writes to w. The caller must close it.
func NewTerminal(w io.Writer, options TerminalOptions) *Terminal {
	var columns func() int
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		columns = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return newTerminal(w, options, columns)
}

func newTerminal(w io.Writer, options TerminalOptions, columns func() int) *Terminal {
	stopped := make(chan struct{})
	t := &Terminal{
		w:        w,
		prose:    prose{coloured: columns != nil && os.Getenv("NO_COLOR") == "", out: options.Out},
		verbose:  options.Verbose,
		columns:  columns,
		stop:     sync.OnceFunc(func() { close(stopped) }),
		reported: time.Now(),
	}
	t.ticking.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				t.update(t.heartbeat)
			}
		}
	})
	return t
}

// update changes the state and prints what change returns, above the status line.
func (t *Terminal) update(change func() string) {
	t.updateVerbatim(func() string { return defuse(change()) })
}

// updateVerbatim is update for text whose commands to a CI system are meant.
func (t *Terminal) updateVerbatim(change func() string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := change()
	if t.drawn {
		text = eraseLine + text
	}
	t.drawn = t.Live() && (t.progress.active() || t.status != "")
	if t.drawn {
		// A line that wraps could not be erased.
		text += t.prose.paint(dim, fit(defuse(cmp.Or(t.status, t.progress.line())), t.columns()-1))
	}
	if text != "" {
		// A terminal that has gone away must not stop the runs or their report.
		_, _ = io.WriteString(t.w, text)
	}
}

func (t *Terminal) heartbeat() string {
	if t.columns != nil || !t.progress.active() || time.Since(t.reported) < heartbeatEvery {
		return ""
	}
	t.reported = time.Now()
	return "...   " + t.progress.line() + "\n"
}

// Write prints other output, such as an installer's progress, in whole lines.
func (t *Terminal) Write(p []byte) (int, error) {
	t.update(func() string {
		t.partial = append(t.partial, p...)
		whole := bytes.LastIndexByte(t.partial, '\n') + 1
		text := spellOut(string(t.partial[:whole]))
		t.partial = t.partial[whole:]
		return text
	})
	return len(p), nil
}

// verbatim is a writer for our own commands to a CI system, in whole lines.
type verbatim struct{ terminal *Terminal }

func (v verbatim) Write(p []byte) (int, error) {
	v.terminal.updateVerbatim(func() string { return string(p) })
	return len(p), nil
}

// Live reports whether there is a status line.
func (t *Terminal) Live() bool { return t.columns != nil }

// SetStatus gives the status line to other work that the runs wait for, such as a
// download. An empty line gives it back.
func (t *Terminal) SetStatus(line string) {
	t.update(func() string {
		t.status = oneLine(line)
		return ""
	})
}

// Planned says how many runs there will be.
func (t *Terminal) Planned(runs int) {
	t.update(func() string {
		t.progress = progress{since: time.Now(), planned: runs}
		return ""
	})
}

// Began says that a run has begun.
func (t *Terminal) Began(name string) {
	t.update(func() string {
		t.progress.running = append(t.progress.running, running{name: name, since: time.Now()})
		if !t.verbose {
			return ""
		}
		return t.prose.paint(dim, "RUN   "+oneLine(name)) + "\n"
	})
}

// Step says that a step of the named run has begun or ended.
func (t *Terminal) Step(name string, step history.Step) {
	if step.Phase != history.Began {
		return
	}
	t.update(func() string {
		if i := t.progress.find(name); i >= 0 {
			t.progress.running[i].step = step.Summary
		}
		if !t.verbose {
			return ""
		}
		return t.prose.paint(dim, oneLine(fmt.Sprintf("      %s: line %d: %s", name, step.Position.Line, step.Summary))) + "\n"
	})
}

// Finished prints a run's verdict. It follows [Directory.SaveRun], so that it can point at the timeline.
func (t *Terminal) Finished(run verdict.Run) {
	t.update(func() string {
		if i := t.progress.find(run.Name); i >= 0 {
			t.progress.running = slices.Delete(t.progress.running, i, i+1)
		}
		t.progress.done++
		if run.Verdict != verdict.Pass {
			t.progress.failed++
		}
		return t.prose.entry(run)
	})
}

// Exploring says how far an exploration is: first when it has its plans, then
// after each one. The runs of plans are not passed to Began or Finished.
func (t *Terminal) Exploring(now ExplorationProgress) {
	t.update(func() string {
		before := t.progress.exploration
		t.progress.exploration = &now
		if before != nil && before.Planned <= now.Planned && before.Ran <= now.Ran {
			return ""
		}
		t.progress.since, t.progress.ranBefore = time.Now(), now.Ran
		return "exploring " + phrase.Count(now.Planned-now.Ran, "plan") + "\n"
	})
}

// Found prints a finding in brief. Summary tells its story, once those of the same cause are grouped.
func (t *Terminal) Found(finding Finding) {
	t.update(func() string {
		return t.prose.paint(red, "FOUND") + " " + oneLine(finding.Fault+": "+finding.Summary) + "\n"
	})
}

// Summary ends the progress and prints the findings, the names of the runs that
// did not pass, the errors and the totals.
func (t *Terminal) Summary(r Report) {
	t.update(func() string {
		t.progress = progress{}
		return t.prose.summary(r)
	})
}

// Close takes away the status line. It may be called more than once.
func (t *Terminal) Close() {
	t.stop()
	t.ticking.Wait()
	t.update(func() string {
		t.progress, t.status = progress{}, ""
		if len(t.partial) == 0 {
			return ""
		}
		text := spellOut(string(t.partial)) + "\n"
		t.partial = nil
		return text
	})
}

func (p prose) summary(r Report) string {
	var b strings.Builder
	for _, finding := range r.findings() {
		b.WriteString("\n" + p.finding(finding))
	}
	if r.Exploration != nil && len(r.Exploration.Unrepeated) > 0 {
		b.WriteString("\nfailed once and did not repeat:\n")
		for _, finding := range r.Exploration.Unrepeated {
			b.WriteString(hang("  ", finding.Fault+": "+finding.Summary))
		}
	}
	if omissions := r.omissions(); len(omissions) > 0 {
		b.WriteString("\n" + p.paint(dim, strings.Join(omissions, "\n")) + "\n")
	}
	b.WriteString("\n")
	// With a single run, its failure is still on the screen.
	if len(r.Runs) > 1 {
		for _, run := range r.Runs {
			if run.Verdict != verdict.Pass {
				heading, _, _ := strings.Cut(p.entry(run), "\n")
				b.WriteString(heading + "\n")
			}
		}
	}
	b.WriteString(p.coverage(r.Coverage))
	for _, problem := range r.problems() {
		b.WriteString(hang(p.paint(yellow, "ERROR")+" ", problem))
	}
	if left := r.remainder(); left != "" {
		b.WriteString(left + "\n")
	}
	tone := bold
	if r.ExitStatus() == ExitFailed {
		tone = red
	}
	b.WriteString(p.paint(tone, r.totals()))
	if r.Seconds > 0 {
		b.WriteString(" " + p.paint(dim, "("+seconds(r.Seconds)+")"))
	}
	b.WriteString("\n")
	if p.out != "" {
		b.WriteString(hang(p.paint(dim, "report:")+" ", filepath.Join(p.out, pageFile)))
	}
	return b.String()
}
