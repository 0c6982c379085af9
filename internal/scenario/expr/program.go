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
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/utils/lru"
)

// The limits of an expression's text.
const (
	MaxLength  = 100_000
	MaxNesting = 250
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	text    string
	names   []string
	refs    []string
	reads   []Read
	checked *cel.Ast
	program cel.Program
	// compileCost is what it took to make.
	compileCost work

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
		cel.OptionalTypes(), bindTargets,
		cel.Function(erase, cel.Overload(erase, []*cel.Type{cel.DynType}, cel.DynType)),
		cel.EnableMacroCallTracking(),
		ext.Strings(), ext.Sets(), ext.Lists(ext.ListsMaxRangeSize(MaxElements)), ext.Math(), ext.Encoders(), ext.Bindings(), ext.TwoVarComprehensions(),
		library.Quantity(), library.Lists(), library.Regex(),
	)...)
})

// compiled keeps programs by their text: repeated runs resolve the same steps again.
var compiled = lru.New(4096)

// Compile checks an expression's syntax and functions. Its variables may hold any value.
func Compile(text string) (*Program, error) {
	if known, ok := compiled.Get(text); ok {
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
	m := meter{limit: oneLimit}
	checked, err := typecheck(text, parsed, &m)
	if err != nil {
		return nil, err
	}
	// Only the checked tree tells a function's namespace, as in sets.contains, from a variable.
	p := &Program{text: text, names: freeNames(checked), refs: literalRefs(checked), reads: traceReads(checked.NativeRep()), checked: checked}
	mark(checked.NativeRep())
	if p.program, err = plan(checked, &m, 0); errors.Is(err, ErrTooCostly) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("invalid CEL %q: %w", shorten(text), err)
	}
	p.compileCost = perProgram + work(len(text))*perCharacter + m.spent
	compiled.Add(text, p)
	return p, nil
}

// shorten gives as much of an expression as a message quotes.
func shorten(text string) string {
	const quoted = 200
	characters := 0
	for i := range text {
		if characters++; characters > quoted {
			return text[:i] + "..."
		}
	}
	return text
}

func describe(text string, issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	switch at := first.Location; {
	case at.Line() > 1:
		message += fmt.Sprintf(" (at character %d of its line %d)", at.Column()+1, at.Line())
	case at.Column() >= 0:
		message += fmt.Sprintf(" (at character %d)", at.Column()+1)
	}
	return fmt.Errorf("invalid CEL %q: %s", shorten(text), message)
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
	call := newEvaluation(scope)
	value, err := p.eval(call)
	if err != nil {
		return nil, err
	}
	converted, err := (&conversion{meter: &call.meter}).value(value, 0)
	if call.overdrawn() {
		return nil, call.refusal(p.text, oneEvaluation)
	}
	return converted, err
}

// Holds evaluates an expression that must be true or false.
func (p *Program) Holds(scope Scope) (bool, error) {
	value, err := p.eval(newEvaluation(scope))
	if err != nil {
		return false, err
	}
	truth, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("%q gives a value of type %s, not true or false", p.text, value.Type().TypeName())
	}
	return bool(truth), nil
}

const oneEvaluation = "one evaluation"

func (p *Program) eval(call *evaluation) (ref.Val, error) {
	value, _, err := p.program.Eval(call)
	switch {
	case call.err != nil:
		return nil, call.err
	case call.overdrawn():
		return nil, call.refusal(p.text, oneEvaluation)
	case err == nil:
		return value, nil
	case strings.Contains(err.Error(), noOverload):
		if mistake := p.mistyped(call.scope); mistake != nil {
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
