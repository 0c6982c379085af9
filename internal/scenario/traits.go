package scenario

import "slices"

// Traits are what the runner, the explorer and the shrinker know of a step, so that
// none of them goes by its verb. Every action gives Effect and Timing, and every
// fault Keeps and EndedBy: their zero values are invalid.
type Traits struct {
	Effect Effect
	Timing Timing

	// Target is whom it hits or restores; nil for a step that has no parties.
	Target *Target
	// Keeps is the state in which a fault keeps its party.
	Keeps State
	// EndedBy is the verb that ends a fault. `heal` ends any.
	EndedBy string
	// Kills says that its party's process does not outlive it.
	Kills bool
	// Momentary says that a fault is over by itself at once, and leaves nothing to heal.
	Momentary bool
	// AlsoChecks says that a scenario without this fault would check less.
	AlsoChecks bool

	// Kinds are those of the objects that it writes.
	Kinds []string
	// NeedsOwnPlane says that other runs on the same control plane would feel it, whatever its Kinds.
	NeedsOwnPlane bool
	// NeedsDatabase says that it talks to a database server.
	NeedsDatabase bool
	// NeedsNamespaces says that only the real network can give it.
	NeedsNamespaces bool
	// NeedsDisks says that it acts on the file system of volumes, which a run has to have from its start.
	NeedsDisks bool

	// CleanRunOnly marks a check on how the controller went about its work, which a fault rightly
	// changes: it retries, and forgets its counters and the events that it had yet to send.
	CleanRunOnly bool
	// MayBeMissed marks a wait for states which need not last, and that no later step depends on.
	MayBeMissed bool
}

// Effect is what a step does to the system under test.
type Effect int

// The effects.
const (
	// Observes gives the controller nothing to react to.
	Observes Effect = iota + 1
	// Labels names the point at which the next step begins.
	Labels
	// Writes changes objects.
	Writes
	// Drives runs clients or commands, which may change anything.
	Drives
	// Injects begins a fault.
	Injects
	// Recovers ends faults.
	Recovers
	// Schedules begins and ends faults as the seed says.
	Schedules
)

// Timing is what the end of a step says about the controller's progress.
type Timing int

// The timings.
const (
	// Immediate says nothing: the controller may have yet to react.
	Immediate Timing = iota + 1
	// Waits ends with an outcome, which later steps may rely on.
	Waits
	// Pauses lets time pass, and later steps take it that the controller is done.
	Pauses
)

// State is what a fault keeps a party in. Where several overlap, it lasts until
// the last of them has ended.
type State int

// The states.
const (
	// NotKept is for a fault from which the party comes back by itself.
	NotKept State = iota + 1
	KeptDown
	KeptFrozen
	KeptUnready
	// KeptImpaired is a state of links or disks, which one fault imposes on all its parties together.
	KeptImpaired
	// KeptArmed changes nothing until a request matches.
	KeptArmed
	// KeptCordoned and KeptLost are states of a node.
	KeptCordoned
	KeptLost
)

// IsFault reports whether the step injects a fault.
func (t Traits) IsFault() bool { return t.Effect == Injects }

// Disturbs reports whether the step gives the controller something to react to.
func (t Traits) Disturbs() bool { return t.Effect != Observes && t.Effect != Labels }

// IsRandom reports whether the step does what the seed says.
func (t Traits) IsRandom() bool { return t.Effect == Schedules || t.Target != nil && t.Target.Pick > 0 }

// Traits are those of the step's action, as far as it is known before any run.
func (s Step) Traits() Traits { return s.Action.Preview().Traits() }

// TraitsOf gives the traits of a verb without options, for a history, which records
// no more than that. They are zero for a word that is no verb.
func TraitsOf(verb string) Traits {
	if !isVerb(verb) {
		return Traits{}
	}
	return verbNamed(verb).zero().Traits()
}

// DeclaresDatabase reports whether s has a step that talks to a database, or a rule that
// runs one. A controller may start one all the same, which only a run's verdict tells.
func (s *Scenario) DeclaresDatabase() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Traits().NeedsDatabase }) ||
		slices.ContainsFunc(s.Pods, func(rule Lazy[PodRule]) bool { return rule.Preview().Runtime == "mysql" })
}
