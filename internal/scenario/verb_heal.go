package scenario

// Heal is `heal`.
type Heal struct {
	// Name is a step's name, or "all".
	Name string
}

func (a *Heal) keys(verb string) []key {
	return []key{textThat("a step's name, or `all`", (*reader).checkHeal).key(verb, &a.Name, "Ends the fault that the step of this `name` began, or every fault.")}
}

func (a *Heal) String() string { return "heal " + a.Name }

// Traits implements Action.
func (a *Heal) Traits() Traits {
	return Traits{Effect: Recovers, Timing: Immediate}
}
