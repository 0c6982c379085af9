package scenario

import (
	"time"
)

// Unready is `unready`.
type Unready struct {
	Target
	Injection
	For time.Duration
}

func (a *Unready) keys(verb string) []key {
	return a.Target.keys(verb, objectRef, "Fails a pod's readiness. Its containers go on running.", forKey(&a.For))
}

func (a *Unready) String() string { return "unready " + a.Ref.String() }

// Traits implements Action.
func (a *Unready) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptUnready, EndedBy: "heal"}
}
