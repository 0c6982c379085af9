package explore

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
)

const (
	// The lines that a story has before its fault, and from there on.
	linesBefore, linesAfter = 4, 9
	// longestCycle is the most lines that a round of retries may have, to be told only once.
	longestCycle = 4
)

// narrate tells the steps and the writes around the planted fault.
func narrate(entries []history.Entry, planted map[int]*plan) []string {
	var lines []string
	var repeats []int
	// Nothing is folded into a line from before the latest step or turn of the fault.
	faultAt, fence := -1, 0
	for _, entry := range entries {
		line, isFault := lineOf(entry, planted)
		if line == "" || isFault && faultAt >= 0 && entry.Fault != nil {
			continue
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

func lineOf(entry history.Entry, planted map[int]*plan) (line string, isFault bool) {
	switch step, fault, request := entry.Step, entry.Fault, entry.Request; {
	case step != nil && step.Phase == history.Began && step.Position.Line > 0 && isDisturbing(step.Verb):
		return fmt.Sprintf("line %d: %s", step.Position.Line, step.Summary), false
	case fault != nil && planted[fault.ID] != nil:
		return planted[fault.ID].fault.narrate(fault), fault.Phase != history.Ended
	case !isWrite(entry):
		return "", false
	case request.Fault != "":
		return fmt.Sprintf("> %s: %s: %s", clientOf(request.Party), apiproxy.Describe(request), writeOutcomes[request.Fault]), true
	case !request.Accepted():
		return fmt.Sprintf("  %s: %s: %s", clientOf(request.Party), apiproxy.Describe(request), refusal(request)), false
	default:
		return fmt.Sprintf("  %s: %s", clientOf(request.Party), apiproxy.Describe(request)), false
	}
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

// writeOutcomes says what each API fault does to a write, whether a plan or the scenario injected it.
var writeOutcomes = map[string]string{
	apiproxy.Error:       "made to fail",
	apiproxy.Delay:       "delayed",
	apiproxy.LoseReply:   "done, but the reply is lost",
	apiproxy.CrashBefore: "killed before it is sent",
	apiproxy.CrashAfter:  "done, and then it is killed",
}
