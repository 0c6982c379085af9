package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Invariant judges an `always` or a `never` at every revision.
type Invariant struct {
	probe *Probe
	never bool
	// held is a violation that came of an expression that had never had a value.
	// It stands once the expression has one; if it never does, it is the expression that is wrong.
	held *Violation
}

// NewInvariant begins to judge an item of `always`, or of `never`, in the state as it is.
func NewInvariant(state *State, item scenario.Condition, never bool, context Context) (*Invariant, error) {
	probe, err := NewProbe(state, item, context)
	if err != nil {
		return nil, err
	}
	if never {
		if err := probe.admitStatusCondition(); err != nil {
			return nil, err
		}
	}
	return &Invariant{probe: probe, never: never}, nil
}

// Rejudge judges the invariant afresh, in a new context.
func (i *Invariant) Rejudge(context Context) error {
	if !i.bound() {
		i.probe.lacking, i.probe.untested = nil, nil
	}
	return i.probe.Rejudge(context)
}

// Observe takes account of an entry that has just been applied to the state.
func (i *Invariant) Observe(entry history.Entry) error { return i.probe.Observe(entry) }

// Broken reports whether Judge has anything to do in the state as it is.
func (i *Invariant) Broken() bool {
	if i.held != nil {
		return i.probe.evaluated
	}
	return i.probe.Holds() == i.never && i.begun()
}

// Judge returns a *Violation if the invariant is broken in the state as it is,
// which is the state after entries[seq].
func (i *Invariant) Judge(entries []history.Entry, seq int) error {
	if !i.Broken() {
		return nil
	}
	if i.held == nil {
		i.held = i.violation(entries, seq)
	}
	if i.probe.neverEvaluated() {
		return nil
	}
	return i.held
}

func (i *Invariant) violation(entries []history.Entry, seq int) *Violation {
	at := entries[seq]
	message := i.name() + ": did not hold"
	if i.never {
		message = i.name() + ": held"
	}
	details := i.probe.Explain(entries, at.At)
	if change := at.Change; change != nil && change.Type != history.Existing && i.probe.concerns(change) {
		message += fmt.Sprintf(" at revision %d", change.Revision)
		cause := fmt.Sprintf("%s had just been %s", change.Key, change.Type)
		if writer := writerOf(entries, seq); writer != "" && change.Type != history.Deleted {
			cause += " by " + writer
		}
		details = append(slices.DeleteFunc(details, func(line string) bool { return strings.HasPrefix(line, "last changed ") }), cause)
	}
	return &Violation{Position: i.probe.condition.Position, Message: message, Details: details, Seq: seq}
}

func (i *Invariant) name() string {
	if i.never {
		return "never " + describe(i.probe.condition)
	}
	return "always " + describe(i.probe.condition)
}

// demandsPresence is true of `always expect`, and of its mirror, `never absent`.
func (i *Invariant) demandsPresence() bool { return i.never == wantsNone(i.probe.condition) }

// begun is false while the invariant waits for an object that it is about, or
// for a name that a step has yet to bind.
func (i *Invariant) begun() bool {
	switch p := i.probe; {
	case !i.bound(), p.neverEvaluated() && p.world.missed != "":
		return false
	case !i.demandsPresence():
		return true
	case p.condition.Check != nil:
		return p.world.chose || p.world.listed || len(p.world.read) == 0
	}
	return i.probe.chose
}

func (i *Invariant) bound() bool {
	program := i.probe.program()
	return program == nil || !slices.ContainsFunc(program.Names(), func(name string) bool {
		_, bound := i.probe.context.Scope.Names[name]
		return !bound && name != "self"
	})
}

// Doubt returns an *Inconclusive if a mistake in the invariant may be why it was
// never broken. That is worth a warning.
func (i *Invariant) Doubt() *Inconclusive {
	if why := i.doubt(); why != "" {
		return &Inconclusive{Position: i.probe.condition.Position, Message: why}
	}
	return nil
}

func (i *Invariant) doubt() string {
	p, c := i.probe, i.probe.condition
	hasOptions := len(c.Match) > 0 || c.Type != "" || c.CEL != nil
	switch {
	case !p.tested && p.untested != nil:
		// It had a value only while there was nothing to look at, as exists() has of an empty list.
		return fmt.Sprintf("%s had no value whenever there was an object to judge: %v; if the field may rightly be missing, guard it with has()", p.program(), p.untested)
	case i.demandsPresence():
		return p.Doubt()
	case !c.MayBeEmpty && (hasOptions && !p.chose || c.Check != nil && len(p.world.read) == 0):
		return i.name() + ": it never had an object to judge; " + mayBeEmptyAdvice
	}
	had := slices.Sorted(maps.Keys(p.conditionTypes))
	slip := slices.IndexFunc(had, func(other string) bool { return phrase.OneSlipApart(other, c.Type) })
	if slip >= 0 && !slices.ContainsFunc(had, func(other string) bool { return strings.EqualFold(other, c.Type) }) {
		return fmt.Sprintf("%s: no object ever had the condition %s; did you mean %q?", i.name(), c.Type, had[slip])
	}
	return p.Doubt()
}

// Finish returns an *Inconclusive if the invariant never had anything to judge.
func (i *Invariant) Finish() error {
	p := i.probe
	why := i.emptiness()
	switch {
	case why == "" || i.held != nil:
		return p.Unevaluated()
	case p.condition.MayBeEmpty && p.world.chose:
		return p.Unevaluated()
	case p.condition.MayBeEmpty:
		return nil
	}
	return &Inconclusive{
		Position: p.condition.Position,
		Message:  fmt.Sprintf("%s: %s, so it showed nothing", i.name(), why),
		Details:  []string{mayBeEmptyAdvice},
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
