package scenario

import (
	"strings"
	"time"
)

// Kill is `kill`, `wipe` if Wipe is set, and `power-cut` if PowerCut is.
type Kill struct {
	Target
	Injection
	Wipe, PowerCut bool
	Down           time.Duration
	// StayDown is `down: true`.
	StayDown bool
}

func (a *Kill) keys(verb string) []key {
	down := downKey(&a.Down, &a.StayDown, "Keeps it down this long, while later steps run; with `true`, until `start` or `heal`.")
	if a.Wipe {
		return a.Target.keys(verb, objectRef, "Kills a pod's containers and empties its volumes, as if its disk had been replaced.", down)
	}
	if a.PowerCut {
		return a.Target.keys(verb, objectRef, "Kills a pod's containers, and drops what they had written to its volumes and not synced. A node goes off unannounced, with all its pods, and is back after `down`, or else 1 s.", down)
	}
	return a.Target.keys(verb, partyRef, "Sends SIGKILL to a pod's containers, a controller or the API server. It then restarts as it would in a cluster.", down)
}

func (a *Kill) String() string {
	if a.Wipe {
		return "wipe " + a.Ref.String()
	}
	if a.PowerCut {
		return "power-cut " + a.Ref.String()
	}
	return "kill " + a.Ref.String()
}

// Traits implements Action.
func (a *Kill) Traits() Traits {
	traits := Traits{
		Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptDown, EndedBy: "start",
		Kills: true, Momentary: !a.StayDown && a.Down <= 0, NeedsOwnPlane: a.isAPIServer(), NeedsDisks: a.PowerCut,
	}
	if a.PowerCut && namesNodes(a.Ref.Kind) {
		traits.Momentary, traits.NeedsOwnPlane = false, true
	}
	// The API server does not come back by itself, so even the briefest kill keeps it down.
	if traits.Momentary && !a.isAPIServer() {
		traits.Keeps = NotKept
	}
	return traits
}

// namesNodes knows the ways to write the kind Node, since no API server can be asked before a run.
func namesNodes(kind string) bool {
	name, _, _ := strings.Cut(strings.ToLower(kind), ".")
	return name == "node" || name == "nodes" || name == "no"
}
