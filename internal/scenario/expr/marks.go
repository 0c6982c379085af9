package expr

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// The interpreter does some work outside any function. These calls, which give
// their first argument back, are put where it does, so that it has a price too.
const (
	markRange    = "@range"
	markPart     = "@part"
	markKey      = "@key"
	markOptional = "@optional"
	markField    = "@field"
)

// mark puts those calls in a checked tree.
func mark(tree *ast.AST) {
	e := newEditor(tree)
	parts := weights{}
	parts[tree.Expr()] = parts.weigh(tree.Expr(), 0)
	for _, node := range nodes(tree.Expr()) {
		for _, key := range computedKeys(node) {
			e.wrap(key, markKey)
		}
		switch node.Kind() {
		case ast.ComprehensionKind:
			e.wrap(node.AsComprehension().IterRange(), markRange)
		case ast.ListKind:
			for _, i := range node.AsList().OptionalIndices() {
				e.wrap(node.AsList().Elements()[i], markOptional)
			}
		case ast.MapKind:
			for _, entry := range node.AsMap().Entries() {
				if entry.AsMapEntry().IsOptional() {
					e.wrap(entry.AsMapEntry().Value(), markOptional)
				}
			}
		case ast.StructKind:
			for _, field := range node.AsStruct().Fields() {
				e.wrap(field.AsStructField().Value(), markField)
			}
		}
		if cost, paid := parts[node]; paid {
			e.wrap(node, markPart, e.literal(types.Double(cost)))
		}
	}
}

// weights holds the parts that are paid for as they are reached: the whole, each
// turn of a loop, by its condition, and the larger operands that may be skipped.
type weights map[ast.Expr]work

// weigh gives what evaluating node once takes, apart from the prices of its calls
// and from the parts inside it, which it notes.
func (w weights) weigh(node ast.Expr, loops int) work {
	// A name is looked for in each enclosing loop, and so is the meter.
	own := 1 + work(loops)/4
	switch node.Kind() {
	case ast.ComprehensionKind:
		loop := node.AsComprehension()
		w[loop.LoopCondition()] = w.weigh(loop.LoopCondition(), loops+1) + w.weigh(loop.LoopStep(), loops+1)
		return own + perList + w.weigh(loop.IterRange(), loops) + w.weigh(loop.AccuInit(), loops) + w.weigh(loop.Result(), loops+1)
	case ast.LiteralKind:
		return 0.5 + length(node.AsLiteral())*perByteCompared
	case ast.IdentKind:
		own += work(len(node.AsIdent())*(1+loops)) * perByteCompared
	case ast.SelectKind:
		own += work(len(node.AsSelect().FieldName())) * perByteCompared
	case ast.ListKind:
		if isConstantList(node) {
			return 1
		}
		own += perList + work(node.AsList().Size())*2
	case ast.MapKind:
		own += perMap + work(node.AsMap().Size())*perEntry
	case ast.StructKind:
		own += perMap
	}
	name := node.AsCall().FunctionName()
	skips := name == operators.LogicalAnd || name == operators.LogicalOr || name == operators.Conditional
	for i, child := range children(node) {
		const small = 12
		if cost := w.weigh(child, loops); skips && i > 0 && cost > small {
			w[child] = cost
		} else {
			own += cost
		}
	}
	return own
}

// isConstantList reports a list that is built once, when the program is planned.
func isConstantList(node ast.Expr) bool {
	for _, element := range node.AsList().Elements() {
		if element.Kind() != ast.LiteralKind {
			return false
		}
	}
	return len(node.AsList().OptionalIndices()) == 0
}
