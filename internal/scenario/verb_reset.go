package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Reset is `reset`.
type Reset struct {
	Target
	Injection
	// From is empty for everything.
	From []Ref
	// Times is zero for no limit.
	Times, AfterReplies, Nth int
	SpareAPI, Refuse         bool
	For                      time.Duration
}

func (a *Reset) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Resets its TCP connections once a request has arrived: the server acts on it, and the client gets a reset in the place of the reply.",
		fromKey(&a.From),
		spareAPIKey(&a.SpareAPI),
		boolean.key("refuse", &a.Refuse, "Resets the connection before the request arrives, so that the server does not act on it."),
		positive.key("nth", &a.Nth, "The first request to hit, counted over all connections. The default is `1`."),
		positive.key("times", &a.Times, "Ends the fault once it has reset this many connections. The default is no limit."),
		integer(0, unbounded).key("afterReplies", &a.AfterReplies, "Lets each connection have this many replies first, such as those of a login. A greeting and a TLS handshake always pass."),
		forKey(&a.For))
}

func (a *Reset) validate(r *reader, n *yamlfile.Node) {
	a.Target.validate(r, n)
	r.excludeSparing(n)
}

func (a *Reset) String() string { return "reset " + a.Ref.String() + fromText(a.From) }

// Traits implements Action.
func (a *Reset) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptImpaired, EndedBy: "heal"}
}
