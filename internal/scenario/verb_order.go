package scenario

import (
	"time"

	"github.com/seatrial/seatrial/internal/phrase"
)

// Order is `order`.
type Order struct {
	Conditions []Condition
	Since      string
	Within     time.Duration
}

func (a *Order) keys(verb string) []key {
	return []key{
		atLeastOne(listOf("list of conditions", listedCondition)).key(verb, &a.Conditions,
			"Waits for all the conditions, and requires each to have come true at a later revision than the one before it. "+
				"What counts is a condition's first change from false to true, so one that held all along fails."),
		sinceKey(&a.Since),
		withinKey(&a.Within),
	}
}

func (a *Order) String() string { return "order of " + phrase.Count(len(a.Conditions), "condition") }

// Traits implements Action.
func (a *Order) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, MayBeMissed: true}
}
