package explore

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// The lines that a story has before its fault, and from there on.
	linesBefore, linesAfter = 4, 12
	// longestCycle is the most lines that a round of retries may have, to be told only once.
	longestCycle = 4
)

// narrate tells the steps and the writes around the planted fault.
func narrate(entries []history.Entry, planted map[int]*planting) []string {
	var lines []string
	var repeats []int
	// Nothing is folded into a line from before the latest step or turn of the fault.
	faultAt, fence, told := -1, 0, map[int]bool{}
	for _, entry := range entries {
		line, isFault := lineOf(entry, planted)
		if line == "" || isFault && entry.Fault != nil && told[entry.Fault.ID] {
			continue
		}
		if isFault && entry.Fault != nil {
			told[entry.Fault.ID] = true
		}
		first := isFault && faultAt < 0
		if first {
			faultAt = len(lines)
		}
		if first || entry.Request == nil {
			fence = len(lines)
		}
		from := max(fence, len(lines)-longestCycle)
		if i := slices.Index(lines[from:], line); i >= 0 {
			repeats[from+i]++
		} else {
			lines, repeats = append(lines, line), append(repeats, 1)
		}
	}
	for i, n := range repeats {
		if n > 1 {
			lines[i] += fmt.Sprintf(" (%d times)", n)
		}
	}
	end := min(len(lines), max(0, faultAt)+linesAfter)
	story := slices.Clone(lines[max(0, faultAt-linesBefore):end])
	if end < len(lines) {
		story = append(story, fmt.Sprintf("  ... and %d more", len(lines)-end))
	}
	return story
}

func lineOf(entry history.Entry, planted map[int]*planting) (line string, isFault bool) {
	switch step, fault, request := entry.Step, entry.Fault, entry.Request; {
	case step != nil && step.Phase == history.Began && step.Position.Line > 0 && isDisturbing(step.Verb):
		return fmt.Sprintf("line %d: %s", step.Position.Line, step.Summary), false
	case step != nil && step.Phase == history.Began && scenario.TraitsOf(step.Verb).Effect == scenario.Writes:
		return "> somebody else: " + step.Summary, true
	case fault != nil && planted[fault.ID] != nil:
		return planted[fault.ID].narrate(fault), fault.Phase != history.Ended
	case request == nil:
		return "", false
	case requestOutcomes[request.Fault] != "" && (isWrite(entry) || request.Fault != apiproxy.Outage && !apiproxy.IsChatter(request.Group, request.Resource)):
		return fmt.Sprintf("> %s: %s: %s", clientOf(request.Party), apiproxy.Describe(request), requestOutcomes[request.Fault]), true
	case !isWrite(entry):
		return "", false
	case !request.Accepted():
		return fmt.Sprintf("  %s: %s: %s", clientOf(request.Party), apiproxy.Describe(request), refusal(request)), false
	default:
		return fmt.Sprintf("  %s: %s", clientOf(request.Party), apiproxy.Describe(request)), false
	}
}

// faultEnds is a story's line for the end of a fault that lasts.
const faultEnds = "> the fault ends"

// narrate gives an event of a planted fault a line, or "" if the line of the request that it hit says enough.
func (p *planting) narrate(event *history.Fault) string {
	inject, isInject := p.step.Action.Preview().(*scenario.Inject)
	switch traits := p.step.Traits(); {
	case event.Kind == upgrade && (traits.Momentary && event.Phase == history.Began || !traits.Momentary && event.Phase == history.Ended):
		return "> " + scenario.Current + " takes the place of the older version"
	case event.Kind == upgrade, isInject && event.Phase == history.Began:
	case isInject && inject.Fault == apiproxy.Delay && p.scripted && event.Phase == history.Fired:
		return "> " + clientOf(event.Parties[0]) + " is about to " + strings.TrimPrefix(event.Summary, "delay on ")
	case isInject && requestOutcomes[inject.Fault] != "" && inject.Fault != apiproxy.Outage:
	case event.Phase == history.Ended && !traits.Momentary:
		return faultEnds
	case event.Phase == history.Ended:
	case event.Kind == apiproxy.Rewind:
		return "> " + clientOf(event.Parties[0]) + " restarts on the old view (this takes an API server without streamed lists, or a client that does not ask for them)"
	case event.Kind == apiproxy.Outage:
		return "> the API server goes away"
	case event.Kind == "kill" && event.Parties[0].IsController() && !traits.Momentary:
		return "> " + clientOf(event.Parties[0]) + " is killed, and stays down"
	default:
		return "> " + event.Summary
	}
	return ""
}

func refusal(request *history.Request) string {
	switch {
	case request.Code == 0:
		return "no answer"
	case request.Code == http.StatusConflict && request.Verb == "create":
		return "already exists"
	}
	return strings.ToLower(http.StatusText(request.Code))
}

// requestOutcomes says what each API fault does to a request, whether a plan or the scenario injected it.
var requestOutcomes = map[string]string{
	apiproxy.Error:       "made to fail",
	apiproxy.Outage:      "the API server is away",
	apiproxy.Delay:       "delayed",
	apiproxy.LoseReply:   "done, but the reply is lost",
	apiproxy.CrashBefore: "killed before it is sent",
	apiproxy.CrashAfter:  "done, and then it is killed",
}
