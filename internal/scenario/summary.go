package scenario

import (
	"fmt"
	"strings"
)

// String sums the condition up: "expect mysqlcluster/db".
func (c Condition) String() string {
	switch {
	case c.Check != nil:
		return "check " + brief(c.Check.String())
	case c.Absent:
		return "absent " + c.Ref.String()
	}
	return "expect " + c.Ref.String()
}

// String sums the selection up: "update secrets named db-*".
func (w When) String() string {
	text := strings.TrimSpace(w.Verb + " " + w.Resource)
	if text == "" {
		text = "any request"
	}
	if w.Name != "" {
		text += " named " + w.Name
	}
	if w.Nth > 1 {
		text += fmt.Sprintf(" (match %d)", w.Nth)
	}
	return text
}

// brief fits text on part of one line.
func brief(text string) string {
	const width = 72
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		return string(runes[:width-3]) + "..."
	}
	return string(runes)
}
