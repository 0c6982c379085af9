package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// The limits of a scenario: its runs, the values in all of them together, and its vars.
const (
	maxCombinations = 1000
	maxValues       = 2_000_000
	maxVars         = 1000
)

// combination is the vars of one run.
type combination struct {
	vars   map[string]any
	matrix []matrixValue
}

// combinations gives the vars of each run of a file. The last key of the matrix varies fastest.
func (r *reader) combinations(file *yamlfile.Node, overrides map[string]string) []combination {
	base := map[string]any{}
	for _, f := range r.entries(file, "vars") {
		base[f.Key.Text] = r.value(f.Value)
	}
	axes := r.entries(file, "matrix")
	r.key = ""
	set := map[string]any{}
	for name, text := range overrides {
		declared := file.Get("vars").Get(name)
		if axis := file.Get("matrix").Get(name); axis != nil && len(axis.Items) > 0 {
			declared = axis.Items[0]
		}
		set[name] = r.override(name, text, declared)
	}
	maps.Copy(base, set)

	r.key = "matrix"
	all, size := []combination{{vars: base}}, weigh(file)
	for _, axis := range axes {
		name, values := axis.Key.Text, r.axis(axis)
		if value, overridden := set[name]; overridden {
			values = []any{value}
		}
		if runs := len(all) * len(values); runs > maxCombinations {
			r.failf(axis.Key, "there are more than the limit of %d combinations", maxCombinations)
			return nil
		} else if runs*size > maxValues {
			r.failf(axis.Key, "with %s, so long a scenario holds more than the limit of %d values", phrase.Count(runs, "run"), maxValues)
			return nil
		}
		if len(values) == 1 {
			// A thousand such keys must not copy each run a thousand times.
			for i, c := range all {
				c.vars[name], all[i].matrix = values[0], append(c.matrix, matrixValue{key: name, text: expr.Text(values[0]), number: 1})
			}
			continue
		}
		var next []combination
		for _, c := range all {
			for i, value := range values {
				vars := maps.Clone(c.vars)
				vars[name] = value
				next = append(next, combination{vars, append(slices.Clone(c.matrix), matrixValue{key: name, text: expr.Text(value), number: i + 1})})
			}
		}
		all = next
	}
	r.key = ""
	return all
}

func (r *reader) entries(file *yamlfile.Node, key string) []yamlfile.Field {
	r.key = key
	switch n := file.Get(key); {
	case n.IsNull():
	case n.Kind != yamlfile.Map:
		r.want(n, "a map of NAME: value")
	case len(n.Fields) > maxVars:
		r.failf(n, "there are more than the limit of %d names", maxVars)
	default:
		return n.Fields
	}
	return nil
}

func (r *reader) axis(f yamlfile.Field) []any {
	if f.Value.Kind != yamlfile.List || len(f.Value.Items) == 0 {
		r.failf(f.Value, "%s needs a list of one or more values, such as [3, 5]", f.Key.Text)
		return nil
	}
	var values []any
	seen := set{}
	for _, item := range f.Value.Items {
		value := r.value(item)
		if text := expr.Text(value); seen[text] {
			r.failf(item, "%s has the value %s twice", f.Key.Text, text)
		} else {
			seen[text] = true
		}
		values = append(values, value)
	}
	return values
}

// value gives n as a JSON value. A var can end up inside any text, so a number
// that would not be printed as it was written is refused.
func (r *reader) value(n *yamlfile.Node) any {
	switch n.Kind {
	case yamlfile.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.value(item)
		}
		return items
	case yamlfile.Map:
		fields := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			fields[f.Key.Text] = r.value(f.Value)
		}
		return fields
	}
	if printed, changed := n.Respelled(); changed {
		r.failf(n, "%s would be read as the number %s; write %q for the text or %[2]s for the number", n.Text, printed, n.Text)
		return n.Text
	}
	return n.Scalar
}

// override types the text of a --set as YAML would. A shell takes quotes away,
// so a var that was declared as text stays text wherever the two could differ.
func (r *reader) override(name, text string, declared *yamlfile.Node) any {
	documents, err := yamlfile.Parse([]byte(text), source.Position{})
	if err != nil || len(documents) != 1 {
		if text == "null" {
			return nil
		}
		return text
	}
	n := documents[0]
	flow := strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
	quoted := strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'")
	if !flow && !quoted && (!n.IsScalar() || n.Text != text) {
		return text
	}
	if declared != nil && declared.Kind == yamlfile.String && !quoted {
		_, respelled := n.Respelled()
		_, notNumber := strconv.ParseFloat(declared.Text, 64)
		if flow || respelled || notNumber == nil {
			return text
		}
	}
	quiet := reader{}
	value := quiet.value(n)
	if len(quiet.errs) > 0 && declared != nil {
		r.report(source.Position{}.Errorf("--set %s=%s: %w", name, text, quiet.errs[0]))
	}
	return value
}
