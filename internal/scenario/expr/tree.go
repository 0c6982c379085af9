package expr

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"
)

// nodes lists a tree, children first. Unlike ast.MatchDescendants it gives the
// nodes themselves, which can be changed.
func nodes(root ast.Expr) []ast.Expr {
	var all []ast.Expr
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) { all = append(all, node) }))
	return all
}

// children gives the operands of any node but a comprehension.
func children(node ast.Expr) []ast.Expr {
	var all []ast.Expr
	switch node.Kind() {
	case ast.CallKind:
		return arguments(node.AsCall())
	case ast.SelectKind:
		return []ast.Expr{node.AsSelect().Operand()}
	case ast.ListKind:
		return node.AsList().Elements()
	case ast.MapKind:
		for _, entry := range node.AsMap().Entries() {
			all = append(all, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		for _, field := range node.AsStruct().Fields() {
			all = append(all, field.AsStructField().Value())
		}
	}
	return all
}

// computedKeys gives the keys of a map, or the index of a lookup, that are not literals.
func computedKeys(node ast.Expr) []ast.Expr {
	var keys []ast.Expr
	add := func(key ast.Expr) {
		if key.Kind() != ast.LiteralKind {
			keys = append(keys, key)
		}
	}
	for _, entry := range node.AsMap().Entries() {
		add(entry.AsMapEntry().Key())
	}
	if name := node.AsCall().FunctionName(); name == operators.Index || name == operators.OptIndex {
		add(node.AsCall().Args()[1])
	}
	return keys
}

// editor puts calls around the nodes of a tree, and takes them away again. A
// node's parent cannot be changed, so the node becomes the call, and what it was moves.
type editor struct {
	tree    *ast.AST
	factory ast.ExprFactory
	lastID  int64
}

func newEditor(tree *ast.AST) *editor {
	return &editor{tree: tree, factory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
}

func (e *editor) literal(value ref.Val) ast.Expr {
	e.lastID++
	return e.factory.NewLiteral(e.lastID, value)
}

func (e *editor) wrap(node ast.Expr, function string, more ...ast.Expr) {
	e.lastID++
	inner := e.factory.NewUnspecifiedExpr(e.lastID)
	e.move(node, inner)
	node.SetKindCase(e.factory.NewCall(node.ID(), function, append([]ast.Expr{inner}, more...)...))
}

func (e *editor) unwrap(node ast.Expr) { e.move(node.AsCall().Args()[0], node) }

func (e *editor) move(from, to ast.Expr) {
	to.SetKindCase(from)
	if place, known := e.tree.SourceInfo().GetOffsetRange(from.ID()); known {
		e.tree.SourceInfo().SetOffsetRange(to.ID(), place)
	}
	if t, known := e.tree.TypeMap()[from.ID()]; known {
		e.tree.SetType(to.ID(), t)
	}
	references := e.tree.ReferenceMap()
	delete(references, to.ID())
	if reference, known := references[from.ID()]; known {
		references[to.ID()] = reference
		delete(references, from.ID())
	}
}
