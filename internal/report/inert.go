package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	colourSequence = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// GitHub's runner obeys "::name::" after any white space at the start of a line, and
	// "##[name]" anywhere in one. Azure Pipelines and TeamCity put a word before the bracket.
	colonCommand   = regexp.MustCompile(`(?m)^([\t\p{Z}\p{Cf}]*)(::.*::)`)
	bracketCommand = regexp.MustCompile(`(##(?:vso|teamcity)?)\[`)
)

// Inert keeps others' text, such as a controller's log, from driving the terminal or
// the CI system that it is printed to. It may be applied more than once.
func Inert(text string) string { return defuse(spellOut(text)) }

// defuse puts a backslash into whatever a CI system would take for a command. It takes
// whole lines, as they will be printed. It does not ask the environment, since a
// container that a job starts does not get the job's variables.
func defuse(lines string) string {
	return defuseBrackets(colonCommand.ReplaceAllString(lines, `${1}\${2}`))
}

func defuseBrackets(text string) string { return bracketCommand.ReplaceAllString(text, `${1}\[`) }

// spellOut drops colours, and writes other control characters as escapes.
func spellOut(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(colourSequence.ReplaceAllString(text, ""), "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&b, `\x%02x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printable is spellOut for a part of a line, so it leaves no line end at the end.
func printable(text string) string {
	return spellOut(strings.TrimRight(colourSequence.ReplaceAllString(text, ""), "\r\n"))
}
