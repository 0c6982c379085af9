package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Await is `await`.
type Await struct {
	// Name is that of an `inject` step.
	Name   string
	Within time.Duration
}

func (a *Await) keys(verb string) []key {
	return []key{
		textThat("a step's name", (*reader).checkAwait).key(verb, &a.Name, "Waits until the `inject` step of this `name` has fired. After a `delay`, the steps up to its `heal` "+
			"thus come in the middle of the controller's work, just before the request that is held. If that step has `mayNotFire`, the run goes on after `within`."),
		withinKey(&a.Within),
	}
}

func (r *reader) checkAwait(n *yamlfile.Node, name string) {
	if name == "all" {
		r.want(n, "the name of one `inject` step")
		return
	}
	r.checkHeal(n, name)
}

func (a *Await) String() string { return "await " + a.Name }

// Traits implements Action. It is Immediate, since the controller is not done when it ends.
func (a *Await) Traits() Traits { return Traits{Effect: Observes, Timing: Immediate} }
