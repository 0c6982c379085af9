// Package script makes a shell script stop at its first failing command, early in a
// pipe too, and says which that was. Debian's sh has no pipefail, and where there is
// one it takes `| head -1` for a failure, so the script is amended to do its own.
package script

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// prelude is on one line, so that the shell's messages give the lines as they were written.
// The files in $seatrial_dir say how far the script has come, and what has failed in each pipe.
const prelude = `set -e; seatrial_dir=%s; ` +
	`seatrial_at() { echo "$2" >|"$seatrial_dir/at"; return "$1"; }; ` +
	`seatrial_fail() { return "$1"; }; ` +
	`seatrial_note() { case $1 in 0|141|"$4") ;; *) echo "$1 $3" >>"$seatrial_dir/$2";; esac; }; ` +
	`seatrial_pipe() { read -r seatrial_status seatrial_rest <"$seatrial_dir/$2" || return "$1"; return "$seatrial_status"; }; `

// Script is a script that is ready for `sh -c`.
type Script struct {
	written, dir string
	top          []*syntax.Stmt
	watched      []hidden
	insertions   []insertion
	// searches are the greps at the end of a substitution that may find nothing.
	searches map[*syntax.Stmt]bool
}

// hidden are commands whose failure the shell would pass over.
type hidden struct {
	commands []*syntax.Stmt
	// where says what hides them.
	where string
}

type insertion struct {
	offset uint
	text   string
}

// New amends a script. dir is an empty directory for it to keep notes in.
func New(written, dir string) (*Script, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(written), "")
	if err != nil {
		return nil, fmt.Errorf("the script has a mistake, at its line %w", err)
	}
	s := &Script{written: written, dir: dir, top: file.Stmts, searches: map[*syntax.Stmt]bool{}}
	for i, statement := range s.top {
		s.before(statement, fmt.Sprintf("seatrial_at $? %d && :; ", i))
	}
	syntax.Walk(file, s.amend)
	return s, nil
}

// String gives the amended text.
func (s *Script) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, prelude, "'"+strings.ReplaceAll(s.dir, "'", `'\''`)+"'")
	var done uint
	for _, i := range slices.SortedStableFunc(slices.Values(s.insertions), func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) }) {
		text.WriteString(s.written[done:i.offset] + i.text)
		done = i.offset
	}
	return text.String() + s.written[done:]
}

// before and after are called for what encloses before they are for what it holds.
func (s *Script) before(statement *syntax.Stmt, text string) {
	s.insertions = append(s.insertions, insertion{statement.Pos().Offset(), text})
}

func (s *Script) after(statement *syntax.Stmt, text string) {
	s.insertions = slices.Insert(s.insertions, 0, insertion{endOf(statement), text})
}

// amend leaves alone what is tested or runs in the background, and the text of backquotes and redirections.
func (s *Script) amend(node syntax.Node) bool {
	statements := statementsOf(node)
	for i, statement := range statements {
		switch last := i == len(statements)-1; {
		case statement.Background:
		case !last && readsStatus(statements[i+1]):
			s.after(statement, " && :")
		case statement.Negated || chains(statement):
			s.after(statement, "; seatrial_fail $?")
		case !last:
			for _, grep := range assignedGreps(statement) {
				s.searches[grep] = true
			}
		}
	}
	switch node := node.(type) {
	case *syntax.Redirect:
		return false
	case *syntax.CmdSubst:
		return !node.Backquotes
	case *syntax.IfClause, *syntax.WhileClause:
		for _, statement := range statements {
			syntax.Walk(statement, s.amend)
		}
		if clause, isIf := node.(*syntax.IfClause); isIf && clause.Else != nil {
			syntax.Walk(clause.Else, s.amend)
		}
		return false
	case *syntax.Stmt:
		if node.Negated || node.Background {
			return false
		}
		if s.searches[node] {
			s.before(node, "{ ")
			s.after(node, " || [ $? = 1 ]; }")
		}
		if substituted := substitutionsIn(node); len(substituted) > 0 && !readsStatus(node) {
			s.watchSubstitutions(node, substituted)
		}
		if commands := commandsOf(node); len(commands) > 1 && !readsStatus(node) {
			s.watch(node, commands)
			for _, command := range commands {
				syntax.Walk(command, s.amend)
			}
			return false
		}
	}
	return true
}

// enclose gives a statement the status of the first of its hidden commands that notes a failure under id.
func (s *Script) enclose(statement *syntax.Stmt, inside hidden) (id int) {
	id = len(s.watched)
	s.watched = append(s.watched, inside)
	s.before(statement, fmt.Sprintf(`{ : >|"$seatrial_dir/%d"; `, id))
	s.after(statement, fmt.Sprintf("; seatrial_pipe $? %d; }", id))
	return id
}

// watchSubstitutions takes the first statement of each.
func (s *Script) watchSubstitutions(statement *syntax.Stmt, firsts []*syntax.Stmt) {
	id := s.enclose(statement, hidden{firsts, "in a substitution"})
	for i, first := range firsts {
		s.before(first, fmt.Sprintf(" trap 'seatrial_note $? %d %d 0' EXIT; ", id, i))
	}
}

// watch gives a pipe the status of its first command that fails.
func (s *Script) watch(pipe *syntax.Stmt, commands []*syntax.Stmt) {
	id := s.enclose(pipe, hidden{commands, "early in a pipe"})
	for i, command := range commands[:len(commands)-1] {
		if pipesErrors(command) && isGrep(commands[i+1]) && !inverts(commands[i+1]) {
			// In a loop or a group, the commands after the one that fails have errors to show too.
			s.before(command, "( set +e; ")
			s.after(command, " )")
			continue
		}
		allowed := 0
		if isGrep(command) {
			allowed = 1
		}
		s.before(command, fmt.Sprintf("( trap 'seatrial_note $? %d %d %d' EXIT; ", id, i, allowed))
		s.after(command, " )")
	}
}

// EarlyFailure names the command that ended the script with a status other than 0. It
// gives "" if that was its last, or an `exit`.
func (s *Script) EarlyFailure() string {
	at, err := strconv.Atoi(strings.TrimSpace(s.note("at")))
	if err != nil || at < 0 || at >= len(s.top) {
		return ""
	}
	stopped := s.top[at]
	for id, inside := range s.watched {
		commands := inside.commands
		var status, index uint
		if start := commands[0].Pos(); stopped.Pos().After(start) || start.After(stopped.End()) {
			continue
		}
		if _, err := fmt.Sscan(s.note(strconv.Itoa(id)), &status, &index); err == nil && int(index) < len(commands) {
			return fmt.Sprintf("%s exited with %d, %s", s.describe(commands[index]), status, inside.where)
		}
	}
	if at == len(s.top)-1 || calls(stopped, "exit", "exec") {
		return ""
	}
	return s.describe(stopped) + " failed, and the rest did not run"
}

// note gives "" for one that the script did not come to write.
func (s *Script) note(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

func (s *Script) describe(statement *syntax.Stmt) string {
	first, _, _ := strings.Cut(s.written[statement.Pos().Offset():endOf(statement)], "\n")
	return fmt.Sprintf("`%s` (line %d of the script)", first, statement.Pos().Line())
}
