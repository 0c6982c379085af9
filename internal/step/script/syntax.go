package script

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// statementsOf gives the list that a node runs for its effects, and not as a condition.
func statementsOf(node syntax.Node) []*syntax.Stmt {
	switch node := node.(type) {
	case *syntax.File:
		return node.Stmts
	case *syntax.Block:
		return node.Stmts
	case *syntax.Subshell:
		return node.Stmts
	case *syntax.CmdSubst:
		if !node.Backquotes {
			return node.Stmts
		}
	case *syntax.IfClause:
		return node.Then
	case *syntax.WhileClause:
		return node.Do
	case *syntax.ForClause:
		return node.Do
	case *syntax.CaseItem:
		return node.Stmts
	}
	return nil
}

// commandsOf gives the commands of a pipe, or else the statement itself.
func commandsOf(statement *syntax.Stmt) []*syntax.Stmt {
	if pair, isPair := statement.Cmd.(*syntax.BinaryCmd); isPair && pair.Op == syntax.Pipe {
		return append(commandsOf(pair.X), commandsOf(pair.Y)...)
	}
	return []*syntax.Stmt{statement}
}

// endOf is where a statement ends on its line: before a semicolon, and before the text of a here-document.
func endOf(statement *syntax.Stmt) (end uint) {
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = endOf(command.Y)
	default:
		end = command.End().Offset()
	}
	for _, redirect := range statement.Redirs {
		end = max(end, redirect.Word.End().Offset())
	}
	return end
}

// readsStatus reports whether a statement looks at $? before a command of its own has changed that.
func readsStatus(statement *syntax.Stmt) bool {
	end := statement.End()
	for node := range syntax.Preorder(statement) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if end.After(node.End()) {
				end = node.End()
			}
		case *syntax.ParamExp:
			if node.Param != nil && node.Param.Value == "?" && end.After(node.Pos()) {
				return true
			}
		}
	}
	return false
}

// calls reports whether a statement holds a call of one of the programs.
func calls(statement *syntax.Stmt, programs ...string) bool {
	for node := range syntax.Preorder(statement) {
		if slices.Contains(programs, programOf(node)) {
			return true
		}
	}
	return false
}

func programOf(node syntax.Node) string {
	if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
		return path.Base(call.Args[0].Lit())
	}
	return ""
}

func isGrep(command *syntax.Stmt) bool {
	return slices.Contains([]string{"grep", "egrep", "fgrep"}, programOf(command.Cmd))
}

// pipesErrors is true of a command with 2>&1.
func pipesErrors(command *syntax.Stmt) bool {
	return slices.ContainsFunc(command.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2" && r.Word.Lit() == "1"
	})
}
