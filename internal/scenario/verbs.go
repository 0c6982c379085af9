package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// action is an Action with its syntax.
type action interface {
	Action
	// keys gives the verb's own key and then its options, bound to the action's fields.
	keys(verb string) []key
}

// validator is an action whose options depend on each other.
type validator interface {
	validate(r *reader, n *yamlfile.Node)
}

type verbGroup int

const (
	conditionVerb verbGroup = iota
	plainVerb
	faultVerb
	// recoveryVerb ends or schedules faults.
	recoveryVerb
)

type verbRow struct {
	name  string
	group verbGroup
	zero  func() action
}

// verbs is the language. The parser, the JSON Schema and the reference page all
// come from these rows and the keys of their actions.
var verbs = []verbRow{
	{"expect", conditionVerb, func() action { return new(Wait) }},
	{"absent", conditionVerb, func() action { return new(Wait) }},
	{"check", conditionVerb, func() action { return new(Wait) }},

	{"apply", plainVerb, func() action { return new(Apply) }},
	{"patch", plainVerb, func() action { return new(Patch) }},
	{"delete", plainVerb, func() action { return new(Delete) }},
	{"settle", plainVerb, func() action { return new(Settle) }},
	{"mark", plainVerb, func() action { return new(Mark) }},
	{"order", plainVerb, func() action { return new(Order) }},
	{"requests", plainVerb, func() action { return new(Requests) }},
	{"metric", plainVerb, func() action { return new(Metric) }},
	{"log", plainVerb, func() action { return new(Log) }},
	{"sql", plainVerb, func() action { return new(SQL) }},
	{"traffic", plainVerb, func() action { return new(Traffic) }},
	{"run", plainVerb, func() action { return new(Run) }},
	{"sleep", plainVerb, func() action { return new(Sleep) }},

	{"kill", faultVerb, func() action { return new(Kill) }},
	{"wipe", faultVerb, func() action { return &Kill{Wipe: true} }},
	{"stop", faultVerb, func() action { return new(Stop) }},
	{"freeze", faultVerb, func() action { return new(Freeze) }},
	{"unready", faultVerb, func() action { return new(Unready) }},
	{"partition", faultVerb, func() action { return new(Link) }},
	{"slow", faultVerb, func() action { return new(Link) }},
	{"inject", faultVerb, func() action { return new(Inject) }},

	{"start", recoveryVerb, func() action { return new(Start) }},
	{"resume", recoveryVerb, func() action { return new(Resume) }},
	{"heal", recoveryVerb, func() action { return new(Heal) }},
	{"chaos", recoveryVerb, func() action { return new(Chaos) }},
}

func withinKey(field *time.Duration) key {
	return deadline.key("within", field, "How long the step may take. The default is `30s`, plus the longest `resync` of any controller.")
}

func sinceKey(field *string) key {
	return markName.key("since", field, "Looks only at what came after this mark. The default is the start of the run.")
}

func (a *Wait) keys(verb string) []key {
	keys := append(a.Condition.keys(verb), withinKey(&a.Within),
		duration.key("for", &a.For, "Once the condition holds, it must go on holding this long. The step waits."))
	if verb == "expect" {
		keys = append(keys, a.Binding.keys()...)
	}
	return keys
}

const rejectedDoc = "The API server must refuse the write, with a message that matches."

func (a *Apply) keys(verb string) []key {
	return append([]key{
		manifests.key(verb, &a.Objects, "Applies objects, server-side, in the run's namespace. A path names a file, a directory or a kustomize directory."),
		rejection.key("rejected", &a.Rejected, rejectedDoc),
		withinKey(&a.Within),
	}, a.Binding.keys()...)
}

func (a *Patch) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Changes objects with a JSON merge patch."),
		mergePatch(&a.Ref).key("merge", &a.Merge, "The fields to set. `null` removes a field, and a list replaces the whole list.").needed(),
		someText.key("subresource", &a.Subresource, "Patches this subresource, such as `status` or `scale`."),
		rejection.key("rejected", &a.Rejected, rejectedDoc),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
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

func (a *Settle) keys(verb string) []key {
	return []key{
		period.key(verb, &a.Quiet, "Waits until no object of the run, leases and events aside, has changed for this long. "+
			"If that never happens, the failure names the writer and the fields that keep changing."),
		withinKey(&a.Within),
	}
}

func (a *Mark) keys(verb string) []key {
	return []key{textThat("name", nil).key(verb, &a.Name, "Gives this point in the history a name, for a later `since` or `to`.")}
}

