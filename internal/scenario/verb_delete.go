package scenario

import (
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Delete is `delete`.
type Delete struct {
	Ref Ref
	Binding
	Wait bool
	// Cascade is "background", "foreground" or "orphan".
	Cascade  string
	Grace    *time.Duration
	Rejected *regexp.Regexp
	Within   time.Duration
}

// gracePeriod also takes a number of seconds, as kubectl's --grace-period does.
var gracePeriod = form[time.Duration]{
	noun: "duration, or seconds", schema: &schema{AnyOf: []*schema{durationSchema, natural.schema}},
	read: func(r *reader, n *yamlfile.Node) time.Duration {
		if n.Kind == yamlfile.Number {
			return time.Duration(natural.read(r, n)) * time.Second
		}
		return duration.read(r, n)
	},
}

func (a *Delete) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Deletes objects, and waits until they are gone."),
		boolean.key("wait", &a.Wait, "With `false`, the step ends as soon as the deletion is accepted.").or("true"),
		oneOf("background", "foreground", "orphan").key("cascade", &a.Cascade, "What becomes of the objects that they own, as with kubectl.").or("background"),
		optional(gracePeriod).key("grace", &a.Grace, "Replaces a pod's own grace period."),
		rejection.key("rejected", &a.Rejected, rejectedDoc),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
}

func (a *Delete) String() string { return "delete " + a.Ref.String() }

// Traits implements Action.
func (a *Delete) Traits() Traits {
	traits := Traits{Effect: Writes, Timing: Immediate, Kinds: []string{a.Ref.Kind}}
	if a.Wait {
		traits.Timing = Waits
	}
	return traits
}
