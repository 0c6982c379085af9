package sim

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/redact"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
)

// Verdict is the conclusion about one run.
type Verdict string

// The verdicts. Error means that nothing could be concluded.
const (
	Pass  Verdict = "pass"
	Fail  Verdict = "fail"
	Error Verdict = "error"
)

// Result is the outcome of one run. The values of its Secrets are redacted.
type Result struct {
	Name    string
	Verdict Verdict
	// File, Line and Message say where and why a run did not pass.
	File    string
	Line    int
	Message string
	// Warnings point at what makes a pass mean less than it seems to.
	Warnings []string

	text string
}

// String gives the result as `seatrial run` prints it. A failure ends with the controllers' last lines.
func (r Result) String() string { return r.text }

// Err is nil for a pass, and otherwise reads as String does.
func (r Result) Err() error {
	if r.Verdict == Pass {
		return nil
	}
	return errors.New(r.text)
}

// conclude redacts a run and, if it did not pass, saves it.
func (h *harness) conclude(job batch.Job, raw runner.Result) Result {
	redactor := job.Redactor(raw.History)
	run, out, tails := job.Redact(raw.Run, redactor), "", ""
	if run.Verdict != verdict.Pass {
		tails = logEnds(raw.Logs, redactor)
	}
	if run.Verdict != verdict.Pass && h.out != "" {
		var err error
		if out, err = save(h.out, &run, raw, redactor); err != nil {
			run.Warnings = append(run.Warnings, verdict.Warning{Message: "could not save the run: " + err.Error()})
		}
	}
	result := Result{Name: run.Name, Verdict: Verdict(run.Verdict), File: run.File, text: strings.TrimRight(report.RunText(run, out), "\n") + tails}
	if failure := run.Failure; failure != nil {
		result.File, result.Line, result.Message = failure.File, failure.Line, failure.Message
	}
	for _, warning := range run.Warnings {
		result.Warnings = append(result.Warnings, warning.Message)
	}
	return result
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// save gives each run a report of its own, since no test knows that it is the last.
func save(parent string, run *verdict.Run, raw runner.Result, redactor *redact.Redactor) (_ string, err error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, fmt.Sprintf("%.100s-", unsafeInName.ReplaceAllString(run.Name, "_")))
	if err != nil {
		return "", err
	}
	out, err := report.Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if err := out.SaveRun(redactor, run, raw.History, raw.Logs); err != nil {
		return "", err
	}
	return dir, out.Write(report.Report{Seed: run.Seed, Runs: []verdict.Run{*run}})
}

func logEnds(logs *logbook.Book, redactor *redact.Redactor) string {
	const most = 10
	var text strings.Builder
	for _, source := range logs.Sources() {
		if !history.Party(source).IsController() {
			continue
		}
		fmt.Fprintf(&text, "\n  the log of %s ends:", source)
		for _, line := range logs.Tail(source, most) {
			fmt.Fprintf(&text, "\n    %.400s", redactor.String(line.Text))
		}
	}
	return report.Inert(text.String())
}
