package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// RunText renders a run as a terminal shows it, without colour. Out is the
// output directory, or empty if there is none to point at.
func RunText(run verdict.Run, out string) string { return defuse(prose{out: out}.run(run)) }

// colour is the parameter of an ANSI "select graphic rendition" sequence.
type colour string

const (
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "33"
)

// prose words the parts of a report, for every medium that takes lines of text.
type prose struct {
	coloured bool
	out      string
}

func (p prose) paint(c colour, text string) string {
	if !p.coloured {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// entry is a run in a list that ends with totals. ERROR stands for two of their words, so it says which.
func (p prose) entry(run verdict.Run) string {
	if word := countedAs(run); word == invalidWord || word == inconclusiveWord {
		return p.run(run, word)
	}
	return p.run(run)
}

func (p prose) run(run verdict.Run, facts ...string) string {
	label := p.paint(yellow, "ERROR")
	switch run.Verdict {
	case verdict.Pass:
		label = p.paint(green, "PASS ")
	case verdict.Fail:
		label = p.paint(red, "FAIL ")
	}
	took := oneLine(strings.Join(slices.Concat(facts, []string{seconds(run.Seconds)}, run.Setting()), ", "))
	return fmt.Sprintf("%s %s %s\n", label, oneLine(run.Name), p.paint(dim, "("+took+")")) + p.runBody(run)
}

func (p prose) runBody(run verdict.Run) string {
	var b strings.Builder
	if failure := run.Failure; failure != nil {
		b.WriteString(hang("  ", located(cmp.Or(failure.File, run.File), failure.Line, failure.Message)))
		for _, detail := range failure.Details {
			b.WriteString(indent("    ", detail))
		}
		if len(failure.Faults) > 0 {
			b.WriteString(hang("  faults in force: ", strings.Join(failure.Faults, ", ")))
		}
	}
	for _, traffic := range run.Traffic {
		b.WriteString(hang("  ", trafficLine(traffic)))
	}
	for _, warning := range run.Warnings {
		b.WriteString(hang("  "+p.paint(yellow, "warning:")+" ", located(warning.File, warning.Line, warning.Message)))
	}
	if run.Verdict != verdict.Pass {
		b.WriteString(p.pointers(run.Replay, &run))
	}
	return b.String()
}

func trafficLine(t verdict.Traffic) string {
	lost := fmt.Sprintf("%d lost", t.Lost)
	if t.Unchecked {
		lost = "not checked for loss"
	}
	line := fmt.Sprintf("traffic to %s: %s acknowledged, %s, longest outage %s",
		t.Service, phrase.Count(t.Acknowledged, "write"), lost, seconds(t.OutageSeconds))
	if t.Refused+t.Unknown > 0 {
		line += fmt.Sprintf(" (%d refused, %d unknown)", t.Refused, t.Unknown)
	}
	return line
}

// pointers say where to look next.
func (p prose) pointers(replay string, run *verdict.Run) string {
	var text string
	if replay != "" {
		text = hang("  "+p.paint(dim, "replay:")+"   ", replay)
	}
	if p.out != "" && run != nil && run.Dir != "" {
		text += hang("  "+p.paint(dim, "timeline:")+" ", filepath.Join(p.out, pageFile)+"#"+url.PathEscape(path.Base(run.Dir)))
	}
	return text
}

func (p prose) finding(finding Finding) string {
	return p.paint(red, "FOUND") + " " + oneLine(finding.Fault) + "\n" + p.findingBody(finding)
}

func (p prose) findingBody(finding Finding) string {
	text := hang("  ", cmp.Or(finding.Explanation, finding.Summary))
	for _, line := range finding.Story {
		text += indent("    ", line)
	}
	const shown = 3
	for i, fault := range finding.Alike {
		if i == shown {
			text += fmt.Sprintf("  and after %s\n", phrase.Count(len(finding.Alike)-shown, "more fault"))
			break
		}
		text += hang("  also after: ", fault)
	}
	var replay string
	if finding.File != "" {
		replay = "seatrial run " + ShellQuote(finding.File)
	}
	return text + p.pointers(replay, finding.Run)
}

// totals is a report in one line.
func (r Report) totals() string {
	count := r.tally()
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	if e := r.Exploration; e != nil {
		parts = append(parts, phrase.Count(len(e.Findings), "finding"),
			fmt.Sprintf("%d planned, %d ran, %d fired", e.Planned, e.Ran, e.Fired))
		add(count.failed, phrase.Count(count.failed, "run")+" failed without a fault")
	} else {
		parts = append(parts, fmt.Sprintf("%d %s", count.passed, passedWord))
		add(count.failed, fmt.Sprintf("%d %s", count.failed, failedWord))
	}
	add(count.invalid, fmt.Sprintf("%d %s", count.invalid, invalidWord))
	add(count.errored, fmt.Sprintf("%d %s", count.errored, inconclusiveWord))
	add(r.Skipped, fmt.Sprintf("%d not run", r.Skipped))
	add(count.warnings, phrase.Count(count.warnings, "warning"))
	problems := len(r.problems())
	add(problems, phrase.Count(problems, "error")+" outside the runs")
	line := strings.Join(parts, ", ")
	if r.Interrupted {
		line = "interrupted: " + line
	}
	if r.Shard != nil {
		line = "shard " + r.Shard.String() + ": " + line
	}
	return line
}

// remainder says which plans did not run, if any.
func (r Report) remainder() string {
	e := r.Exploration
	if e == nil || e.Ran >= e.Planned {
		return ""
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(e.Left)) {
		if e.Left[kind] > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", e.Left[kind], oneLine(kind)))
		}
	}
	line := phrase.Count(e.Planned-e.Ran, "plan") + " not run"
	if len(kinds) > 0 {
		line += ": " + strings.Join(kinds, ", ")
	}
	return line
}

// omissions has a line for each reason for which an exploration let something pass.
func (r Report) omissions() (lines []string) {
	const shown = 4
	if r.Exploration == nil {
		return nil
	}
	for _, o := range r.Exploration.LeftOut {
		line := fmt.Sprintf("left out, since %s: %s", o.Why, strings.Join(o.What[:min(len(o.What), shown)], "; "))
		if more := len(o.What) - shown; more > 0 {
			line += fmt.Sprintf("; and %d more in %s", more, jsonFile)
		}
		lines = append(lines, oneLine(line))
	}
	return lines
}

// located puts a message at its place, unless it begins with that place already.
func located(file string, line int, message string) string {
	place := source.Position{File: file, Line: line}.String()
	if file == "" || strings.HasPrefix(message, place+":") {
		return message
	}
	return place + ": " + message
}

// seconds gives a time to the precision that a reader cares about.
func seconds(s float64) string {
	switch {
	case s < 0.995:
		return fmt.Sprintf("%.2fs", s)
	case s < 59.95:
		return fmt.Sprintf("%.1fs", s)
	}
	return time.Duration(s * float64(time.Second)).Round(time.Second).String()
}

// indent puts prefix before every line of text.
func indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(printable(text), "\n", "\n"+prefix) + "\n"
}

// hang puts prefix before the first line of text, and indents the others as details.
func hang(prefix, text string) string {
	return prefix + strings.ReplaceAll(printable(text), "\n", "\n    ") + "\n"
}

func oneLine(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellQuote makes a word safe to paste into a shell.
func ShellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	// The empty quotes keep [Inert] from putting a backslash into the word.
	return "'" + bracketCommand.ReplaceAllString(strings.ReplaceAll(word, "'", `'\''`), "${1}''[") + "'"
}
