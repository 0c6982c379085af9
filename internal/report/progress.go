package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/seatrial/seatrial/internal/phrase"
)

// ExplorationProgress is how far an exploration has come.
type ExplorationProgress struct {
	Planned, Ran, Fired, Findings int
	// Limit is the number of plans that the budget allows, or 0.
	Limit int
	// Deadline is when the budget ends, or zero.
	Deadline time.Time
}

type running struct {
	name, step string
	since      time.Time
}

// progress is the state behind the status line.
type progress struct {
	since                 time.Time
	planned, done, failed int
	running               []running // oldest first

	exploration *ExplorationProgress
	ranBefore   int // Plans that ran before since.
}

func (p *progress) active() bool {
	return p.done < p.planned || len(p.running) > 0 || p.exploration != nil
}

func (p *progress) find(name string) int {
	return slices.IndexFunc(p.running, func(r running) bool { return r.name == name })
}

// Renamed says that a run which has begun is going to finish under another name.
func (t *Terminal) Renamed(from, to string) {
	t.update(func() string {
		if i := t.progress.find(from); i >= 0 {
			t.progress.running[i].name = to
		}
		return ""
	})
}

// line says how much is done, how long the rest may take, and what the run that
// has been going longest is waiting for.
func (p *progress) line() string {
	var parts []string
	var left time.Duration
	if e := p.exploration; e != nil {
		goal := e.Planned
		if e.Limit > 0 {
			goal = min(goal, e.Limit)
		}
		parts = append(parts, fmt.Sprintf("%d/%d plans, %d fired, %s", e.Ran, goal, e.Fired, phrase.Count(e.Findings, "finding")))
		left = estimate(time.Since(p.since), e.Ran-p.ranBefore, goal-e.Ran)
		if !e.Deadline.IsZero() {
			left = min(left, time.Until(e.Deadline))
		}
	} else if p.planned > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d done", p.done, p.planned))
		if p.failed > 0 {
			parts = append(parts, fmt.Sprintf("%d not passed", p.failed))
		}
		left = estimate(time.Since(p.since), p.done, p.planned-p.done)
	}
	if left >= time.Second {
		parts = append(parts, "about "+left.Round(time.Second).String()+" left")
	}
	line := strings.Join(parts, ", ")
	if len(p.running) > 0 {
		oldest := p.running[0]
		line += fmt.Sprintf(" | %s (%s)", oldest.name, time.Since(oldest.since).Truncate(time.Second))
		if oldest.step != "" {
			line += ": " + oldest.step
		}
	}
	return strings.ReplaceAll(oneLine(strings.TrimPrefix(line, " | ")), "\t", " ")
}

// estimate extends the pace so far to the rest. It is 0 while there is no pace.
func estimate(elapsed time.Duration, done, rest int) time.Duration {
	if done <= 0 {
		return 0
	}
	return elapsed / time.Duration(done) * time.Duration(rest)
}

// fit cuts a line to a number of terminal cells.
func fit(line string, cells int) string {
	for i, r := range line {
		cells--
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells--
		}
		if cells < 0 {
			return line[:i]
		}
	}
	return line
}
