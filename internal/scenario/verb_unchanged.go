package scenario

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// KindAll stands, in `unchanged`, for every object of the run.
const KindAll = "all"

// Period is the part of a run in which something must not happen.
type Period struct {
	// Since is a mark, or empty for the latest upgrade.
	Since string
	// For is how long it goes on after its step has begun; zero for the default.
	For time.Duration
}

func (p *Period) keys() []key {
	return []key{
		markName.key("since", &p.Since, "Counts from this mark. The default is the beginning of the latest `upgrade`."),
		period.key("for", &p.For, "How long it goes on watching. The default is `1s`, plus the longest `resync` of any controller."),
	}
}

func (p *Period) check(r *reader, n *yamlfile.Node) {
	if r.closed() && n.Get("since") == nil && !r.outline.upgraded {
		r.failf(n, "no earlier step is an `upgrade`; name a `mark` in `since`")
	}
}

// Unchanged is `unchanged`.
type Unchanged struct {
	Ref Ref
	Period
	// Ignore are masks, as "Kind:field.path".
	Ignore []string
}

var objectsOrAll = func() form[Ref] {
	f := objectRef
	f.noun = "reference, or `all`"
	f.read = func(r *reader, n *yamlfile.Node) Ref {
		if n.Text == KindAll {
			return Ref{Kind: KindAll}
		}
		return objectRef.read(r, n)
	}
	return f
}()

func (a *Unchanged) keys(verb string) []key {
	return slices.Concat([]key{
		objectsOrAll.key(verb, &a.Ref, "Requires that no such object has been made, changed or deleted, if only for a moment. A failure shows each field's old and new value. `all` leaves out leases and events."),
		masks.key("ignore", &a.Ignore, "Fields that may change, such as `Widget:status.version`. `*` stands for any text, and `Kind:*` leaves out the kind."),
	}, a.Period.keys(), a.Ref.narrowing())
}

func (a *Unchanged) validate(r *reader, n *yamlfile.Node) {
	if a.check(r, n); a.Ref.Kind == KindAll {
		r.exclude(n, "unchanged", "labels", "name a kind in place of `all`")
		r.exclude(n, "unchanged", "namespace", "name a kind in place of `all`")
	}
}

func (a *Unchanged) String() string { return "unchanged " + a.Ref.String() }

// Traits implements Action.
func (a *Unchanged) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: true}
}

// NoRestart is `no-restart`.
type NoRestart struct {
	Ref Ref
	Period
}

func (a *NoRestart) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Requires that none of these pods has been deleted, or had a container start again. A failure shows what changed in the templates of workloads."),
	}, a.Period.keys(), a.Ref.narrowing())
}

func (a *NoRestart) validate(r *reader, n *yamlfile.Node) {
	if a.check(r, n); !isPod(a.Ref.Kind) && !expr.HasTemplate(a.Ref.Kind) {
		r.failf(n.Get("no-restart"), "want pod or pod/NAME, got %s; `labels` chooses the pods of one workload", a.Ref)
	}
}

func (a *NoRestart) String() string { return "no-restart " + a.Ref.String() }

// Traits implements Action.
func (a *NoRestart) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: true}
}
