package scenario

import (
	"slices"
	"strings"
	"time"
)

// Wait is a condition used as a step.
type Wait struct {
	Condition
	Binding
	Within, For time.Duration
}

func (a *Wait) keys(verb string) []key {
	keys := append(a.Condition.keys(verb), withinKey(&a.Within),
		duration.key("for", &a.For, "Once the condition holds, it must go on holding this long. The step waits."),
		mayBeEmptyKey(&a.MayBeEmpty))
	if verb == "expect" {
		keys = append(keys, a.Binding.keys()...)
	}
	return keys
}

// Traits implements Action.
func (a *Wait) Traits() Traits {
	kind, _, _ := strings.Cut(strings.ToLower(a.Ref.Kind), ".")
	unbound := a.Binding == Binding{}
	return Traits{
		Effect: Observes, Timing: Waits, MayBeMissed: unbound,
		CleanRunOnly: slices.Contains([]string{"event", "events", "ev"}, kind) && !a.Absent && unbound,
	}
}
