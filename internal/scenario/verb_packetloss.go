package scenario

import (
	"fmt"
	"time"
)

// PacketLoss is `packet-loss`.
type PacketLoss struct {
	Target
	Injection
	// From is empty for everything.
	From    []Ref
	OneWay  bool
	Percent int
	For     time.Duration
}

func (a *PacketLoss) keys(verb string) []key {
	return a.Target.keys(verb, partyRef, "Loses packets on its links, at random. TCP sends them again, so a connection stalls and loses no byte.",
		integer(1, 100).key("percent", &a.Percent, "The share of the packets that is lost in each direction.").or("20"),
		fromKey(&a.From), oneWayKey(&a.OneWay), forKey(&a.For))
}

func (a *PacketLoss) String() string {
	return fmt.Sprintf("packet-loss %s%s (%d%%)", a.Ref, fromText(a.From), a.Percent)
}

// Traits implements Action.
func (a *PacketLoss) Traits() Traits {
	return Traits{Effect: Injects, Timing: Immediate, Target: &a.Target, Keeps: KeptImpaired, EndedBy: "heal"}
}
