package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Drain is `drain`.
type Drain struct {
	Target
	Injection
	Wait        bool
	For, Within time.Duration
}

func (a *Drain) keys(verb string) []key {
	return a.Target.keys(verb, objectRef,
		"Cordons nodes, or those of the chosen pods, and evicts their pods as kubectl does, so that a PodDisruptionBudget holds it up. The step waits until the pods are gone.",
		boolean.key("wait", &a.Wait, "With `false`, and always under `chaos`, the evictions go on while later steps run, and need not succeed.").or("true"),
		period.key("for", &a.For, "Uncordons the nodes this long after the step has ended. The default is when it is healed."),
		withinKey(&a.Within))
}

func (a *Drain) String() string { return "drain " + a.Ref.String() }

// Traits implements Action.
func (a *Drain) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptCordoned, EndedBy: "heal", NeedsOwnPlane: true}
}

// Lose is `lose`.
type Lose struct {
	Target
	Injection
	For time.Duration
}

func (a *Lose) keys(verb string) []key {
	return a.Target.keys(verb, objectRef,
		"Cuts off nodes, or those of the chosen pods. Their pods go on running but reach nothing, turn unready, and stay Terminating once they are deleted.",
		forKey(&a.For))
}

func (a *Lose) String() string { return "lose " + a.Ref.String() }

// Traits implements Action.
func (a *Lose) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptLost, EndedBy: "heal", NeedsOwnPlane: true}
}

// Reboot is `reboot`.
type Reboot struct {
	Target
	Injection
	Down time.Duration
	// StayDown is `down: true`.
	StayDown bool
}

func (a *Reboot) keys(verb string) []key {
	return a.Target.keys(verb, objectRef,
		"Shuts down nodes, or those of the chosen pods. When they are back, their pods start again in place, from the init containers on.",
		downKey(&a.Down, &a.StayDown, "Keeps them down this long, while later steps run; with `true`, until `heal`, or `start` of the node. The default is `1s`."))
}

func downKey(field *time.Duration, stay *bool, doc string) key {
	return form[time.Duration]{
		noun: "duration, or `true`", schema: &schema{AnyOf: []*schema{durationSchema, boolean.schema}},
		read: func(r *reader, n *yamlfile.Node) time.Duration {
			if written, ok := yamlfile.OldBool(n.Text); ok {
				*stay = written
				return 0
			}
			return duration.read(r, n)
		},
	}.key("down", field, doc)
}

func (a *Reboot) String() string { return "reboot " + a.Ref.String() }

// Traits implements Action.
func (a *Reboot) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptDown, EndedBy: "heal", Kills: true, NeedsOwnPlane: true}
}
