package manifest

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Fields converts the map n, which is all or part of an object of the given
// kind, to JSON values.
//
// Unquoted scalars mean what they do to kubectl, so `on` and `no` are booleans,
// with two exceptions. Where Kubernetes takes only a string, they are the text
// as written. Elsewhere a number such as 8.10, which may be a version that
// would lose its zero, is refused.
func Fields(n *yamlfile.Node, kind string) (map[string]any, error) {
	c := converter{kind: strings.ToLower(kind)}
	fields := c.fields(n, nil)
	return fields, errors.Join(c.errs...)
}

type converter struct {
	kind string
	errs []error
}

// item stands for any index of a list in a path.
const item = "[]"

func (c *converter) fields(n *yamlfile.Node, path []string) map[string]any {
	out := make(map[string]any, len(n.Fields))
	for _, f := range n.Fields {
		out[f.Key.Text] = c.value(f.Value, append(path, f.Key.Text))
	}
	return out
}

var versionLike = regexp.MustCompile(`^\d+\.\d*[1-9]0+$`)

func (c *converter) value(n *yamlfile.Node, path []string) any {
	switch {
	case n.Kind == yamlfile.Null:
		return nil
	case n.Kind == yamlfile.Map:
		return c.fields(n, path)
	case n.Kind == yamlfile.List:
		out := make([]any, len(n.Items))
		for i, child := range n.Items {
			out[i] = c.value(child, append(path, item))
		}
		return out
	case n.Kind == yamlfile.Bool && endsWith(path, "conditions", item, "status"):
		return strings.ToUpper(n.Text[:1]) + strings.ToLower(n.Text[1:])
	case c.takesOnlyText(path):
		return n.Text
	}
	// The API server, which runs share, would take as long over it as we would.
	if takesQuantity(path) {
		if err := expr.CheckQuantity(strings.TrimSpace(n.Text)); err != nil {
			c.errs = append(c.errs, n.Position.Errorf("%w", err))
		}
	}
	if value, ok := yamlfile.OldBool(n.Text); ok && n.Plain {
		return value
	}
	if printed, changed := n.Respelled(); changed && versionLike.MatchString(n.Text) && !takesAmount(path) {
		c.errs = append(c.errs, n.Position.Errorf("%s would be read as the number %s; write %q for the text or %[2]s for the number", n.Text, printed, n.Text))
	}
	// A whole number is an integer once it has been through JSON.
	if f, ok := n.Scalar.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f)
	}
	return n.Scalar
}

func (c *converter) takesOnlyText(path []string) bool {
	if len(path) == 2 {
		switch path[0] {
		case "metadata":
			return path[1] == "name" || path[1] == "namespace"
		case "data":
			return slices.Contains([]string{"configmap", "configmaps", "cm"}, c.kind)
		case "stringData":
			return c.kind == "secret" || c.kind == "secrets"
		}
	}
	parent := path[:len(path)-1]
	if endsWith(parent, "metadata", "labels") || endsWith(parent, "metadata", "annotations") || endsWith(parent, "matchLabels") {
		return true
	}
	for _, containers := range []string{"containers", "initContainers"} {
		if endsWith(path, containers, item, "env", item, "value") || endsWith(path, containers, item, "args", item) || endsWith(path, containers, item, "command", item) {
			return true
		}
	}
	return false
}

// takesAmount reports the fields in which 0.50 is certainly a half.
func takesAmount(path []string) bool {
	return slices.Contains([]string{"cpu", "requests.cpu", "limits.cpu", "minimum", "maximum", "multipleOf"}, path[len(path)-1])
}

// takesQuantity reports the fields in which Kubernetes' own kinds hold quantities.
func takesQuantity(path []string) bool {
	last := len(path) - 1
	return slices.Contains([]string{"cpu", "memory", "storage", "sizeLimit", "divisor", "averageValue"}, path[last]) ||
		last > 0 && slices.Contains([]string{"requests", "limits", "hard", "capacity", "overhead"}, path[last-1])
}

func endsWith(path []string, suffix ...string) bool {
	return len(path) >= len(suffix) && slices.Equal(path[len(path)-len(suffix):], suffix)
}
