package scenario

// Mark is `mark`.
type Mark struct{ Name string }

func (a *Mark) keys(verb string) []key {
	return []key{textThat("name", nil).key(verb, &a.Name, "Gives this point in the history a name, for a later `since` or `to`.")}
}

func (a *Mark) String() string { return "mark " + a.Name }

// Traits implements Action.
func (a *Mark) Traits() Traits {
	return Traits{Effect: Labels, Timing: Immediate}
}
