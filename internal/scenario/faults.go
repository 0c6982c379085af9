package scenario

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// The API faults, as `inject` names them.
const (
	FaultError       = "error"
	FaultDelay       = "delay"
	FaultLoseReply   = "lose-reply"
	FaultCrashBefore = "crash-before"
	FaultCrashAfter  = "crash-after"
	FaultLag         = "lag"
	FaultSkip        = "skip"
	FaultRewind      = "rewind"
	FaultOutage      = "outage"
)

// apiFault is a row of the table of what `inject` can do.
type apiFault struct {
	name string
	// options are those that only this fault has; needed says that the first has no default.
	options []string
	needed  bool
	// onReads is true for a fault in what lists and watches deliver.
	onReads bool
	doc     string
}

var apiFaults = []apiFault{
	{name: FaultError, options: []string{"code"}, doc: "Answers with the status `code`. The request does not reach the API server."},
	{name: FaultDelay, options: []string{"by"}, needed: true, doc: "Holds the request for `by`, then forwards it."},
	{name: FaultLoseReply, doc: "Forwards the request, then answers with a timeout: the write has happened, and the controller cannot tell. An `exec` is started, and cut off before any output."},
	{name: FaultCrashBefore, doc: "Kills the controller before the request is forwarded."},
	{name: FaultCrashAfter, doc: "Kills the controller once the request has committed, before it has the reply."},
	{name: FaultLag, onReads: true, doc: "Holds back the watch events of `resource`. When it is healed they all arrive, in order."},
	{name: FaultSkip, onReads: true, doc: "Holds back watch events, then expires the watch. The controller lists again, and never sees the states in between."},
	{name: FaultRewind, options: []string{"to", "beforeDeleting"}, needed: true, onReads: true, doc: "Restarts the controller on a view of the cluster as old as the mark `to`, and keeps it there for `for`. It has fired only if a stale list was served. With `resource`, the other kinds are up to date."},
	{name: FaultOutage, doc: "Takes the API server away: its watches break, and every request gets 503, also those for leases. It takes neither `when` nor `times`."},
}

// APIFaultNames lists what `inject` can do.
func APIFaultNames() []string {
	names := make([]string, len(apiFaults))
	for i, f := range apiFaults {
		names[i] = f.name
	}
	return names
}

var (
	resourceSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(/[a-z]+)?$`)
	resourceName   = textThat("resource", func(r *reader, n *yamlfile.Node, text string) {
		if !resourceSyntax.MatchString(text) {
			r.want(n, "a resource as in RBAC rules, plural and in lower case, such as secrets or widgets/status")
		}
	})

	glob = textThat("glob", func(r *reader, n *yamlfile.Node, text string) {
		if _, err := path.Match(text, ""); err != nil {
			r.failf(n, "%q is not a glob: %w", text, err)
		}
	})

	requestFilter  = recordOf("when", (*When).filterKeys)
	requestTrigger = recordOf("when", (*When).triggerKeys)
)

func (w *When) filterKeys() []key {
	w.Nth = 1
	return []key{
		oneOf("create", "update", "patch", "delete", "write", "get", "list", "watch", "exec").key("verb", &w.Verb, "The request's verb. `write` stands for the first four."),
		resourceName.key("resource", &w.Resource, "Such as `secrets`, `widgets/status` or `widgets.example.com`. Without it, any resource but leases and events."),
		glob.key("name", &w.Name, "The name of the object."),
	}
}

func (w *When) triggerKeys() []key {
	return append(w.filterKeys(), positive.key("nth", &w.Nth, "The first of the matching requests to hit. Only for `inject` and `upgrade`.").or("1"))
}

var faultedController = form[string]{
	noun: "`NAME`, `NAME/0`, `NAME/leader` or `pod/NAME`", schema: scalarSchema, unexpanded: anyText.unexpanded,
	read: func(r *reader, n *yamlfile.Node) string {
		text := someText.read(r, n)
		first, rest, _ := strings.Cut(text, "/")
		switch {
		case text == "":
			return ""
		case isPod(first) && rest != "":
			return "pod/" + rest
		case first == KindController && rest != "" && !replicaSyntax.MatchString(rest):
			text = rest
		}
		if ref, err := ParseRef(KindController + "/" + text); err != nil {
			r.want(n, "a controller's NAME, NAME/0, NAME/leader or pod/NAME")
		} else {
			r.checkController(n, ref.Name, ref.Replica)
		}
		return text
	},
}

// hits gives 0 for unlimited.
var hits = form[int]{
	noun: "integer, or `unlimited`", schema: &schema{AnyOf: []*schema{positive.schema, {Const: "unlimited"}}},
	read: func(r *reader, n *yamlfile.Node) int {
		if n.Text == "unlimited" {
			return 0
		}
		return positive.read(r, n)
	},
}

func (a *Inject) keys(verb string) []key {
	a.When.Nth = 1
	fault := oneOf(APIFaultNames()...)
	fault.noun = "API fault"
	return []key{
		fault.key(verb, &a.Fault, "Arms a fault between a controller and the API server."),
		faultedController.key("controller", &a.Controller, "Whose requests are hit. It can be left out if there is one controller."),
		requestTrigger.key("when", &a.When, "Which requests are hit."),
		resourceName.key("resource", &a.When.Resource, "Short for `when: {resource: ...}`."),
		hits.key("times", &a.Times, "How many requests are hit. The default is 1, or unlimited with `for` or `lasts`."),
		forKey(&a.For),
		period.key("lasts", &a.Lasts, "Ends the fault this long after it first fires, however late that is."),
		integer(400, 599).key("code", &a.Code, "For `error`: the HTTP status, by default 500. 403, 409 and 429 come in the API server's own form."),
		period.key("by", &a.By, "For `delay`: how long."),
		markName.key("to", &a.To, "For `rewind`: the mark to go back to."),
		objectRef.key("beforeDeleting", &a.BeforeDeleting, "For `rewind`: moves the view on from the mark, to just before a controller first asks to delete this object, or else to just before it is gone."),
	}
}

func (a *Inject) validate(r *reader, n *yamlfile.Node) {
	if n.Get("controller") == nil {
		r.checkController(n, "", "")
	}
	if n.Get("times") == nil && n.Get("for") == nil && n.Get("lasts") == nil && a.Fault != FaultOutage {
		a.Times = 1
	}
	r.exclude(n, "for", "lasts", "each says when the fault ends")
	for _, option := range []string{"when", "resource", "times"} {
		if a.Fault == FaultOutage && n.Get(option) != nil {
			r.failf(keyOf(n, option), "%q does not go with outage, which hits every request; `error` hits some", option)
		}
	}
	if a.Fault == FaultError && n.Get("code") == nil {
		a.Code = 500
	}
	if n.Get("when").Get("resource") != nil {
		r.exclude(n, "when", "resource", "it names a resource already")
	}
	if expr.HasTemplate(a.Fault) {
		return
	}
	for _, f := range apiFaults {
		for _, option := range f.options {
			if f.name != a.Fault && n.Get(option) != nil {
				r.failf(keyOf(n, option), "%q does not go with %s: it is an option of %s", option, a.Fault, f.name)
			}
		}
		switch {
		case f.name != a.Fault:
		case f.needed && n.Get(f.options[0]) == nil:
			r.failf(n, "%s needs %q", f.name, f.options[0])
		case f.onReads && slices.Contains([]string{"create", "update", "patch", "delete", "write", "exec"}, a.When.Verb):
			r.failf(n.Get("when"), "%s acts on lists and watches, so `verb: %s` would never fire", f.name, a.When.Verb)
		}
	}
}
