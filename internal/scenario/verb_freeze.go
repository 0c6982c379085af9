package scenario

import (
	"time"
)

// Freeze is `freeze`.
type Freeze struct {
	Target
	Injection
	For time.Duration
}

func (a *Freeze) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Suspends a process with SIGSTOP. Its connections stay open, and nothing answers on them.", forKey(&a.For))
}

func (a *Freeze) String() string { return "freeze " + a.Ref.String() }

// Traits implements Action.
func (a *Freeze) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptFrozen, EndedBy: "resume", NeedsOwnPlane: a.isAPIServer()}
}

// Resume is `resume`.
type Resume struct{ Target }

func (a *Resume) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Lets what was frozen go on, with SIGCONT.")
}

func (a *Resume) String() string { return "resume " + a.Ref.String() }

// Traits implements Action.
func (a *Resume) Traits() Traits {
	return Traits{Effect: Recovers, Timing: Immediate, Target: &a.Target}
}
