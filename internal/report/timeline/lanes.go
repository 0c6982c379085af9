package timeline

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
)

const (
	scenarioLane = "scenario"
	trafficLane  = "traffic"
	// eventsLane holds every Event object: each is written once or twice, and has no name worth reading.
	eventsLane = "events"
)

func isPod(key history.Key) bool       { return key.Group == "" && key.Kind == "Pod" }
func isEvent(key history.Key) bool     { return key.Group == "" && key.Kind == "Event" }
func isNamespace(key history.Key) bool { return key.Group == "" && key.Kind == "Namespace" }
func isLease(key history.Key) bool     { return key.Group == "coordination.k8s.io" && key.Kind == "Lease" }

// lane returns the lane of that name, which it makes if need be.
func (b *builder) lane(name string) *Lane {
	if lane, ok := b.lanes[name]; ok {
		return lane
	}
	lane := &Lane{Name: name, Group: Objects}
	switch {
	case name == scenarioLane || name == trafficLane || name == history.APIServer.String():
		lane.Group = Scenario
	case history.Party(name).IsController():
		lane.Group = Controllers
	}
	b.lanes[name] = lane
	b.Lanes = append(b.Lanes, lane)
	return lane
}

func (b *builder) addObjectLanes() {
	for _, key := range b.keys {
		if isEvent(key) {
			b.laneOf[key] = eventsLane
			continue
		}
		name := key.String()
		if _, taken := b.lanes[name]; taken {
			name += " (" + strings.TrimSpace(key.Group+" "+key.Namespace) + ")"
		}
		b.laneOf[key] = name
		lane := b.lane(name)
		if resource := b.versions[key][0].Change.Resource; resource != "" && name == key.String() {
			lane.Alias = resource + "/" + key.Name
		}
		lane.Spans = b.spansOf(b.versions[key], func(entry history.Entry) (Tone, string) {
			if !isPod(key) {
				return PlainTone, ""
			}
			if role(entry.Change.Labels) != "" {
				lane.Group = Members
			}
			return podState(entry.Change)
		})
	}
}

// spansOf gives a span to each stretch of an object's life in which state
// returns the same, unless that is no tone.
func (b *builder) spansOf(versions []history.Entry, state func(history.Entry) (Tone, string)) []Span {
	var spans []Span
	var current Span
	for _, entry := range versions {
		next := Span{From: b.at(entry), To: b.End, Event: entry.Seq}
		if entry.Change.Type != history.Deleted {
			next.Tone, next.Label = state(entry)
		}
		if next.Tone == current.Tone && next.Label == current.Label {
			continue
		}
		if current.Tone != "" {
			current.To = next.From
			spans = append(spans, current)
		}
		current = next
	}
	if current.Tone != "" {
		spans = append(spans, current)
	}
	return spans
}

func podState(change *history.Change) (Tone, string) {
	type condition struct{ Type, Status string }
	var pod struct {
		Metadata struct{ DeletionTimestamp string }
		Status   struct {
			Phase      string
			Conditions []condition
		}
	}
	switch {
	case json.Unmarshal(change.Object, &pod) != nil:
		return PlainTone, ""
	case pod.Metadata.DeletionTimestamp != "":
		return DownTone, "terminating"
	case pod.Status.Phase == "Succeeded":
		return PlainTone, "succeeded"
	case slices.Contains(pod.Status.Conditions, condition{"Ready", "True"}):
		return UpTone, cmp.Or(role(change.Labels), "ready")
	}
	return DownTone, "not ready"
}

// addProcessSpans shows when each controller replica was running.
func (b *builder) addProcessSpans() {
	running := map[history.Party]bool{}
	for _, entry := range b.entries {
		process := entry.Process
		if process == nil || b.lane(process.Party.String()).Group != Controllers {
			continue
		}
		lane := b.lane(process.Party.String())
		if running[process.Party] {
			lane.Spans[len(lane.Spans)-1].To = b.at(entry)
		}
		running[process.Party] = process.Phase == history.Began
		if running[process.Party] {
			lane.Spans = append(lane.Spans, Span{From: b.at(entry), To: b.End, Tone: UpTone, Event: entry.Seq})
		}
	}
}

// sortLanes leaves objects in the order in which they appeared, which puts owners above what they own.
func (b *builder) sortLanes() {
	order := []Group{Scenario, Controllers, Members, Objects}
	slices.SortStableFunc(b.Lanes, func(x, y *Lane) int {
		if x.Group != y.Group || x.Group == Objects {
			return slices.Index(order, x.Group) - slices.Index(order, y.Group)
		}
		return strings.Compare(x.Name, y.Name)
	})
}
