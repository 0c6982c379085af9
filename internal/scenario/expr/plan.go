package expr

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// plan makes a program of a marked tree, in which each call pays its price first.
// What is done at once, which is to compile patterns, is paid from m.
func plan(tree *cel.Ast, m *meter, options cel.EvalOption) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	return env.Program(tree, cel.EvalOptions(cel.OptOptimize, options),
		cel.CustomDecoratorV2(func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
			if call, ok := node.(interpreter.InterpretableCall); ok {
				return metered(call, m)
			}
			return node, nil
		}))
}

func metered(call interpreter.InterpretableCall, m *meter) (interpreter.InterpretableV2, error) {
	name, args := call.Function(), call.Args()
	if name == markPart {
		cost := args[1].(interpreter.InterpretableConst).Value().(types.Double)
		return &meteredPart{id: call.ID(), part: args[0], cost: work(cost)}, nil
	}
	through, priced := prices[name]
	switch {
	case !priced:
		return nil, fmt.Errorf("%s() has no bound on its work", name)
	case through == nil:
		return call, nil
	}
	_, constant := args[0].(interpreter.InterpretableConst)
	if constant && overloads.IsTypeConversionFunction(name) {
		// The optimizer does this once, and reports a literal that will not convert.
		return call, nil
	}
	if search, isSearch := searches[name]; isSearch {
		if source, ok := constantText(args[1]); ok {
			p, err := compilePattern(source, m)
			if err != nil {
				return nil, err
			}
			through = search.with(p)
		}
	}
	all, err := bindings()
	if err != nil {
		return nil, err
	}
	binding := all[call.OverloadID()]
	if binding == nil {
		binding = all[name]
	}
	return &meteredCall{id: call.ID(), name: name, args: args, price: through, binding: binding}, nil
}

func constantText(node interpreter.InterpretableV2) (string, bool) {
	if constant, ok := node.(interpreter.InterpretableConst); ok {
		text, ok := constant.Value().(types.String)
		return string(text), ok
	}
	return "", false
}

// bindings holds the libraries' implementations, by overload and by function.
var bindings = sync.OnceValues(func() (map[string]*functions.Overload, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	all := map[string]*functions.Overload{}
	for _, function := range env.Functions() {
		bound, err := function.Bindings()
		if err != nil {
			return nil, err
		}
		for _, overload := range bound {
			all[overload.Operator] = overload
		}
	}
	return all, nil
})

func evaluationOf(frame *interpreter.ExecutionFrame) *evaluation {
	found, _ := frame.ResolveName(scopeVariable)
	return found.(*evaluation)
}

// meteredPart pays for the nodes of a part each time that it is evaluated.
type meteredPart struct {
	id   int64
	part interpreter.InterpretableV2
	cost work
}

func (p *meteredPart) ID() int64 { return p.id }

func (p *meteredPart) Eval(names interpreter.Activation) ref.Val {
	return p.Exec(interpreter.AsFrame(names))
}

func (p *meteredPart) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	evaluationOf(frame).pay(p.cost)
	return p.part.Exec(frame)
}

// meteredCall is no InterpretableCall, or the optimizer would put one of its own in its place.
type meteredCall struct {
	id      int64
	name    string
	args    []interpreter.InterpretableV2
	price   price
	binding *functions.Overload
}

func (c *meteredCall) ID() int64 { return c.id }

func (c *meteredCall) Eval(names interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(names))
}

func (c *meteredCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	e := evaluationOf(frame)
	// The arguments are kept on the evaluation's stack, which saves an allocation for each call.
	base := len(e.stack)
	defer func() { e.stack = e.stack[:base] }()
	for _, arg := range c.args {
		value := arg.Exec(frame)
		if types.IsUnknownOrError(value) {
			return value
		}
		e.stack = append(e.stack, value)
	}
	args := e.stack[base:]
	result := c.price(e, args)
	if result == nil {
		result = c.apply(args)
	}
	return types.LabelErrNode(c.id, result)
}

func (c *meteredCall) apply(args []ref.Val) ref.Val {
	switch b := c.binding; {
	case b == nil, b.OperandTrait != 0 && !args[0].Type().HasTrait(b.OperandTrait):
	case len(args) == 1 && b.Unary != nil:
		return b.Unary(args[0])
	case len(args) == 2 && b.Binary != nil:
		return b.Binary(args[0], args[1])
	case b.Function != nil:
		return b.Function(args...)
	}
	return types.NewErr("%s: %s", noOverload, c.name)
}
