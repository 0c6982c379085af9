package scenario

import (
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Log is `log`.
type Log struct {
	Ref Ref
	Binding
	Matches *regexp.Regexp
	Since   string
	Within  time.Duration
}

func (a *Log) keys(verb string) []key {
	return slices.Concat([]key{
		processRef.key(verb, &a.Ref, "Waits for a line in the log of a controller or a pod."),
		pattern.key("matches", &a.Matches, "What the line must contain.").needed(),
		sinceKey(&a.Since),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
}

func (a *Log) validate(r *reader, n *yamlfile.Node) {
	r.checkNarrowing(n, a.Ref, "labels", "namespace", "as", "asList")
}

func (a *Log) String() string { return "log " + a.Ref.String() }

// Traits implements Action.
func (a *Log) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: a.Ref.Kind == KindController}
}
