package timeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
)

// addTrack puts each span in the first row that is free. A track with no spans is left out.
func (b *builder) addTrack(title string, spans []Span) {
	if len(spans) == 0 {
		return
	}
	slices.SortStableFunc(spans, func(x, y Span) int { return cmp.Compare(x.From, y.From) })
	var busyUntil []Micros
	for i, span := range spans {
		row := slices.IndexFunc(busyUntil, func(until Micros) bool { return until <= span.From })
		if row < 0 {
			row, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		spans[i].Row, busyUntil[row] = row, span.To
	}
	b.Tracks = append(b.Tracks, Track{Title: title, Spans: spans})
}

func (b *builder) steps() []Span {
	var spans []Span
	open := map[int]int{}
	for _, entry := range b.entries {
		step := entry.Step
		if step == nil {
			continue
		}
		if step.Phase == history.Began {
			open[step.Index] = len(spans)
			spans = append(spans, Span{From: b.at(entry), To: b.End, Tone: StepTone, Label: step.Summary, Event: entry.Seq})
		} else if i, ok := open[step.Index]; ok {
			spans[i].To = b.at(entry)
			if step.Failed {
				spans[i].Tone = FailedTone
			}
		}
	}
	return spans
}

func (b *builder) faults() []Span {
	var spans []Span
	open := map[int]int{}
	for _, entry := range b.entries {
		fault := entry.Fault
		if fault == nil {
			continue
		}
		if i, ok := open[fault.ID]; fault.Phase == history.Began {
			open[fault.ID] = len(spans)
			spans = append(spans, Span{From: b.at(entry), To: b.End, Tone: FaultTone, Label: fault.Summary, Event: entry.Seq})
		} else if ok && fault.Phase == history.Ended {
			spans[i].To = b.at(entry)
		}
	}
	return spans
}

// addLeaders gives each Lease a track. An identity in a lease is opaque, so it
// is named after the party whose request first wrote it there.
func (b *builder) addLeaders() {
	var titles []string
	var tracks [][]Span
	parties := map[string]string{}
	for _, key := range b.keys {
		versions := b.versions[key]
		if !isLease(key) || versions[0].Change.Labels[history.HarnessLabel] == "true" {
			continue
		}
		spans := b.spansOf(versions, func(entry history.Entry) (Tone, string) {
			var lease struct {
				Spec struct{ HolderIdentity string }
			}
			if json.Unmarshal(entry.Change.Object, &lease) != nil || lease.Spec.HolderIdentity == "" {
				return "", ""
			}
			if request, ok := b.causes[entry.Seq]; ok && parties[lease.Spec.HolderIdentity] == "" {
				parties[lease.Spec.HolderIdentity] = request.Request.Party.String()
			}
			return HolderTone, lease.Spec.HolderIdentity
		})
		for i, span := range spans {
			spans[i].Label = cmp.Or(parties[span.Label], span.Label)
		}
		titles, tracks = append(titles, "leader of "+key.Name), append(tracks, spans)
	}
	if len(titles) == 1 {
		titles[0] = "leader"
	}
	for i, title := range titles {
		b.addTrack(title, tracks[i])
	}
}

func (b *builder) labelledPrimaries() []Span {
	var spans []Span
	for _, key := range b.keys {
		if !isPod(key) {
			continue
		}
		spans = append(spans, b.spansOf(b.versions[key], func(entry history.Entry) (Tone, string) {
			if isPrimary(role(entry.Change.Labels)) {
				return HolderTone, b.laneOf[key]
			}
			return "", ""
		})...)
	}
	return spans
}

func isPrimary(role string) bool {
	return slices.Contains([]string{"primary", "master", "leader", "source", "writer", "active"}, role)
}

// role reads a pod's part in a replicated system from its labels, as operators
// write them: "spilo-role: master", "cnpg.io/instanceRole: replica", "vault-active: true".
func role(labels map[string]string) string {
	var found string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		name, value := strings.ToLower(key), strings.ToLower(labels[key])
		lastWord := name[strings.LastIndexAny(name, "/-_.")+1:]
		switch {
		case strings.HasSuffix(name, "role") && isPrimary(value):
			return value
		case isPrimary(lastWord) && (value == "true" || value == "yes"):
			return lastWord
		case strings.HasSuffix(name, "role") && slices.Contains([]string{"replica", "secondary", "standby", "follower", "slave", "reader"}, value):
			found = value
		}
	}
	return found
}
