package scenario

// Stop is `stop`.
type Stop struct {
	Target
	Injection
}

func (a *Stop) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Stops a pod's containers, a controller or the API server gracefully, and keeps it down until `start`. `stop: traffic` ends the clients and judges their writes.")
}

func (a *Stop) String() string { return "stop " + a.Ref.String() }

// Traits implements Action.
func (a *Stop) Traits() Traits {
	return Traits{
		Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptDown, EndedBy: "start",
		NeedsOwnPlane: a.isAPIServer(), AlsoChecks: a.Ref.Kind == KindTraffic,
	}
}

// Start is `start`.
type Start struct{ Target }

func (a *Start) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Starts what was stopped or is being kept down, or a controller with `autostart: false`.")
}

func (a *Start) String() string { return "start " + a.Ref.String() }

// Traits implements Action.
func (a *Start) Traits() Traits {
	return Traits{Effect: Recovers, Timing: Immediate, Target: &a.Target}
}
