package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
)

// maxOperands bounds what a failure shows, since each operand is an evaluation of its own.
const maxOperands = 20

// Operands returns what the expression's outermost comparisons compare, literals
// aside, so that a failure can show their values.
func (p *Program) Operands() []*Program {
	p.findOperands.Do(func() {
		env, err := environment()
		if err != nil {
			return
		}
		if parsed, issues := env.Parse(p.text); issues.Err() == nil {
			p.collectOperands(parsed.NativeRep().Expr(), parsed.NativeRep().SourceInfo(), new(Budget))
		}
	})
	return p.operands
}

func (p *Program) collectOperands(node ast.Expr, info *ast.SourceInfo, budget *Budget) {
	if node.Kind() != ast.CallKind {
		return
	}
	switch call := node.AsCall(); call.FunctionName() {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot:
		for _, arg := range call.Args() {
			p.collectOperands(arg, info, budget)
		}
	case operators.Equals, operators.NotEquals, operators.In,
		operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		for _, arg := range call.Args() {
			if len(p.operands) == maxOperands || budget.meter().limit <= 0 {
				return
			}
			text, err := parser.Unparse(arg, info, parser.WrapOnColumn(len(p.text)*2))
			if err != nil {
				continue
			}
			operand, err := budget.Compile(text)
			if err == nil && len(operand.names)+len(operand.refs) > 0 && !slices.Contains(p.operands, operand) {
				p.operands = append(p.operands, operand)
			}
		}
	}
}
