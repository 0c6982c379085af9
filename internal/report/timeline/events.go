package timeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
)

func (b *builder) addEvents() {
	versions := map[int]*Version{}
	for _, key := range b.keys {
		for i, entry := range b.versions[key] {
			change := entry.Change
			versions[entry.Seq] = &Version{
				Type: change.Type, Revision: change.Revision, Object: len(b.Objects),
				First: i == 0 || change.Type == history.Created,
			}
			b.Objects = append(b.Objects, change.Object)
		}
	}
	writers := b.findWriters()
	effects := map[int]int{}
	for change, request := range b.causes {
		effects[request.Seq] = max(effects[request.Seq], change)
	}

	kinds, marked := map[schema.GroupResource]string{}, map[string]bool{}
	for _, entry := range b.entries {
		if change := entry.Change; change != nil {
			kinds[schema.GroupResource{Group: change.Group, Resource: change.Resource}] = change.Kind
		} else if entry.Request != nil {
			marked[entry.Request.Fault] = true
		}
	}

	for _, entry := range b.entries {
		event, shown := b.describe(entry)
		if !shown {
			continue
		}
		event.Seq, event.At, event.Change, event.Writer = entry.Seq, b.at(entry), versions[entry.Seq], writers[entry.Seq]
		if request := entry.Request; request != nil && request.Name != "" {
			if kind, ok := kinds[schema.GroupResource{Group: request.Group, Resource: request.Resource}]; ok {
				key := history.Key{Group: request.Group, Kind: kind, Namespace: request.Namespace, Name: request.Name}
				event.About = cmp.Or(b.laneOf[key], key.String())
			}
		}
		// A fault of a watch leaves its mark on no request.
		if fault := entry.Fault; fault != nil && fault.Phase == history.Fired && !marked[fault.Kind] {
			event.Category = HitEvent
		}
		if request, ok := b.causes[entry.Seq]; ok {
			event.Cause = &request.Seq
		}
		if change, ok := effects[entry.Seq]; ok {
			event.Effect = &change
		}
		b.lane(event.Lane)
		b.Events = append(b.Events, event)
	}
}

// describe leaves out what spans and the plot show better: steps that ended well, and acknowledged operations that begin no span.
func (b *builder) describe(entry history.Entry) (_ Event, shown bool) {
	switch {
	case entry.Change != nil:
		return b.describeChange(entry.Change), b.laneOf[entry.Change.Key] != ""
	case entry.Request != nil:
		return describeRequest(entry.Request), true
	case entry.Step != nil:
		step := entry.Step
		event := Event{Lane: scenarioLane, Category: ScenarioEvent, Text: step.Summary, Place: step.Position.String(), Bad: step.Failed}
		if step.Failed {
			event.Text = "failed: " + step.Summary
		}
		return event, step.Phase == history.Began || step.Failed
	case entry.Mark != nil:
		return Event{Lane: scenarioLane, Category: ScenarioEvent, Text: fmt.Sprintf("mark %s at revision %d", entry.Mark.Name, entry.Mark.Revision)}, true
	case entry.Fault != nil:
		fault := entry.Fault
		return Event{
			Lane: scenarioLane, Category: ScenarioEvent, Place: fault.Position.String(),
			Text: fmt.Sprintf("fault %s: %s", fault.Phase, fault.Summary), Bad: fault.Phase != history.Ended,
		}, true
	case entry.Process != nil:
		return describeProcess(entry.Process), true
	case entry.Operation != nil && entry.Operation.Outcome != history.Acknowledged:
		return describeOperation(entry.Operation), true
	case b.milestones[entry.Seq] != nil:
		event := describeOperation(entry.Operation)
		event.Text += ": " + strings.Join(b.milestones[entry.Seq], ", and ")
		return event, true
	case entry.Traffic != nil:
		return Event{Lane: trafficLane, Category: ClientEvent, Text: "clients " + string(entry.Traffic.Phase)}, true
	case entry.Audit != nil:
		return Event{Lane: entry.Audit.Server.String(), Category: ClientEvent, Text: fmt.Sprintf("holds %d of the clients' rows", len(entry.Audit.Rows))}, true
	}
	return Event{}, false
}

func (b *builder) describeChange(change *history.Change) Event {
	event := Event{Lane: b.laneOf[change.Key], Category: ChangeEvent, Text: string(change.Type)}
	switch {
	case change.Labels[history.HarnessLabel] == "true", isLease(change.Key) && change.Type == history.Updated:
		event.Category = RoutineEvent
	case isEvent(change.Key):
		var note struct {
			Type, Reason, Message string
			InvolvedObject        struct{ Kind, Name string }
		}
		if json.Unmarshal(change.Object, &note) == nil {
			about := history.Key{Kind: note.InvolvedObject.Kind, Name: note.InvolvedObject.Name}
			event.Text, event.Bad = fmt.Sprintf("%s %s: %s", about, note.Reason, note.Message), note.Type == "Warning"
		}
	}
	return event
}

func describeRequest(request *history.Request) Event {
	event := Event{Lane: request.Party.String(), Category: ReadEvent, Took: micros(request.Took)}
	if request.IsWrite() || request.Verb == "exec" {
		event.Category = WriteEvent
	}
	answer := "no reply"
	if request.Code != 0 {
		answer = strings.TrimSpace(fmt.Sprintf("%d %s", request.Code, http.StatusText(request.Code)))
	}
	// Not finding an object is how a controller learns to create it.
	event.Bad = request.Fault != "" || request.Code >= 400 && request.Code != http.StatusNotFound
	if request.Resource == "leases" && !event.Bad {
		event.Category = RoutineEvent
	}

	target := request.Resource
	for _, part := range []string{cmp.Or(request.Name, request.GenerateName), request.Subresource} {
		if part != "" {
			target += "/" + part
		}
	}
	if request.DryRun {
		target += " (dry run)"
	}
	event.Text = request.Verb + " " + target + ": " + answer
	if request.Fault != "" {
		event.Text += " (injected " + request.Fault + ")"
		event.Category = HitEvent
	}
	return event
}

func describeProcess(process *history.Process) Event {
	event := Event{Lane: process.Party.String(), Category: ProcessEvent, Text: "started"}
	if process.Phase == history.Ended {
		event.Text, event.Bad = fmt.Sprintf("exited with %d", process.ExitCode), process.ExitCode != 0
		if process.Spontaneous {
			event.Text += " by itself"
		}
	}
	if process.Container != "" {
		event.Text = "container " + process.Container + " " + event.Text
	}
	return event
}

func describeOperation(operation *history.Operation) Event {
	text := fmt.Sprintf("client %d: write of row %d", operation.Client, operation.Row)
	if operation.Read {
		text = fmt.Sprintf("client %d: read", operation.Client)
	}
	if operation.Server != "" {
		text += " on " + operation.Server.String()
	}
	text += " " + string(operation.Outcome)
	if operation.Error != "" {
		text += ": " + operation.Error
	}
	return Event{Lane: trafficLane, Category: ClientEvent, Text: text, Took: micros(operation.Took), Bad: operation.Outcome != history.Acknowledged}
}
