package scenario

import (
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// expand replaces the ${{ }} in n, if it is a string. The result is not known if
// there was a mistake, or if it must wait for the run. What an expression gave is
// Computed, and so is never expanded again.
func (r *reader) expand(n *yamlfile.Node) (expanded *yamlfile.Node, known bool) {
	if n.Kind != yamlfile.String || n.Computed || !expr.HasTemplate(n.Text) {
		return n, true
	}
	if r.exhausted() || r.outline != nil && !r.knownAtLoad(n) {
		return n, false
	}
	value, err := expr.Expand(n.Text, r.scope)
	if err != nil {
		r.failf(n, "%w", err)
		return n, false
	}
	if expanded, err = yamlfile.From(value, n.Position); err != nil {
		r.report(err)
		return n, false
	}
	if !r.afford(expanded, n.Position) {
		return n, false
	}
	return expanded, true
}

// knownAtLoad checks each expression in n, and reports whether vars are enough for all.
func (r *reader) knownAtLoad(n *yamlfile.Node) bool {
	programs, err := r.scope.Budget.Template(n.Text)
	if err != nil {
		r.failf(n, "%w", err)
		return false
	}
	known := true
	for _, program := range programs {
		if !r.checkNames(n, program, func(string) bool { return false }) ||
			slices.ContainsFunc(program.Names(), func(name string) bool { return name != "vars" }) {
			known = false
			continue
		}
		if _, err := program.Eval(r.scope); err != nil {
			known = false
			if !errors.Is(err, errNotYet) && !r.outline.open {
				r.failf(n, "${{ %s }}: %w", program, err)
			}
			if r.exhausted() {
				break
			}
		}
	}
	return known
}

// expandAll expands every string in n, keys too. Those not yet known stay as written.
func (r *reader) expandAll(n *yamlfile.Node) *yamlfile.Node {
	if n.Computed {
		return n
	}
	out := *n
	switch n.Kind {
	case yamlfile.List:
		out.Items = make([]*yamlfile.Node, len(n.Items))
		for i, item := range n.Items {
			out.Items[i] = r.expandAll(item)
		}
	case yamlfile.Map:
		out.Fields = make([]yamlfile.Field, len(n.Fields))
		for i, f := range n.Fields {
			out.Fields[i] = yamlfile.Field{Key: r.expandKey(n, f.Key), Value: r.expandAll(f.Value)}
		}
	default:
		expanded, _ := r.expand(n)
		return expanded
	}
	return &out
}

func (r *reader) expandKey(owner, key *yamlfile.Node) *yamlfile.Node {
	expanded, _ := r.expand(key)
	switch {
	case expanded == key:
	case !expanded.IsScalar():
		r.want(expanded, "text for a key")
	case expanded.Text != key.Text && owner.Get(expanded.Text) != nil:
		r.failf(key, "duplicate key %q, once ${{ }} is expanded", expanded.Text)
	}
	return expanded
}

// pending reports whether n is a string that only a run can expand.
func pending(n *yamlfile.Node) bool {
	return n != nil && n.Kind == yamlfile.String && !n.Computed && expr.HasTemplate(n.Text)
}

var errNotYet = errors.New("not known before the run")

// notYet stands for the cluster and the ports while a scenario is loaded.
type notYet struct{}

func (notYet) Object(string) (map[string]any, error)            { return nil, errNotYet }
func (notYet) Objects(string, string) ([]map[string]any, error) { return nil, errNotYet }
func (notYet) port(string) (int, error)                         { return 0, errNotYet }
