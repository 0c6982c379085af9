package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Invariant judges an `always` or a `never` at every revision.
type Invariant struct {
	probe      *Probe
	never      bool
	mayBeEmpty bool
}

// NewInvariant begins to judge an item of `always`, or of `never`, in the state as it is.
func NewInvariant(state *State, item scenario.Invariant, never bool, context Context) (*Invariant, error) {
	probe, err := NewProbe(state, item.Condition, context)
	if err != nil {
		return nil, err
	}
	return &Invariant{probe: probe, never: never, mayBeEmpty: item.MayBeEmpty}, nil
}

// Rejudge judges the invariant afresh, in a new context.
func (i *Invariant) Rejudge(context Context) error { return i.probe.Rejudge(context) }

// Observe takes account of an entry that has just been applied to the state.
func (i *Invariant) Observe(entry history.Entry) error { return i.probe.Observe(entry) }

// Broken reports whether the invariant is broken in the state as it is.
func (i *Invariant) Broken() bool { return i.probe.Holds() == i.never && i.begun() }

// Judge returns a *Violation if the invariant is broken in the state as it is,
// which is the state after entries[seq].
func (i *Invariant) Judge(entries []history.Entry, seq int) error {
	if !i.Broken() {
		return nil
	}
	at := entries[seq]
	message := "always " + Describe(i.probe.condition) + ": did not hold"
	if i.never {
		message = "never " + Describe(i.probe.condition) + ": held"
	}
	details := i.probe.Explain(entries, at.At)
	if change := at.Change; change != nil {
		message += fmt.Sprintf(" at revision %d", change.Revision)
		cause := fmt.Sprintf("%s had just been %s", change.Key, change.Type)
		if writer := Writer(entries, seq); writer != "" && change.Type != history.Deleted {
			cause += " by " + writer
		}
		details = append(slices.DeleteFunc(details, func(line string) bool { return strings.HasPrefix(line, "last changed ") }), cause)
	}
	return &Violation{Position: i.probe.condition.Position, Message: message, Details: details, Seq: seq}
}

// demandsPresence is true of `always expect`, and of its mirror, `never absent`.
func (i *Invariant) demandsPresence() bool {
	return i.never == i.probe.condition.Absent
}

// begun is false while the invariant waits for the object that it is about, or
// for a name that a step has yet to bind.
func (i *Invariant) begun() bool {
	p := i.probe
	if program := p.program(); program != nil {
		for _, name := range program.Names() {
			if _, bound := p.context.Scope.Names[name]; !bound && name != "self" {
				return false
			}
		}
	}
	switch {
	case !i.demandsPresence():
		return true
	case p.condition.Check != nil:
		return p.world.chose || p.world.listed || len(p.world.read) == 0
	}
	return p.chose
}

// Finish returns an *Inconclusive if the invariant never had anything to judge.
func (i *Invariant) Finish() error {
	p := i.probe
	why := i.emptiness()
	switch {
	case why == "":
		return p.Unevaluated()
	case i.mayBeEmpty && p.world.chose:
		return p.Unevaluated()
	case i.mayBeEmpty:
		return nil
	}
	word := "always"
	if i.never {
		word = "never"
	}
	return &Inconclusive{
		Position: p.condition.Position,
		Message:  fmt.Sprintf("%s %s: %s, so it showed nothing", word, Describe(p.condition), why),
		Details:  []string{"if that is expected, add mayBeEmpty: true"},
	}
}

func (i *Invariant) emptiness() string {
	p := i.probe
	if i.demandsPresence() {
		if p.chose || p.world.chose {
			return ""
		}
		return "it never chose an object"
	}
	kinds := []schema.GroupKind{p.selection.kind.GroupKind()}
	if p.condition.Check != nil {
		kinds = slices.SortedFunc(maps.Keys(p.world.read), func(a, b schema.GroupKind) int { return strings.Compare(a.Kind, b.Kind) })
	}
	for _, kind := range kinds {
		if !p.state.had[kind] && !p.chose {
			return "the run had no " + kind.Kind
		}
	}
	return ""
}
