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
	Access
	// Port is the name of one of the Service's, or empty.
	Port string
	// Members is nil for every pod that may run the database.
	Members      *Ref
	Linearizable bool
	// Client is a command that stands in for the harness's own clients, and Dir its absolute working directory.
	Client []string
	Dir    string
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
	return slices.Concat([]key{
		serviceName.key(verb, &a.Service, "Starts [database clients](databases.md#traffic) that write through the Service and follow it. "+
			"At `stop: traffic`, or else at the end of the run, every write that they saw acknowledged must still be there."),
		integer(1, 256).key("clients", &a.Clients, "How many clients write at once.").or("4"),
		period.key("maxOutage", &a.MaxOutage, "The longest that the clients may go without an acknowledged write. The default is no limit."),
		boolean.key("linearizable", &a.Linearizable, "No read may be [stale](databases.md#stale-reads)."),
		portName.key("port", &a.Port, "The name of the Service's port. The default is the database's, or else the first."),
		optional(members).key("members", &a.Members, "The pods that hold the data, or a workload or Service that selects them. "+
			"To choose by labels, write `{ref: pod, labels: SELECTOR}`. By default [they are found](databases.md#proxies)."),
	}, a.Access.keys(), []key{
		program.key("client", &a.Client, "A [command](databases.md#any-other-database) that writes and reads, for any other database."),
		dirKey(&a.Dir),
	})
}

var portName = textThat("name", func(r *reader, n *yamlfile.Node, text string) {
	if strings.Trim(text, "0123456789") == "" {
		r.want(n, "the port's name, which every port of a Service with several has")
	}
})

// members is a reference, or a map that narrows one.
var members = form[Ref]{
	noun: "reference", unexpanded: objectRef.unexpanded,
	schema: &schema{AnyOf: []*schema{objectRef.schema, objectSchema(new(Ref).memberKeys())}},
	read: func(r *reader, n *yamlfile.Node) Ref {
		if n.Kind != yamlfile.Map {
			return objectRef.read(r, n)
		}
		var ref Ref
		if r.fill(n, "members", ref.memberKeys()) {
			r.checkNarrowing(n, ref, "labels", "namespace")
		}
		return ref
	},
}

func (ref *Ref) memberKeys() []key {
	return append([]key{objectRef.key("ref", ref, "The pods, or what selects them.").needed()}, ref.narrowing()...)
}

func (a *Traffic) validate(r *reader, n *yamlfile.Node) {
	if n.Get("client") == nil {
		if n.Get("dir") != nil {
			r.report(keyOf(n, "dir").Position.Errorf(`"dir" needs "client": it is that command's working directory`))
		}
		return
	}
	r.exclude(n, "client", "database", "the command speaks the database's protocol")
	r.exclude(n, "client", "members", "the command reads the rows back through the Service")
	a.Dir = r.workingDirectory(a.Dir, n.Get("client"))
	r.need(Input{Command: a.Client, Dir: a.Dir})
}

func (a *Traffic) String() string { return "traffic service/" + a.Service }

// Traits implements Action.
func (a *Traffic) Traits() Traits {
	return Traits{Effect: Drives, Timing: Immediate, NeedsDatabase: true}
}
