package scenario

import (
	"time"
)

// Settle is `settle`.
type Settle struct{ Quiet, Within time.Duration }

func (a *Settle) keys(verb string) []key {
	return []key{
		period.key(verb, &a.Quiet, "Waits until no object of the run, leases and events aside, has changed for this long. "+
			"If that never happens, the failure names the writer and the fields that keep changing."),
		withinKey(&a.Within),
	}
}

func (a *Settle) String() string { return "settle " + a.Quiet.String() }

// Traits implements Action.
func (a *Settle) Traits() Traits {
	return Traits{Effect: Observes, Timing: Pauses}
}
