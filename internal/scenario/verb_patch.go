package scenario

import (
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Patch is `patch`.
type Patch struct {
	Ref Ref
	Binding
	// Merge is the patch as JSON.
	Merge         []byte
	Subresource   string
	Rejected      *regexp.Regexp
	MayBeRejected bool
	Within        time.Duration
}

func (a *Patch) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Changes objects with a JSON merge patch."),
		mergePatch(&a.Ref).key("merge", &a.Merge, "The fields to set. `null` removes a field, and a list replaces the whole list.").needed(),
		someText.key("subresource", &a.Subresource, "Patches this subresource, such as `status` or `scale`."),
		rejection.key("rejected", &a.Rejected, rejectedDoc),
		boolean.key("mayBeRejected", &a.MayBeRejected, "Makes it a warning, and no failure, if the API server refuses the write. Findings have it, since a fix may be to refuse the value."),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
}

func (a *Patch) validate(r *reader, n *yamlfile.Node) {
	r.exclude(n, "rejected", "mayBeRejected", "that says it must be")
}

func (a *Patch) String() string { return "patch " + a.Ref.String() }

// Traits implements Action.
func (a *Patch) Traits() Traits {
	return Traits{Effect: Writes, Timing: Immediate, Kinds: []string{a.Ref.Kind}}
}
