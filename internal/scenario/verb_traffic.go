package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Traffic is `traffic`.
type Traffic struct {
	Service   string
	Clients   int
	MaxOutage time.Duration
	// Login is nil for root with MYSQL_ROOT_PASSWORD.
	Login *Login
}

var serviceName = form[string]{
	noun: "`service/NAME`", schema: &schema{Type: []string{"string"}, Pattern: `^\s*[Ss]([Ee][Rr][Vv][Ii][Cc][Ee][Ss]?|[Vv][Cc])/[^/ ]+\s*$`},
	unexpanded: func(text string) string { return objectRef.unexpanded(text).Name },
	read: func(r *reader, n *yamlfile.Node) string {
		ref, err := ParseRef(n.Text)
		if err != nil || ref.Name == "" || !slices.Contains([]string{"service", "services", "svc"}, strings.ToLower(ref.Kind)) {
			r.want(n, "service/NAME")
		}
		return ref.Name
	},
}

func (a *Traffic) keys(verb string) []key {
	return []key{
		serviceName.key(verb, &a.Service, "Starts MySQL clients that write through the Service and follow it. "+
			"At `stop: traffic`, or else at the end of the run, every write that they saw acknowledged must still be there."),
		integer(1, 256).key("clients", &a.Clients, "How many clients write at once.").or("4"),
		period.key("maxOutage", &a.MaxOutage, "The longest that the clients may go without an acknowledged write. The default is no limit."),
		loginKey(&a.Login),
	}
}

func (a *Traffic) String() string { return "traffic service/" + a.Service }

// Traits implements Action.
func (a *Traffic) Traits() Traits {
	return Traits{Effect: Drives, Timing: Immediate, NeedsDatabase: true}
}
