package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// Each stands in a Read's path for any element of a list.
const Each = "[]"

// Read is a field that an expression names with dots, so that it can be looked
// for in a schema before it is ever reached.
type Read struct {
	// The object is the variable Name, or else one that object(Ref) or objects(Ref) gives.
	Name, Ref string
	Path      []string
	// Compared are the literals that the field is tested for being equal to, or not.
	Compared []any
	// Bare is set for a test with == that has no value while the field is missing.
	Bare bool
}

// Reads lists the fields that the expression reads, as far as its text tells.
func (p *Program) Reads() []Read { return p.reads }

// origin is where a value in an expression comes from.
type origin struct {
	Read
	// listed marks the list that objects() gives, as against an object in it.
	listed bool
	// optional marks a field that may be missing; fallback is the literal of its orValue().
	optional bool
	fallback any
}

func (o *origin) step(name string) *origin {
	switch {
	case o == nil, o.listed && name != Each:
		return nil
	case o.listed:
		return &origin{Read: o.Read}
	}
	return &origin{Read: Read{Name: o.Name, Ref: o.Ref, Path: append(slices.Clip(o.Path), name)}, optional: o.optional}
}

// tracer follows objects through selections, comprehensions and bindings.
type tracer struct {
	info *ast.SourceInfo
	// bound holds the variables of the enclosing comprehensions; nil for one of unknown origin.
	bound map[string]*origin
	// tested are the fields that has() is asked about.
	reads, tested []Read
}

func traceReads(tree *ast.AST) []Read {
	t := &tracer{info: tree.SourceInfo(), bound: map[string]*origin{}}
	t.trace(ast.NavigateAST(tree))
	for i, read := range t.reads {
		t.reads[i].Bare = read.Bare && !slices.ContainsFunc(t.tested, func(tested Read) bool { return slices.Equal(tested.Path, read.Path) })
	}
	return t.reads
}

// trace notes the reads in node, and returns the origin of its value, or nil.
func (t *tracer) trace(node ast.Expr) *origin {
	switch node.Kind() {
	case ast.IdentKind:
		if from, bound := t.bound[node.AsIdent()]; bound {
			return from
		}
		return &origin{Read: Read{Name: node.AsIdent()}}
	case ast.SelectKind:
		selection := node.AsSelect()
		field := t.field(t.trace(selection.Operand()), selection.FieldName())
		if field == nil || !selection.IsTestOnly() {
			return field
		}
		t.tested = append(t.tested, field.Read)
	case ast.CallKind:
		return t.call(node.AsCall())
	case ast.ComprehensionKind:
		return t.loop(node)
	case ast.ListKind:
		for _, element := range node.AsList().Elements() {
			t.trace(element)
		}
	case ast.MapKind:
		for _, entry := range node.AsMap().Entries() {
			t.trace(entry.AsMapEntry().Key())
			t.trace(entry.AsMapEntry().Value())
		}
	}
	return nil
}

func (t *tracer) field(of *origin, name string) *origin {
	field := of.step(name)
	if field != nil {
		t.reads = append(t.reads, field.Read)
	}
	return field
}

func (t *tracer) call(call ast.CallExpr) *origin {
	args := arguments(call)
	origins := make([]*origin, len(args))
	for i, arg := range args {
		origins[i] = t.trace(arg)
	}
	if len(args) < 2 {
		return nil
	}
	second := literalValue(args[1])
	switch name := call.FunctionName(); name {
	case "@object", "@objects":
		if ref, ok := second.(string); ok {
			return &origin{Read: Read{Ref: ref}, listed: name == "@objects"}
		}
	case operators.OptSelect:
		fieldName, _ := second.(string)
		if field := t.field(origins[0], fieldName); field != nil {
			field.optional = true
			return field
		}
	case operators.Index, operators.OptIndex:
		if _, isPosition := second.(int64); isPosition {
			return origins[0].step(Each)
		}
	case "orValue":
		if origins[0] != nil && second != nil {
			return &origin{Read: origins[0].Read, optional: true, fallback: second}
		}
	case operators.Equals, operators.NotEquals:
		t.compare(origins[0], name == operators.Equals, args[1])
		t.compare(origins[1], name == operators.Equals, args[0])
	case operators.In:
		if args[1].Kind() == ast.ListKind {
			t.compare(origins[0], false, args[1].AsList().Elements()...)
		}
		t.compare(origins[1].step(Each), false, args[0])
	}
	return nil
}

func (t *tracer) compare(field *origin, equal bool, others ...ast.Expr) {
	if field == nil || field.listed {
		return
	}
	read := field.Read
	for _, other := range others {
		if value := literalValue(other); value != nil && value != field.fallback {
			read.Compared = append(read.Compared, value)
		}
	}
	if read.Bare = equal && !field.optional; len(read.Compared) > 0 {
		t.reads = append(t.reads, read)
	}
}

func (t *tracer) loop(node ast.Expr) *origin {
	loop := node.AsComprehension()
	list := t.trace(loop.IterRange())
	// cel.bind() keeps its variable in the accumulator.
	inner := map[string]*origin{loop.AccuVar(): t.trace(loop.AccuInit()), loop.IterVar(): list.step(Each)}
	if loop.HasIterVar2() {
		inner[loop.IterVar()], inner[loop.IterVar2()] = nil, list.step(Each)
	}
	outer := t.bound
	for name, from := range outer {
		if _, hidden := inner[name]; !hidden {
			inner[name] = from
		}
	}
	t.bound = inner
	t.trace(loop.LoopStep())
	t.trace(loop.Result())
	t.bound = outer
	if macro, found := t.info.GetMacroCall(node.ID()); found && macro.AsCall().FunctionName() == "filter" {
		return list
	}
	return nil
}

// arguments gives a call's arguments, after its target if it has one.
func arguments(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

// literalValue gives a literal string, number or boolean, and nil for anything else.
func literalValue(node ast.Expr) any {
	switch value := node.AsLiteral().(type) {
	case types.Bool, types.Int, types.Double, types.String:
		return value.Value()
	}
	return nil
}
