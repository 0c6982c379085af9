package scenario

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Metric is `metric`.
type Metric struct {
	Ref     Ref
	Series  string
	Labels  map[string]string
	CEL     *expr.Program
	Missing bool
	Within  time.Duration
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

func (a *Metric) String() string { return "metric " + a.Series + " of " + a.Ref.String() }

// Traits implements Action.
func (a *Metric) Traits() Traits {
	return Traits{Effect: Observes, Timing: Waits, CleanRunOnly: true}
}
