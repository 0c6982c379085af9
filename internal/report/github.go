package report

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/phrase"
)

// summaryBudget keeps a step summary well under the 1 MiB at which GitHub rejects it.
const summaryBudget = 512 << 10

// NotifyGitHub does nothing outside GitHub Actions. There it prints an annotation
// to w for each failure, finding and warning, and adds to the step's summary.
func NotifyGitHub(w io.Writer, r Report) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if _, err := io.WriteString(w, annotations(r, os.Getenv("GITHUB_WORKSPACE"))); err != nil {
		return fmt.Errorf("print annotations: %w", err)
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = file.WriteString(stepSummary(r))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write the step summary: %w", err)
	}
	return nil
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func annotations(r Report, workspace string) string {
	var b strings.Builder
	annotate := func(level, file string, line int, title string, message ...string) {
		var properties string
		if file != "" {
			properties = "file=" + escapeProperty.Replace(printable(inWorkspace(workspace, file))) + ","
			if line > 0 {
				properties += fmt.Sprintf("line=%d,", line)
			}
		}
		// The message goes into the log with its line breaks, where "##[" still has a meaning.
		b.WriteString(defuseBrackets(fmt.Sprintf("::%s %stitle=%s::%s\n", level, properties,
			escapeProperty.Replace(oneLine(title)), escapeData.Replace(printable(strings.Join(message, "\n"))))))
	}
	warned := map[verdict.Warning]bool{}
	for _, run := range r.Runs {
		if failure := run.Failure; failure != nil {
			message := append([]string{failure.Message}, failure.Details...)
			if len(failure.Faults) > 0 {
				message = append(message, "faults in force: "+strings.Join(failure.Faults, ", "))
			}
			if run.Replay != "" {
				message = append(message, "replay: "+run.Replay)
			}
			annotate("error", cmp.Or(failure.File, run.File), failure.Line, run.Name, message...)
		}
		for _, warning := range run.Warnings {
			if !warned[warning] {
				warned[warning] = true
				annotate("warning", cmp.Or(warning.File, run.File), warning.Line, run.Name, warning.Message)
			}
		}
	}
	for _, finding := range r.findings() {
		// The finding's own file is not in the repository; the scenario that was explored is.
		annotate("error", finding.Scenario, finding.Line, finding.Fault, append([]string{finding.Summary}, finding.Story...)...)
	}
	for _, problem := range r.problems() {
		annotate("error", "", 0, "Seatrial", problem)
	}
	return b.String()
}

// inWorkspace names a file from the repository's root, wherever the step runs.
func inWorkspace(workspace, file string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return file
}

// stepSummary holds users' text in <pre> blocks, where Markdown does not apply.
func stepSummary(r Report) string {
	var open, folded []string
	var words prose
	for _, problem := range r.problems() {
		open = append(open, hang("ERROR ", problem))
	}
	for _, finding := range r.findings() {
		open = append(open, words.finding(finding))
	}
	if left := r.remainder(); left != "" {
		open = append(open, left+"\n")
	}
	for _, run := range r.Runs {
		if run.Verdict == verdict.Pass {
			folded = append(folded, words.entry(run))
		} else {
			open = append(open, words.entry(run))
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "### Seatrial: %s\n\n", r.totals())
	block := func(texts []string, between string) {
		b.WriteString("<pre>\n")
		for i, text := range texts {
			if text = html.EscapeString(defuse(text)); b.Len()+len(text) > summaryBudget {
				fmt.Fprintf(&b, "and %d more: see %s\n", len(texts)-i, pageFile)
				break
			}
			if i > 0 {
				b.WriteString(between)
			}
			b.WriteString(text)
		}
		b.WriteString("</pre>\n\n")
	}
	if len(open) > 0 {
		block(open, "\n")
	}
	if len(folded) > 0 {
		fmt.Fprintf(&b, "<details><summary>%s passed</summary>\n\n", phrase.Count(len(folded), "run"))
		block(folded, "")
		b.WriteString("</details>\n\n")
	}
	return b.String()
}
