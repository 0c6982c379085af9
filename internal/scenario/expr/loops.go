package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// Listing is a call of objects(). An argument that is not a literal is Computed.
type Listing struct{ Kind, Selector string }

// Computed stands in a Listing for an argument that only an evaluation can tell.
const Computed = "\x00"

// Covers reports whether an evaluation's call may have come from l.
func (l Listing) Covers(call Listing) bool {
	return (l.Kind == Computed || l.Kind == call.Kind) && (l.Selector == Computed || l.Selector == call.Selector)
}

// Loops lists the calls of objects() whose result the expression goes through, as
// all() does. One that it counts as well is left out: its author has thought of none.
func (p *Program) Loops() []Listing {
	var loops, counted []Listing
	for _, node := range ast.MatchDescendants(ast.NavigateAST(p.checked.NativeRep()), ast.FunctionMatcher("@objects")) {
		var words [2]string
		for i, arg := range node.AsCall().Args()[1:] {
			words[i] = Computed
			if text, isLiteral := arg.AsLiteral().(types.String); isLiteral {
				words[i] = string(text)
			}
		}
		if listing := (Listing{Kind: words[0], Selector: words[1]}); isCounted(node) {
			counted = append(counted, listing)
		} else if !slices.Contains(loops, listing) {
			loops = append(loops, listing)
		}
	}
	return slices.DeleteFunc(loops, func(l Listing) bool { return slices.Contains(counted, l) })
}

// isCounted reports whether a list is counted, itself or under the name that cel.bind gives it.
func isCounted(list ast.NavigableExpr) bool {
	list, parent := throughSums(list)
	if parent == nil || parent.Kind() != ast.ComprehensionKind || parent.AsComprehension().AccuInit().ID() != list.ID() {
		return counts(parent)
	}
	return slices.ContainsFunc(ast.MatchDescendants(parent, ast.KindMatcher(ast.IdentKind)), func(use ast.NavigableExpr) bool {
		_, user := throughSums(use)
		return use.AsIdent() == parent.AsComprehension().AccuVar() && counts(user)
	})
}

// throughSums gives the outermost sum of which a list is a term, or else the list, and what takes that, if anything.
func throughSums(list ast.NavigableExpr) (whole, parent ast.NavigableExpr) {
	parent, found := list.Parent()
	if !found {
		return list, nil
	}
	if parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.Add {
		return throughSums(parent)
	}
	return list, parent
}

func counts(node ast.NavigableExpr) bool {
	return node != nil && node.Kind() == ast.CallKind &&
		slices.Contains([]string{overloads.Size, operators.Equals, operators.NotEquals}, node.AsCall().FunctionName())
}
