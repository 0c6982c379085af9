package expr

import (
	"errors"
	"fmt"
	"strings"
)

const (
	opening = "${{"
	closing = "}}"
)

// part is literal text, or an expression if program is set.
type part struct {
	text    string
	program *Program
}

// HasTemplate reports whether Expand has anything to do in s.
func HasTemplate(s string) bool { return strings.Contains(s, opening) }

// Template compiles the expressions in s.
func Template(s string) ([]*Program, error) { return new(Budget).Template(s) }

// Template is the package's Template, at the budget's expense.
func (b *Budget) Template(s string) ([]*Program, error) {
	parts, err := split(s, b)
	var programs []*Program
	for _, p := range parts {
		if p.program != nil {
			programs = append(programs, p.program)
		}
	}
	return programs, err
}

// Expand replaces each ${{ }} in s by its value, and $${{ by a literal ${{. If s
// is one expression and nothing else, the result keeps the value's type.
func Expand(s string, scope Scope) (any, error) {
	if scope.Budget == nil {
		scope.Budget = new(Budget)
	}
	parts, err := split(s, scope.Budget)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	for _, p := range parts {
		if p.program == nil {
			out.WriteString(p.text)
			continue
		}
		value, err := p.program.Eval(scope)
		if err != nil {
			return nil, fmt.Errorf("${{ %s }}: %w", p.program, err)
		}
		if len(parts) == 1 {
			return value, nil
		}
		if out.WriteString(Text(value)); out.Len() > MaxText {
			return nil, fmt.Errorf("with ${{ }} expanded, the text is larger than the limit of %d MiB", MaxText>>20)
		}
	}
	return out.String(), nil
}

func split(s string, budget *Budget) ([]part, error) {
	var parts []part
	for s != "" {
		before, after, found := strings.Cut(s, opening)
		if !found {
			return append(parts, part{text: s}), nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			parts, s = append(parts, part{text: literal + opening}), after
			continue
		}
		if before != "" {
			parts = append(parts, part{text: before})
		}
		end := findClosing(after)
		if end < 0 {
			return nil, errors.New("${{ is never closed by }}; write $${{ for a literal one")
		}
		program, err := budget.Compile(strings.TrimSpace(after[:end]))
		if err != nil {
			return nil, err
		}
		parts, s = append(parts, part{program: program}), after[end+len(closing):]
	}
	return parts, nil
}

// findClosing finds the }} that is outside CEL's own strings and braces.
func findClosing(s string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(s[i:], closing):
			return i
		}
	}
	return -1
}
