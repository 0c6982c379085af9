package scenario

import (
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// SQL is `sql`.
type SQL struct {
	Ref Ref
	Binding
	Query      string
	CEL        *expr.Program
	Rejected   *regexp.Regexp
	Background bool
	Within     time.Duration
	Access
	// Port is 0 for the one that the pod declares.
	Port int
}

func (a *SQL) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Runs a statement on a [database's](databases.md) pod, or on Redis a command."),
		someText.key("query", &a.Query, "The statement.").needed(),
		cel("rows").key("cel", &a.CEL, "The statement is repeated until this is true of its result, which is `rows`: a list of maps from column to value."),
		rejection.key("rejected", &a.Rejected, "The statement must fail, with a message that matches."),
		boolean.key("background", &a.Background, "The step ends without waiting for the statement to finish."),
		portNumber.key("port", &a.Port, "The pod's port. The default is the one that it declares for the database."),
		withinKey(&a.Within),
	}, a.Access.keys(), a.Ref.narrowing(), a.Binding.keys())
}

func (a *SQL) validate(r *reader, n *yamlfile.Node) {
	if a.Rejected != nil {
		r.exclude(n, "rejected", "cel", "a statement that fails has no rows")
	}
	if a.Background {
		r.exclude(n, "background", "cel", "nothing waits for the rows")
	}
}

func (a *SQL) String() string { return "sql " + a.Ref.String() + ": " + brief(a.Query) }

// Traits implements Action.
func (a *SQL) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, NeedsDatabase: true}
}
