package expr

import (
	"errors"
	"maps"
	"reflect"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// Scope is what an expression can see.
type Scope struct {
	// Names holds JSON values: vars, ns, self and the names bound by `as`.
	Names map[string]any
	// Port backs port(); nil where that is out of scope.
	Port func(name string) (int, error)
	// World backs object() and objects(); nil where they are out of scope.
	World World
	// Budget, if set, pays for all that is evaluated in the scope.
	Budget *Budget
}

// World is the cluster at one revision. Its errors end an evaluation for good.
type World interface {
	// Object returns nil if there is no such object.
	Object(ref string) (map[string]any, error)
	Objects(kind, selector string) ([]map[string]any, error)
}

// With returns a scope that has one more name. s is not changed.
func (s Scope) With(name string, value any) Scope {
	names := make(map[string]any, len(s.Names)+1)
	maps.Copy(names, s.Names)
	names[name] = value
	s.Names = names
	return s
}

// scopeVariable cannot be written in CEL. Macros pass it to the functions that
// need the scope, so that a program is compiled once and evaluated in any scope.
const scopeVariable = "@scope"

var scopeType = types.NewOpaqueType("scope")

func scopeFunctions() []cel.EnvOption {
	one := []*cel.Type{scopeType, cel.StringType}
	two := []*cel.Type{scopeType, cel.StringType, cel.StringType}
	list := cel.ListType(cel.DynType)
	return []cel.EnvOption{
		cel.Variable(scopeVariable, scopeType),
		cel.Macros(passScope("object", 1), passScope("objects", 1), passScope("objects", 2), passScope("port", 1)),
		cel.Function("@object", cel.Overload("object", one, cel.DynType, bind(object))),
		cel.Function("@objects",
			cel.Overload("objects", one, list, bind(objects)),
			cel.Overload("objects_selected", two, list, bind(objects))),
		cel.Function("@port", cel.Overload("port", one, cel.IntType, bind(port))),
	}
}

func passScope(name string, arguments int) cel.Macro {
	return cel.GlobalMacro(name, arguments, func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
		return f.NewCall("@"+name, append([]ast.Expr{f.NewIdent(scopeVariable)}, args...)...), nil
	})
}

type scopeFunction func(scope Scope, first, second string) (any, error)

func bind(function scopeFunction) cel.OverloadOpt {
	return cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		var words [2]string
		for i, arg := range args[1:] {
			words[i] = string(arg.(types.String))
		}
		return args[0].(*evaluation).ask(function, words)
	})
}

func (e *evaluation) ask(function scopeFunction, words [2]string) ref.Val {
	value, err := function(e.scope, words[0], words[1])
	if err != nil {
		// CEL's || and && swallow errors, and these must not be lost.
		e.err = err
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

var errNoWorld = errors.New("object() and objects() can only be used in steps and conditions")

func object(scope Scope, reference, _ string) (any, error) {
	if scope.World == nil {
		return nil, errNoWorld
	}
	found, err := scope.World.Object(reference)
	if found == nil {
		return nil, err
	}
	return found, err
}

func objects(scope Scope, kind, selector string) (any, error) {
	if scope.World == nil {
		return nil, errNoWorld
	}
	return scope.World.Objects(kind, selector)
}

func port(scope Scope, name, _ string) (any, error) {
	if scope.Port == nil {
		return nil, errors.New("port() can only be used under controllers")
	}
	return scope.Port(name)
}

// evaluation is both the activation of one evaluation and the value of scopeVariable.
type evaluation struct {
	meter
	scope Scope
	err   error
	// stack holds the arguments of the calls that are under way.
	stack    []ref.Val
	listed   map[[2]string]ref.Val
	patterns map[string]*pattern
}

func newEvaluation(scope Scope) *evaluation {
	return &evaluation{meter: scope.Budget.meter(), scope: scope}
}

// refuse ends the evaluation for good.
func (e *evaluation) refuse(err error) {
	e.err = err
	cancel()
}

func (e *evaluation) ResolveName(name string) (any, bool) {
	if name == scopeVariable {
		return e, true
	}
	if value, ok := e.scope.Names[name]; ok {
		return value, true
	}
	// Told that a name is missing, each enclosing loop would ask twice.
	return types.NewErr("no such attribute(s): %s", name), true
}

func (*evaluation) Parent() interpreter.Activation { return nil }

func (*evaluation) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (*evaluation) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (*evaluation) Equal(ref.Val) ref.Val                     { return types.False }
func (*evaluation) Type() ref.Type                            { return scopeType }
func (e *evaluation) Value() any                              { return e }
