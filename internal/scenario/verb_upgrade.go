package scenario

import (
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Upgrade is `upgrade`.
type Upgrade struct {
	Injection
	// To is Current, or the name of a Version.
	To string
	// When is nil for an upgrade that is made at once.
	When       *When
	Controller string
}

func (a *Upgrade) keys(verb string) []key {
	return []key{
		versionName.key(verb, &a.To, "[Replaces](upgrades.md) the controllers, their CRDs and all that is installed with them by those of one of `versions`, or of `current`."),
		optional(requestTrigger).key("when", &a.When, "Lets later steps go on, and upgrades in the middle of an operation: the old version is killed as soon as such a request has succeeded."),
		faultedController.key("controller", &a.Controller, "Whose requests `when` is about. The default is any controller's."),
	}
}

func (a *Upgrade) validate(r *reader, n *yamlfile.Node) {
	switch {
	case n.Get("controller") != nil && n.Get("when") == nil:
		r.failf(keyOf(n, "controller"), `"controller" goes with "when": an upgrade replaces every controller`)
	case strings.HasPrefix(a.Controller, "pod/"):
		r.want(n.Get("controller"), "a controller, and not a pod")
	}
}

func (a *Upgrade) String() string {
	if a.When == nil || *a.When == (When{Nth: 1}) {
		return "upgrade to " + a.To
	}
	return "upgrade to " + a.To + " after " + a.When.String()
}

// Traits implements Action.
func (a *Upgrade) Traits() Traits {
	traits := Traits{Effect: Injects, Timing: Immediate, Keeps: NotKept, EndedBy: "heal", Kills: true, Momentary: true}
	if a.When != nil {
		traits.Keeps, traits.Momentary = KeptArmed, false
	}
	return traits
}
