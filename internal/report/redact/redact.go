// Package redact keeps the values of a run's Secrets out of what is shown or saved.
//
// A value becomes "[redacted:N]". Equal values get the same N within a run, so a
// reader still sees that a password changed, or where it was copied to.
//
// In its own Secret every value is replaced. Elsewhere a value is looked for in
// all the spellings that package secret knows, except where that would hide nothing and
// make the record unreadable: a value of under four bytes, "true", "false", the
// name or namespace of one of the run's objects, and a part of one's kind or group.
package redact

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// Redactor replaces the values of a set of Secrets. It is safe for concurrent use.
type Redactor struct{ secrets secret.Set }

// Of returns a Redactor of every value that any Secret ever held in the given histories, and of
// those that are known from a scenario, which its run may not have put in a Secret yet, or ever. s may be nil.
func Of(s *scenario.Scenario, histories ...[]history.Entry) *Redactor {
	var values []string
	public, kinds := map[string]bool{}, map[schema.GroupKind]bool{}
	for _, entries := range histories {
		for i := range entries {
			change := entries[i].Change
			if change == nil {
				continue
			}
			public[change.Name], public[change.Namespace] = true, true
			if isSecret(change) {
				values = append(values, secretValues(change.Object)...)
			} else {
				kinds[change.GroupKind()] = true
			}
		}
	}
	var kindNames string
	for kind := range kinds {
		kindNames += strings.ToLower(kind.String()) + "\x00"
	}
	return &Redactor{s.Secrets(values...).Except(func(value string) bool { return public[value] || strings.Contains(kindNames, value) })}
}

// Secrets are the values that r replaces.
func (r *Redactor) Secrets() secret.Set { return r.secrets }

func isSecret(change *history.Change) bool { return change.Group == "" && change.Kind == "Secret" }

// secretValues returns the decoded values of a stored Secret, in the order of their keys.
func secretValues(object json.RawMessage) []string {
	var stored struct {
		Data map[string][]byte `json:"data"`
	}
	// What cannot be decoded is dropped whole by Redactor.secret.
	_ = json.Unmarshal(object, &stored)
	values := make([]string, 0, len(stored.Data))
	for _, key := range slices.Sorted(maps.Keys(stored.Data)) {
		values = append(values, string(stored.Data[key]))
	}
	return values
}

// String redacts text. Redacting it again changes nothing. Part of a value
// is recognised only where "..." shows that the rest was cut off.
func (r *Redactor) String(text string) string { return r.secrets.Hide(text) }

// Strings returns a redacted copy of texts.
func (r *Redactor) Strings(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = r.String(text)
	}
	return texts
}

// Run returns a redacted copy of a run's outcome. Its name and its files stay,
// as they are how the reader finds it.
func (r *Redactor) Run(run verdict.Run) verdict.Run {
	run.Description = r.String(run.Description)
	// A plain word in a replay line is a flag or a var's name, without which it would not work.
	inReplay := r.secrets.Except(secret.IsWord).Hide
	if before, after, found := strings.Cut(run.Replay, run.File); found {
		run.Replay = inReplay(before) + run.File + inReplay(after)
	} else {
		run.Replay = inReplay(run.Replay)
	}
	if run.Failure != nil {
		failure := *run.Failure
		failure.Message = r.String(failure.Message)
		failure.Details = r.Strings(failure.Details)
		failure.Faults = r.Strings(failure.Faults)
		run.Failure = &failure
	}
	run.Warnings = slices.Clone(run.Warnings)
	for i := range run.Warnings {
		run.Warnings[i].Message = r.String(run.Warnings[i].Message)
	}
	return run
}

// Entry returns a redacted copy of a history entry.
func (r *Redactor) Entry(entry history.Entry) history.Entry {
	switch {
	case entry.Change != nil:
		entry.Change = r.change(*entry.Change)
	case entry.Request != nil:
		request := *entry.Request
		request.Name, request.GenerateName = r.String(request.Name), r.String(request.GenerateName)
		request.Refusal, request.LabelSelector = r.String(request.Refusal), r.String(request.LabelSelector)
		entry.Request = &request
	case entry.Step != nil:
		step := *entry.Step
		step.Summary = r.String(step.Summary)
		entry.Step = &step
	case entry.Mark != nil:
		mark := *entry.Mark
		mark.Name = r.String(mark.Name)
		entry.Mark = &mark
	case entry.Fault != nil:
		fault := *entry.Fault
		fault.Summary, fault.Parties = r.String(fault.Summary), r.parties(fault.Parties)
		entry.Fault = &fault
	case entry.Process != nil:
		process := *entry.Process
		process.Party = r.party(process.Party)
		entry.Process = &process
	case entry.Operation != nil:
		operation := *entry.Operation
		operation.Server, operation.Error = r.party(operation.Server), r.String(operation.Error)
		operation.Successor = r.party(operation.Successor)
		entry.Operation = &operation
	case entry.Audit != nil:
		audit := *entry.Audit
		audit.Server = r.party(audit.Server)
		entry.Audit = &audit
	}
	return entry
}

func (r *Redactor) change(change history.Change) *history.Change {
	if isSecret(&change) {
		change.Object = r.secret(change.Object)
	}
	if r.secrets.Empty() {
		return &change
	}
	change.Object = r.json(change.Object)
	change.Name = r.String(change.Name)
	labels := make(map[string]string, len(change.Labels))
	for key, value := range change.Labels {
		labels[r.key(key)] = r.String(value)
	}
	change.Labels = labels
	return &change
}

func (r *Redactor) party(p history.Party) history.Party { return history.Party(r.String(p.String())) }

func (r *Redactor) parties(all []history.Party) (hidden []history.Party) {
	for _, p := range all {
		hidden = append(hidden, r.party(p))
	}
	return hidden
}
