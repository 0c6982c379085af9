package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Chaos is `chaos`.
type Chaos struct {
	Faults     []Step
	For, Every time.Duration
	AtOnce     int
}

func (a *Chaos) keys(verb string) []key {
	return []key{
		atLeastOne(listOf("list of fault steps", stepOf("a fault", "fault", isFaultRow))).key(verb, &a.Faults,
			"Injects faults from the list, chosen at random by the run's seed, and heals them at the end. The step waits until then."),
		period.key("for", &a.For, "How long the chaos lasts.").or("30s"),
		period.key("every", &a.Every, "The time from one fault to the next. Where faults take longer than that to inject, those that do not fit into `for` are left out.").or("2s"),
		positive.key("atOnce", &a.AtOnce, "The most faults in force together.").or("1"),
	}
}

// maxPicks bounds the random numbers that a step draws, which it does for the faults that it leaves out too.
const maxPicks = 10_000_000

func (a *Chaos) validate(r *reader, n *yamlfile.Node) {
	if a.Every > 0 && a.For/a.Every > maxPicks {
		r.failf(n, "a fault every %s for %s is more than the limit of %d faults", a.Every, a.For, maxPicks)
	}
}

func (a *Chaos) String() string { return "chaos for " + a.For.String() }

// Traits implements Action.
func (a *Chaos) Traits() Traits {
	traits := Traits{Effect: Schedules, Timing: Immediate}
	for _, fault := range a.Faults {
		its := fault.Traits()
		traits.Kinds = append(traits.Kinds, its.Kinds...)
		traits.NeedsOwnPlane = traits.NeedsOwnPlane || its.NeedsOwnPlane
		traits.NeedsDatabase = traits.NeedsDatabase || its.NeedsDatabase
		traits.NeedsNamespaces = traits.NeedsNamespaces || its.NeedsNamespaces
		traits.NeedsDisks = traits.NeedsDisks || its.NeedsDisks
	}
	return traits
}
