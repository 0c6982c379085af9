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
	Missing bool
	Within  time.Duration
}

func (a *Log) keys(verb string) []key {
	return slices.Concat([]key{
		processRef.key(verb, &a.Ref, "Waits for a line in the log of a controller or a pod."),
		pattern.key("matches", &a.Matches, "What the line must contain.").needed(),
		boolean.key("missing", &a.Missing, "Requires that there has been no such line so far. The step does not wait."),
		sinceKey(&a.Since),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
}

func (a *Log) validate(r *reader, n *yamlfile.Node) {
	r.checkNarrowing(n, a.Ref, "labels", "namespace", "as", "asList")
	for _, option := range []string{"within", "as", "asList"} {
		if a.Missing {
			r.exclude(n, "missing", option, "there is no line to wait for")
		}
	}
}

func (a *Log) String() string { return "log " + a.Ref.String() }

// Traits implements Action.
func (a *Log) Traits() Traits {
	if a.Missing {
		return Traits{Effect: Observes, Timing: Immediate}
	}
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: a.Ref.Kind == KindController}
}
