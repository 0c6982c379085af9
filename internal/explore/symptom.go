package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

const (
	// mostDifferences is how many a story tells.
	mostDifferences = 6
	// notRetried is the cause of whatever follows from a failed write that was the controller's last.
	notRetried = "not retried"
)

// symptom is what went wrong in a trial. Its texts are redacted.
type symptom struct {
	// causes are the names under which it may be grouped with others, the most specific first.
	causes  []string
	summary string
	// explanation is two sentences.
	explanation string
	story       []string
	// secrets are those of the scenario, its baselines and the trial. Its differences may hold them.
	secrets secret.Set

	// at is the op at which it showed, and from the last checkpoint before that, or -1.
	at, from int
	// differences are set if a checkpoint showed it, and not one of the scenario's own checks.
	differences []outcome.Difference
	// looping is set if the run did not settle.
	looping bool
	// panicked is set if the controller did, at a line of its own.
	panicked bool
	// judged is set if it was a plan's own judge that gave the differences, and not the oracle.
	judged bool
	// missedTransient is set if the run is in the expected state, and only missed a state that its step waited for on the way there.
	missedTransient bool
	// firstOnly is set if the plan has a second fault, which has not fired.
	firstOnly bool

	// lasted is the time since the fault was armed, and waited how long each checkpoint was busy.
	lasted time.Duration
	waited map[int]time.Duration
	// writesPeriodically is set if the run writes in its steady state, so that `settle` would not end.
	writesPeriodically bool

	run evidence
}

// needsAnotherScript is true of a symptom that says more about the trial's steps than about the controller.
func (s *symptom) needsAnotherScript() bool { return s.missedTransient || s.firstOnly }

// diverged is the symptom of a run that does not come to the expected state.
func (t *trial) diverged(differences []outcome.Difference, looping bool) *symptom {
	if looping {
		entries := t.run.History()
		from, _ := slices.BinarySearchFunc(entries, time.Now().Add(-4*loopGap), func(e history.Entry, at time.Time) int { return e.At.Compare(at) })
		return t.describe(&symptom{causes: []string{"loop"}, summary: "the run does not settle", looping: true}, check.Restless(entries, from, len(entries)))
	}
	s := &symptom{causes: []string{differences[0].Cause}, summary: differences[0].Text, differences: differences}
	ending := listDifferences(differences)
	if slices.ContainsFunc(differences, isTooFewReady) && t.Snapshot().AwaitsForcedRollback() {
		ending = append(ending, "a StatefulSet has a newer template, but does not replace a pod that is not ready: the controller must delete that pod, or set podManagementPolicy to Parallel")
	}
	return t.describe(s, ending)
}

// unmet is the symptom of a run that is stuck at one of the scenario's own steps.
func (t *trial) unmet() *symptom {
	op := t.ops[t.at]
	s := &symptom{
		causes:  []string{op.step.Position.String()},
		summary: fmt.Sprintf("%s (line %d) is not met", op.step.Action.Preview(), op.step.Position.Line),
	}
	next := slices.IndexFunc(t.ops[t.at:], func(op scriptOp) bool { return isCheckpoint(op) && op.cast != controlOnly })
	// The oracle says nothing of a state that further steps are yet to change.
	if next < 0 || t.ops[t.at+next].stage != op.stage {
		return t.describe(s, nil)
	}
	differences := t.compare(t.ops[t.at+next])
	if len(differences) > 0 {
		s.causes, s.summary = []string{differences[0].Cause}, s.summary+": "+differences[0].Text
	} else {
		s.missedTransient = t.scenario.transient[op.own]
	}
	return t.describe(s, listDifferences(differences))
}

// failed is the symptom of a run that the runner has failed.
func (t *trial) failed(failure *verdict.Failure) *symptom {
	op := t.ops[t.at]
	if op.own >= 0 && failure.File == op.step.Position.File && failure.Line == op.step.Position.Line && strings.Contains(failure.Message, " within ") {
		return t.unmet()
	}
	s := &symptom{causes: []string{fmt.Sprint(failure.File, ":", failure.Line)}, summary: failure.Message}
	// A controller that exits does so at one line of the scenario, whatever the reason.
	if report := firstPanic(t.result.Logs, t.armed, anyPanic); report != nil && report.where != "" {
		s.causes, s.summary, s.panicked = []string{report.String()}, report.String()+", and exited", true
	} else if strings.Contains(failure.Message, " exited ") {
		s.causes[0] += " " + t.plan.family() + " " + t.plan.target
	}
	return t.describe(s, failure.Details)
}

func listDifferences(differences []outcome.Difference) []string {
	if len(differences) == 0 {
		return nil
	}
	lines := []string{"compared with the runs without a fault:"}
	for _, d := range differences[:min(len(differences), mostDifferences)] {
		lines = append(lines, "  "+d.Text)
	}
	if more := len(differences) - mostDifferences; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return lines
}

// describe completes a symptom with what any has.
func (t *trial) describe(s *symptom, ending []string) *symptom {
	s.run = t.gather(s, ending)
	entries := s.run.History
	story := narrate(entries, t.planted)
	s.judged, s.firstOnly = t.ops[t.at].judge != nil, t.plan.second != nil && !t.hasFired(secondName)
	if f, ok := t.plan.fault.(blaming); ok && f.blame(s) != "" {
		s.causes = []string{f.blame(s)}
	}
	if gaveUp(entries, t.plan) {
		s.causes, story = append(s.causes, notRetried), append(story, "it wrote nothing after that failure")
	}
	redactor := t.scenario.Redactor(entries)
	if line := t.scenario.complaints.lastNew(s.run.Logs, t.armed, s.run.Namespace); line != "" && !s.panicked {
		story = append(story, "it last logged, as no run without a fault does: "+tidy(redactor.String(line)))
	}
	s.secrets = redactor.Secrets()
	s.summary, s.story = redactor.String(s.summary), redactor.Strings(append(story, ending...))
	s.causes, s.explanation = redactor.Strings(s.causes), redactor.String(t.plan.tell()+" "+t.wrong(s))
	s.at, s.from, s.lasted, s.waited = t.at, t.from, time.Since(t.armed), maps.Clone(t.waited)
	s.waited[t.at] = min(max(0, t.lastProgress.Sub(t.began)), stuckAfter)
	s.writesPeriodically = len(t.scenario.periodic) > 0 || t.scenario.restless.Load() || !s.looping && len(t.idleSince(t.lastProgress)) > 0
	return s
}

// wrong says, in a sentence, what is wrong.
func (t *trial) wrong(s *symptom) string {
	switch {
	case s.looping:
		return "From then on the objects never stop changing."
	case len(s.differences) == 0:
		return "The scenario then fails: " + s.summary + "."
	case s.differences[0].Irreversible:
		return "As a result " + s.summary + "."
	}
	return "The run then stays in a wrong state: " + s.summary + "."
}

// gaveUp reports whether the client's last write is one that the plan made fail.
func gaveUp(entries []history.Entry, p *plan) bool {
	for _, entry := range slices.Backward(entries) {
		if request := entry.Request; isWrite(entry) && clientOf(request.Party) == p.client {
			return request.Fault != "" && !request.Accepted() && p.has(failsRequest) && !p.has(restartsClient)
		}
	}
	return false
}

func isWrite(entry history.Entry) bool {
	request := entry.Request
	return request != nil && request.IsWrite() && !apiproxy.IsChatter(request.Group, request.Resource)
}
