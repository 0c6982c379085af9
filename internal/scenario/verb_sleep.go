package scenario

import (
	"time"
)

// Sleep is `sleep`.
type Sleep struct{ For time.Duration }

func (a *Sleep) keys(verb string) []key {
	return []key{duration.key(verb, &a.For, "Waits this long, whatever happens. A condition with `within` or `for` is nearly always better.")}
}

func (a *Sleep) String() string { return "sleep " + a.For.String() }

// Traits implements Action.
func (a *Sleep) Traits() Traits {
	return Traits{Effect: Observes, Timing: Pauses}
}
