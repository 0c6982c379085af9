package batch

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// LiveName is what the job is called while it runs. A controller or a script may
// yet put any value of the matrix in a Secret, so where there is one they are numbered.
func (j Job) LiveName() string {
	if ofVars, _ := j.Scenario.MayMakeUnforeseenSecrets(); ofVars {
		return j.Scenario.HideIn(j.Name, j.Scenario.VarsAsSecrets())
	}
	return j.Name
}

// live redacts the steps of a run that is still under way.
type live struct {
	job      Job
	redactor *redact.Redactor
	seen     int
}

// commandStart is as much of a command as only says what it does.
var commandStart = regexp.MustCompile(`^run (kubectl( [a-z][a-z0-9./-]*)*( |$)|sleep [\d.]+[smh]?( |$)|[\w./-]+( |$))?`)

// summary leaves out what is known to be a Secret's, and the free text that may yet turn out to be.
func (l *live) summary(entries []history.Entry, step history.Step) string {
	// The whole history is gone through again only if a Secret has changed.
	isSecret := func(e history.Entry) bool { return e.Change != nil && e.Change.Kind == "Secret" }
	if l.redactor == nil || slices.ContainsFunc(entries[l.seen:], isSecret) {
		l.redactor = l.job.Redactor(entries)
	}
	l.seen = len(entries)
	text := l.redactor.String(step.Summary)
	ofVars, ofCommands := l.job.Scenario.MayMakeUnforeseenSecrets()
	if start := commandStart.FindString(text); ofCommands && step.Verb == "run" && start != text {
		text = start + "..."
	}
	if ofVars && slices.Contains([]string{"run", "sql", "check", "mark"}, step.Verb) {
		text = l.job.Scenario.VarsAsSecrets().BlankOut(text)
	}
	return text
}
