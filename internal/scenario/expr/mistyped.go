package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/seatrial/seatrial/internal/phrase"
)

// noOverload is all that CEL says when an operator or a function is given types that it does not take.
const noOverload = "no such overload"

// mistyped evaluates the expression again, keeping each part's value, to name the
// call that was given the wrong types. It returns nil if there is none, or if a
// null is among them: that may be an object or a column that has no value yet.
func (p *Program) mistyped(scope Scope) error {
	m := scope.Budget.meter()
	tracking, err := plan(p.checked, &m, cel.OptTrackState)
	if err != nil {
		return nil
	}
	_, details, _ := tracking.Eval(newEvaluation(scope))
	if details == nil {
		return nil
	}
	for _, node := range ast.MatchDescendants(ast.NavigateAST(p.checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		result, _ := details.State().Value(node.ID())
		if failure, failed := result.(*types.Err); !failed || !strings.Contains(failure.Error(), noOverload) {
			continue
		}
		call := node.AsCall()
		var given []string
		for _, arg := range arguments(call) {
			value, known := details.State().Value(arg.ID())
			if !known || types.IsError(value) || value == types.NullValue {
				given = nil
				break
			}
			if value.Type() != scopeType {
				given = append(given, value.Type().TypeName())
			}
		}
		if given != nil {
			return fmt.Errorf("in %q, %s does not take %s; %s", p.text, callee(call), phrase.List(given, "and"), remedy(given))
		}
	}
	return nil
}

func callee(call ast.CallExpr) string {
	if symbol, _ := operators.FindReverse(call.FunctionName()); symbol != "" {
		return symbol
	}
	return strings.TrimPrefix(call.FunctionName(), "@") + "()"
}

func remedy(given []string) string {
	if slices.Contains(given, "int") && slices.Contains(given, "double") {
		return "CEL's arithmetic does not mix them, so write 1 as 1.0, or convert with int() or double()"
	}
	return "int(), double(), string(), quantity() and timestamp() convert"
}
