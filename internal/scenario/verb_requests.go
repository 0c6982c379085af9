package scenario

import (
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Requests is `requests`.
type Requests struct {
	Ref      Ref
	When     When
	Since    string
	Accepted bool
	Min, Max *int
}

func (a *Requests) keys(verb string) []key {
	a.When.Nth = 1
	return []key{
		processRef.key(verb, &a.Ref, "Counts the API requests that a controller has made so far. It does not wait. One that was under way at a mark came before that mark."),
		requestFilter.key("when", &a.When, "Counts only the requests that have this `verb`, `resource` and `name`."),
		sinceKey(&a.Since),
		boolean.key("accepted", &a.Accepted, "Counts only the requests that were answered with success."),
		optional(natural).key("min", &a.Min, "The fewest that will do."),
		optional(natural).key("max", &a.Max, "The most that will do."),
	}
}

func (a *Requests) validate(r *reader, n *yamlfile.Node) {
	switch {
	case n.Get("min") == nil && n.Get("max") == nil:
		r.failf(n, `give "min", "max" or both; with neither, the step could not fail`)
	case a.Min != nil && a.Max != nil && *a.Min > *a.Max:
		r.failf(n.Get("min"), "min (%d) is above max (%d)", *a.Min, *a.Max)
	}
}

func (a *Requests) String() string { return "requests " + a.Ref.String() }

// Traits implements Action.
func (a *Requests) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: a.Max == nil || *a.Max > 0}
}
