package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
)

// Stirs reports whether an entry counts against settling. Leases and events
// are written at rest, so they do not.
func Stirs(entry history.Entry) bool {
	change := entry.Change
	if change == nil || change.Type == history.Existing {
		return false
	}
	isLease := change.Group == "coordination.k8s.io"
	isEvent := change.Kind == "Event" && (change.Group == "" || change.Group == "events.k8s.io")
	return !isLease && !isEvent
}

// Restless names the objects that changed most in entries[from:to], with who
// wrote them and the fields that differed.
func Restless(entries []history.Entry, from, to int) []string {
	changes := map[history.Key][]int{}
	for _, entry := range entries[from:to] {
		if Stirs(entry) {
			changes[entry.Change.Key] = append(changes[entry.Change.Key], entry.Seq)
		}
	}
	keys := slices.SortedFunc(maps.Keys(changes), func(a, b history.Key) int {
		return cmp.Or(len(changes[b])-len(changes[a]), changes[b][0]-changes[a][0])
	})
	const mostObjects, lastChanges = 5, 10
	var lines []string
	for _, key := range keys[:min(mostObjects, len(keys))] {
		seqs := changes[key]
		lines = append(lines, fmt.Sprintf("%s changed %s%s", key, phrase.Count(len(seqs), "time"), churn(entries, seqs[max(0, len(seqs)-lastChanges):])))
	}
	if len(keys) > mostObjects {
		lines = append(lines, "and "+phrase.Count(len(keys)-mostObjects, "more object"))
	}
	return lines
}

func churn(entries []history.Entry, seqs []int) string {
	writers, fields := map[string]bool{}, map[string]bool{}
	var before any
	for _, seq := range seqs {
		change := entries[seq].Change
		var after any
		switch {
		case change.Type != history.Updated:
			fields["being "+string(change.Type)] = true
		case json.Unmarshal(change.Object, &after) == nil && before != nil:
			differences("", before, after, func(path string, _, _ any) { fields[path] = true })
		}
		before = after
		if writer := writerOf(entries, seq); writer != "" {
			writers[writer] = true
		}
	}
	var line string
	if len(writers) > 0 {
		line += ", written by " + strings.Join(slices.Sorted(maps.Keys(writers)), " and ")
	}
	if len(fields) > 0 {
		line += ": " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
	}
	return line
}
