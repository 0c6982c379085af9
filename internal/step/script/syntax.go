package script

import (
	"path"
	"slices"
	"strings"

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

var greps = []string{"grep", "egrep", "fgrep"}

func isGrep(command *syntax.Stmt) bool { return slices.Contains(greps, programOf(command.Cmd)) }

// inverts is true of a grep with -v, which an error message satisfies.
func inverts(grep *syntax.Stmt) bool {
	return slices.ContainsFunc(grep.Cmd.(*syntax.CallExpr).Args, func(word *syntax.Word) bool {
		flags, isFlag := strings.CutPrefix(word.Lit(), "-")
		return isFlag && (flags == "-invert-match" || !strings.HasPrefix(flags, "-") && strings.Contains(flags, "v"))
	})
}

// chains is true of `a && b` where a is work that must succeed. It is a question instead if it
// is a test, or if b only notes the answer or leaves.
func chains(statement *syntax.Stmt) bool {
	pair, isPair := statement.Cmd.(*syntax.BinaryCmd)
	if !isPair || pair.Op != syntax.AndStmt {
		return false
	}
	call, isCall := pair.Y.Cmd.(*syntax.CallExpr)
	return !asks(pair.X) && !calls(pair.Y, "exit", "return", "break", "continue", "false") && (!isCall || len(call.Args) > 0)
}

// asks reports whether a statement's status may be an answer, as that of a test is.
func asks(statement *syntax.Stmt) bool {
	for node := range syntax.Preorder(statement) {
		switch node := node.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			return true
		case *syntax.Stmt:
			if node.Negated || hidesErrors(node) {
				return true
			}
		}
	}
	return calls(statement, "[", "test", "command", "type", "which") || calls(statement, greps...)
}

// hidesErrors is true of a command with 2> or &>, whose author expects that it may fail.
func hidesErrors(command *syntax.Stmt) bool {
	return slices.ContainsFunc(command.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrAll || r.N != nil && r.N.Value == "2"
	})
}

// substitutionsIn gives the first statement of each $( ) whose status a statement would drop: those
// among its arguments, and in the list of a loop. One whose status is an answer is left out.
func substitutionsIn(statement *syntax.Stmt) (firsts []*syntax.Stmt) {
	var words syntax.Node = statement.Cmd
	switch command := statement.Cmd.(type) {
	case *syntax.ForClause:
		words = command.Loop
	case *syntax.DeclClause:
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			return nil
		}
	default:
		return nil
	}
	for _, substitution := range outermost(words) {
		if !slices.ContainsFunc(substitution.Stmts, asks) {
			firsts = append(firsts, substitution.Stmts[0])
		}
	}
	return firsts
}

// assignedGreps gives the greps that end the substitutions of an assignment.
func assignedGreps(statement *syntax.Stmt) (found []*syntax.Stmt) {
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall && len(call.Args) == 0 {
		for _, substitution := range outermost(call) {
			commands := commandsOf(substitution.Stmts[len(substitution.Stmts)-1])
			if last := commands[len(commands)-1]; isGrep(last) {
				found = append(found, last)
			}
		}
	}
	return found
}

// outermost gives the $( ) in a node that run a command and are in no other.
func outermost(node syntax.Node) (found []*syntax.CmdSubst) {
	syntax.Walk(node, func(node syntax.Node) bool {
		substitution, is := node.(*syntax.CmdSubst)
		if is && !substitution.Backquotes && len(substitution.Stmts) > 0 && substitution.Stmts[0].Cmd != nil {
			found = append(found, substitution)
		}
		return !is
	})
	return found
}

// pipesErrors is true of a command with 2>&1, on itself or on one that it holds.
func pipesErrors(command *syntax.Stmt) bool {
	for node := range syntax.Preorder(command) {
		if r, is := node.(*syntax.Redirect); is && r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2" && r.Word.Lit() == "1" {
			return true
		}
	}
	return false
}
