// Package expr compiles and evaluates the CEL in scenarios, on its own or inside ${{ }}.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"
)

// The limits of an expression. CostLimit bounds one evaluation, in CEL's units: roughly, operations.
const (
	MaxLength  = 100_000
	MaxNesting = 250
	CostLimit  = 2_000_000
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	text    string
	names   []string
	refs    []string
	reads   []Read
	env     *cel.Env
	checked *cel.Ast
	program cel.Program

	findOperands sync.Once
	operands     []*Program
}

// EvalError says that an expression has no value at the moment, most often
// because a field is missing.
type EvalError struct{ cause error }

func (e *EvalError) Error() string { return e.cause.Error() }

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(scopeFunctions(),
		cel.CrossTypeNumericComparisons(true),
		cel.DefaultUTCTimeZone(true),
		cel.ParserExpressionSizeLimit(MaxLength),
		cel.ParserRecursionLimit(MaxNesting),
		cel.OptionalTypes(),
		cel.EnableMacroCallTracking(),
		ext.Strings(), ext.Sets(), ext.Lists(), ext.Math(), ext.Encoders(), ext.Bindings(), ext.TwoVarComprehensions(),
		library.Quantity(), library.Lists(), library.Regex(),
	)...)
})

// compiled keeps programs by their text: repeated runs resolve the same steps again.
var compiled sync.Map

// Compile checks an expression's syntax and functions. Its variables may hold any value.
func Compile(text string) (*Program, error) {
	if known, ok := compiled.Load(text); ok {
		return known.(*Program), nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, describe(text, issues)
	}
	var variables []cel.EnvOption
	for _, name := range freeNames(parsed) {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	if env, err = env.Extend(variables...); err != nil {
		return nil, fmt.Errorf("invalid CEL %q: %w", text, err)
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, describe(text, issues)
	}
	program, err := env.Program(checked, cel.CostLimit(CostLimit), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("invalid CEL %q: %w", text, err)
	}
	// Only the checked tree tells a function's namespace, as in sets.contains, from a variable.
	p := &Program{
		text: text, names: freeNames(checked), refs: literalRefs(checked), reads: traceReads(checked.NativeRep()),
		env: env, checked: checked, program: program,
	}
	compiled.Store(text, p)
	return p, nil
}

func describe(text string, issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	const quoted = 200
	if runes := []rune(text); len(runes) > quoted {
		text = string(runes[:quoted]) + "..."
	}
	switch at := first.Location; {
	case at.Line() > 1:
		message += fmt.Sprintf(" (at character %d of its line %d)", at.Column()+1, at.Line())
	case at.Column() >= 0:
		message += fmt.Sprintf(" (at character %d)", at.Column()+1)
	}
	return fmt.Errorf("invalid CEL %q: %s", text, message)
}

// String gives the expression as it was written.
func (p *Program) String() string { return p.text }

// Names lists the variables that the expression uses, sorted.
func (p *Program) Names() []string { return p.names }

// Refs lists the first arguments of object() and objects(), where they are literals.
func (p *Program) Refs() []string { return p.refs }

// Eval gives the expression's value as a JSON value. The error is an *EvalError
// if the expression might have a value at another moment.
func (p *Program) Eval(scope Scope) (any, error) {
	value, err := p.eval(scope)
	if err != nil {
		return nil, err
	}
	return toJSON(value)
}

// Holds evaluates an expression that must be true or false.
func (p *Program) Holds(scope Scope) (bool, error) {
	value, err := p.eval(scope)
	if err != nil {
		return false, err
	}
	truth, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("%q gives a value of type %s, not true or false", p.text, value.Type().TypeName())
	}
	return bool(truth), nil
}

func (p *Program) eval(scope Scope) (ref.Val, error) {
	call := &evaluation{scope: scope}
	value, _, err := p.program.Eval(call)
	var cancelled interpreter.EvalCancelledError
	switch {
	case call.err != nil:
		return nil, call.err
	case errors.As(err, &cancelled):
		return nil, fmt.Errorf("%q is too costly: one evaluation may take %d operations", p.text, CostLimit)
	case err == nil:
		return value, nil
	case strings.Contains(err.Error(), noOverload):
		if mistake := p.mistyped(scope); mistake != nil {
			return nil, mistake
		}
	}
	return nil, &EvalError{cause: err}
}

var typeNames = []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint"}

func freeNames(tree *cel.Ast) []string {
	var names []string
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		name := ident.AsIdent()
		if name != scopeVariable && !slices.Contains(typeNames, name) && !isBound(ident, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isBound reports whether a comprehension around node introduces name.
func isBound(node ast.NavigableExpr, name string) bool {
	for {
		parent, ok := node.Parent()
		if !ok {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			outside := node.ID() == loop.IterRange().ID() || node.ID() == loop.AccuInit().ID()
			if !outside && (name == loop.IterVar() || name == loop.IterVar2() || name == loop.AccuVar()) {
				return true
			}
		}
		node = parent
	}
}

func literalRefs(tree *cel.Ast) []string {
	var refs []string
	for _, node := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		call := node.AsCall()
		if name := call.FunctionName(); name != "@object" && name != "@objects" {
			continue
		}
		if text, ok := call.Args()[1].AsLiteral().(types.String); ok {
			refs = append(refs, string(text))
		}
	}
	return refs
}
