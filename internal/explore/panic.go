package explore

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
)

// How a controller's log and history tell of its crash.

var (
	// recoveredPanic is what client-go and controller-runtime log of a panic that they keep from ending the process.
	recoveredPanic = regexp.MustCompile(`Observed a panic`)
	anyPanic       = regexp.MustCompile(`Observed a panic|^panic: |^fatal error: `)
	panicReason    = regexp.MustCompile(`runtime error: [^"\\(\[]+|assignment to entry in nil map|interface conversion: [^"\\(]+|cannot parse [^"\\]+`)
	frame          = regexp.MustCompile(`(?:\t|\\t)(\S+?\.go:\d+)`)
	// framework finds the frames that only pass a panic on.
	framework = regexp.MustCompile(`(^|/)(runtime|reflect|sync)/|k8s\.io/(apimachinery|client-go|controller-runtime|api)[@/]`)
)

// crashReport is a panic in a controller's log.
type crashReport struct {
	party history.Party
	// where is the first frame of the controller's own, and why the reason; either may be empty.
	where, why string
}

// firstPanic returns the first that begins with a sign, or nil.
func firstPanic(logs *logbook.Book, since time.Time, sign *regexp.Regexp) *crashReport {
	const deepest = 60
	for _, source := range logs.Sources() {
		if !history.Party(source).IsController() {
			continue
		}
		lines := logbook.Texts(logs.Since(source, since))
		at := slices.IndexFunc(lines, sign.MatchString)
		if at < 0 {
			continue
		}
		report := &crashReport{party: history.Party(source), why: strings.TrimSpace(panicReason.FindString(lines[at]))}
		for _, found := range frame.FindAllStringSubmatch(strings.Join(lines[at:min(len(lines), at+deepest)], "\n"), -1) {
			if !framework.MatchString(found[1]) {
				report.where = path.Join(path.Base(path.Dir(found[1])), path.Base(found[1]))
				break
			}
		}
		return report
	}
	return nil
}

func (c *crashReport) String() string {
	text := c.party.Reference() + " panicked"
	if c.where != "" {
		text += " at " + c.where
	}
	if c.why != "" {
		text += " (" + c.why + ")"
	}
	return text
}

// recovered returns a panic from which a controller has recovered since the plan began, or nil.
func (t *trial) recovered() *crashReport {
	if !t.disturbed || t.scenario.panics {
		return nil
	}
	return firstPanic(t.run.Logs(), t.armed, recoveredPanic)
}

// panicked is the symptom of that, or nil.
func (t *trial) panicked() *symptom {
	report := t.recovered()
	if report == nil {
		return nil
	}
	t.compared = t.next
	found := t.diverged([]outcome.Difference{{
		Text: report.String(), Cause: report.String(), Irreversible: true,
		After: []outcome.Step{{Log: report.party.Reference(), Matches: recoveredPanic.String(), Missing: true}},
	}}, false)
	found.panicked = report.where != ""
	return found
}

// gaveUpStarting reports whether the run has ended because a controller exited after a failed request, before it had opened
// any watch. A program may do that, and it has not been given the new start that a cluster would give it.
func (t *trial) gaveUpStarting() bool {
	entries := t.result.History
	exit := slices.IndexFunc(entries, func(e history.Entry) bool {
		return e.Process != nil && e.Process.Spontaneous && e.Process.Party.IsController()
	})
	if exit < 0 || !t.plan.has(failsRequest) {
		return false
	}
	party := entries[exit].Process.Party
	if t.plan.launch().MayExit || t.scenario.controller(clientOf(party)).MayExit {
		return false
	}
	for _, entry := range slices.Backward(entries[:exit]) {
		if entry.Request != nil && entry.Request.Party == party && entry.Request.Verb == "watch" {
			return false
		} else if entry.Process != nil && entry.Process.Party == party {
			break
		}
	}
	return t.scenario.watchers[clientOf(party)]
}