func (a *Order) keys(verb string) []key {
	return []key{
		atLeastOne(listOf("list of conditions", orderedCondition)).key(verb, &a.Conditions,
			"Waits for all the conditions, and requires each to have come true at a later revision than the one before it. "+
				"What counts is a condition's first change from false to true, so one that held all along fails."),
		sinceKey(&a.Since),
		withinKey(&a.Within),
	}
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

var seriesName = textThat("text", func(r *reader, n *yamlfile.Node, text string) {
	if strings.ContainsAny(text, "{ ") {
		r.want(n, "a metric's name alone, with its labels under `labels`")
	}
})

// sampleLabels are Prometheus's, whose values may be any text.
var sampleLabels = form[map[string]string]{
	noun: "map, or `NAME=VALUE,...`", schema: selector.schema,
	read: func(r *reader, n *yamlfile.Node) map[string]string {
		if n.Kind != yamlfile.String {
			return textMap.read(r, n)
		}
		labels := map[string]string{}
		for term := range strings.SplitSeq(n.Text, ",") {
			name, value, found := strings.Cut(term, "=")
			if name = strings.TrimSpace(name); !found || !identifier.MatchString(name) || strings.HasPrefix(value, "~") {
				r.want(n, "a map of labels, or NAME=VALUE pairs")
				return nil
			}
			labels[name] = strings.Trim(strings.TrimPrefix(value, "="), `" `)
		}
		return labels
	},
}

func (a *Metric) keys(verb string) []key {
	return []key{
		processRef.key(verb, &a.Ref, "Waits until a controller's `metrics` address serves a Prometheus sample."),
		seriesName.key("series", &a.Series, "The metric's name.").needed(),
		sampleLabels.key("labels", &a.Labels, "The sample has at least these labels."),
		cel("value").key("cel", &a.CEL, "The expression is true of the sample's number, which is `value`."),
		boolean.key("missing", &a.Missing, "Waits until there is no such sample."),
		withinKey(&a.Within),
	}
}

func (a *Metric) validate(r *reader, n *yamlfile.Node) {
	if a.Missing {
		r.exclude(n, "missing", "cel", "a sample that is missing has no value")
	}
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

func (a *SQL) keys(verb string) []key {
	return slices.Concat([]key{
		objectRef.key(verb, &a.Ref, "Runs a statement on a MySQL pod, as root or as `login`."),
		someText.key("query", &a.Query, "The statement.").needed(),
		cel("rows").key("cel", &a.CEL, "The statement is repeated until this is true of its result, which is `rows`: a list of maps from column to value."),
		rejection.key("rejected", &a.Rejected, "The statement must fail, with a message that matches."),
		boolean.key("background", &a.Background, "The step ends without waiting for the statement to finish."),
		loginKey(&a.Login),
		withinKey(&a.Within),
	}, a.Ref.narrowing(), a.Binding.keys())
}

func (a *SQL) validate(r *reader, n *yamlfile.Node) {
	if a.Rejected != nil {
		r.exclude(n, "rejected", "cel", "a statement that fails has no rows")
	}
	if a.Background {
		r.exclude(n, "background", "cel", "nothing waits for the rows")
	}
}

var serviceName = form[string]{
	noun: "`service/NAME`", schema: &schema{Type: []string{"string"}, Pattern: `^([Ss]ervices?|svc)/[^/ ]+$`},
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

var commandLine = form[[]string]{
	noun: "shell line, or list of text", schema: program.schema,
	unexpanded: func(line string) []string { return []string{"sh", "-c", line} },
	read: func(r *reader, n *yamlfile.Node) []string {
		if n.Kind == yamlfile.List {
			return program.read(r, n)
		}
		return []string{"sh", "-c", someText.read(r, n)}
	},
}

func dirKey(field *string) key {
	return directory.key("dir", field, "The working directory, to which a relative program is relative. The default is the directory of the file that names the program.")
}

func (a *Run) keys(verb string) []key {
	return []key{
		commandLine.key(verb, &a.Command, "Runs a command, with `KUBECONFIG` set for the run and `kubectl` on `PATH`. A string is given to `sh -c`."),
		exitCode.key("exitCode", &a.ExitCode, "The status with which it must exit.").or("0"),
		pattern.key("stdout", &a.Stdout, "What its standard output must contain."),
		dirKey(&a.Dir),
		withinKey(&a.Within),
	}
}

func (a *Run) validate(r *reader, n *yamlfile.Node) {
	a.Dir = r.workingDirectory(a.Dir, n.Get("run"))
}

func (a *Sleep) keys(verb string) []key {
	return []key{duration.key(verb, &a.For, "Waits this long, whatever happens. A condition with `within` or `for` is nearly always better.")}
}
