package scenario

func (a *Inject) String() string {
	switch {
	case a.To != "":
		return "inject " + a.Fault + " to " + a.To
	case a.When == When{} || a.When == When{Nth: 1}:
		return "inject " + a.Fault
	}
	return "inject " + a.Fault + " on " + a.When.String()
}

// Traits implements Action.
func (a *Inject) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Keeps: KeptArmed, EndedBy: "heal"}
}
