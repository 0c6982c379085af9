package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Subset says where an object falls short of a KUTTL pattern. A map may have more
// keys than the pattern's, but a list has the same items in the same order.
func Subset(path string, pattern, actual any) (mismatches []string) {
	switch want := pattern.(type) {
	case map[string]any:
		if got, ok := actual.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				inner := strings.TrimPrefix(path+"."+key, ".")
				if field, found := got[key]; found {
					mismatches = append(mismatches, Subset(inner, want[key], field)...)
				} else {
					mismatches = append(mismatches, fmt.Sprintf("%s: want %s, but there is no such field", inner, Describe(want[key])))
				}
			}
			return mismatches
		}
	case []any:
		if got, ok := actual.([]any); ok && len(got) == len(want) {
			for i := range want {
				mismatches = append(mismatches, Subset(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
			}
			return mismatches
		}
	default:
		if pattern == actual {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: want %s, got %s", path, Describe(pattern), Describe(actual))}
}

// Describe gives a JSON value for a message. A scalar is whole, so that a Secret's value is recognised in it.
func Describe(v any) string {
	switch v := v.(type) {
	case map[string]any:
		return "a map of " + phrase.Count(len(v), "key")
	case []any:
		return "a list of " + phrase.Count(len(v), "item")
	case string:
		return fmt.Sprintf("%q", v)
	}
	text, err := json.Marshal(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	return string(text)
}

// ResourceRef gives an object a name in the expressions of a TestAssert.
type ResourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Ref        string `json:"ref"`
}

// Document names the object, for a reference that is written at the given place.
func (r ResourceRef) Document(at source.Position) Document {
	d := Document{Node: mapAt(at)}
	d.SetAPIVersion(r.APIVersion)
	d.SetKind(r.Kind)
	d.SetNamespace(r.Namespace)
	d.SetName(r.Name)
	return d
}

// Expression is one of a TestAssert's.
type Expression struct {
	CEL     string `json:"celExpr"`
	program cel.Program
}

// celCostLimit is the API server's for one expression.
const celCostLimit = 1_000_000

// compile checks the assertions, which are written at n.
func (c *Checks) compile(n *yamlfile.Node) error {
	var errs []error
	for i, command := range c.Commands {
		errs = append(errs, command.check(n.Get("commands").Items[i].Position))
	}
	if len(c.ResourceRefs)+len(c.AssertAny)+len(c.AssertAll) == 0 {
		return errors.Join(errs...)
	}
	var variables []cel.EnvOption
	for i, ref := range c.ResourceRefs {
		if slices.Contains([]string{ref.APIVersion, ref.Kind, ref.Name, ref.Ref}, "") {
			return n.Get("resourceRefs").Items[i].Position.Errorf("a reference needs apiVersion, kind, name and ref")
		}
		variables = append(variables, cel.Variable(ref.Ref, cel.DynType))
	}
	env, err := cel.NewEnv(variables...)
	if err != nil {
		return n.Position.Errorf("resourceRefs: %w", err)
	}
	for key, expressions := range map[string][]Expression{"assertAny": c.AssertAny, "assertAll": c.AssertAll} {
		for i := range expressions {
			tree, issues := env.Compile(expressions[i].CEL)
			if err = issues.Err(); err == nil {
				expressions[i].program, err = env.Program(tree, cel.CostLimit(celCostLimit))
			}
			if err != nil {
				errs = append(errs, n.Get(key).Items[i].Position.Errorf("celExpr: %w", err))
			}
		}
	}
	return errors.Join(errs...)
}

// Untrue evaluates the expressions on the objects of resourceRefs, and gives those that keep them from holding.
func (c *Checks) Untrue(objects map[string]any) []string {
	untrue := func(expressions []Expression) (found []string) {
		for _, e := range expressions {
			if result, _, err := e.program.Eval(objects); err != nil {
				found = append(found, fmt.Sprintf("%s: %v", e.CEL, err))
			} else if result.Value() != true {
				found = append(found, fmt.Sprintf("%s: got %v", e.CEL, result.Value()))
			}
		}
		return found
	}
	found := untrue(c.AssertAll)
	if each := untrue(c.AssertAny); len(each) == len(c.AssertAny) {
		found = append(found, each...)
	}
	return found
}
