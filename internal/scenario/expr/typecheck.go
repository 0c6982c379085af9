package expr

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// The checker spells out each type again and again. A type can gain a level with
// each list, map and generic call, and can double with each key that is computed,
// as in [1].map(a, {a: a}).map(a, {a: a}). Past these counts it is told that every
// part is dyn, which leaves wrong types for the evaluation to find.
const (
	maxTypedNodes     = 500
	maxTypedLevels    = 32
	maxTypedDoublings = 2

	erase = "@erase"
)

// typecheck resolves the names and functions of a parsed expression, which it changes.
func typecheck(text string, parsed *cel.Ast, m *meter) (*cel.Ast, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	all := nodes(parsed.NativeRep().Expr())
	c := census{nodes: len(all)}
	for _, node := range all {
		c.count(node)
	}
	if !m.afford(c.cost()) {
		return nil, m.refusal(text, "compiling it")
	}
	var erased []ast.Expr
	if !c.typed() {
		e := newEditor(parsed.NativeRep())
		for _, node := range all {
			if slices.Contains([]ast.ExprKind{ast.CallKind, ast.ListKind, ast.MapKind, ast.ComprehensionKind}, node.Kind()) {
				e.wrap(node, erase)
				erased = append(erased, node)
			}
		}
	}
	var variables []cel.EnvOption
	for _, name := range freeNames(parsed) {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	if env, err = env.Extend(variables...); err != nil {
		return nil, fmt.Errorf("invalid CEL %q: %w", shorten(text), err)
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, describe(text, issues)
	}
	e := newEditor(checked.NativeRep())
	for _, node := range erased {
		e.unwrap(node)
	}
	return checked, nil
}

// census counts what the checker's work grows with.
type census struct {
	nodes, levels, doublings int
	// For each overload that it tries, the checker copies what it knows of all type variables.
	tries, variables int
}

func (c *census) count(node ast.Expr) {
	c.doublings += len(computedKeys(node))
	switch node.Kind() {
	case ast.MapKind:
		c.levels++
		if node.AsMap().Size() == 0 {
			c.doublings++
			c.variables += 2
		}
	case ast.ListKind:
		c.levels++
		if node.AsList().Size() == 0 {
			c.variables++
		}
	case ast.CallKind:
		name := node.AsCall().FunctionName()
		s := signatures()[name]
		c.tries, c.variables = c.tries+s.overloads, c.variables+s.variables
		if s.variables > 0 && !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.Conditional}, name) {
			c.levels++
		}
	}
}

func (c *census) typed() bool {
	return c.nodes <= maxTypedNodes && c.levels <= maxTypedLevels && c.doublings <= maxTypedDoublings
}

func (c *census) cost() work {
	cost := work(c.tries+c.nodes) * work(20+c.variables/4)
	if c.typed() {
		cost += work(c.nodes * c.levels * c.levels << c.doublings)
	}
	return cost
}

// signature counts a function's overloads, and the type variables in them.
type signature struct{ overloads, variables int }

// signatures holds the functions by name, with and without the namespace, which a parsed call lacks.
var signatures = sync.OnceValue(func() map[string]signature {
	all := map[string]signature{}
	env, err := environment()
	if err != nil {
		return all
	}
	for name, function := range env.Functions() {
		for _, name := range slices.Compact([]string{name, name[strings.IndexByte(name, '.')+1:]}) {
			s := all[name]
			for _, overload := range function.OverloadDecls() {
				s.overloads++
				s.variables += len(overload.TypeParams())
			}
			all[name] = s
		}
	}
	return all
})

// bindTargets makes optMap and optFlatMap name their target. As they come they
// copy it, so that a chain of them doubles with each link.
func bindTargets(env *cel.Env) (*cel.Env, error) {
	const target = "@target"
	var macros []cel.Macro
	for _, macro := range env.Macros() {
		if name := macro.Function(); name == "optMap" || name == "optFlatMap" {
			macros = append(macros, cel.ReceiverMacro(name, macro.ArgCount(), func(f cel.MacroExprFactory, value ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
				body, err := macro.Expander()(f, f.NewIdent(target), args)
				if err != nil {
					return nil, err
				}
				return f.NewComprehension(f.NewList(), "#unused", target, value, f.NewLiteral(types.False), f.NewIdent(target), body), nil
			}))
		}
	}
	return cel.Macros(macros...)(env)
}
