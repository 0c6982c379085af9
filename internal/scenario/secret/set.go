// Package secret recognises the values of Secrets: in any text, once they are
// known, and in the shell scripts that make Secrets of them.
package secret

import (
	"slices"
	"strconv"
	"strings"
)

// Blank stands for a value where a number would differ from one command to the next.
const Blank = "[redacted]"

// tokenPrefix begins both Blank and a numbered token.
const tokenPrefix = "[redacted"

// Set is values, numbered from 1 in the order in which they were added. It never
// changes, so it is safe for concurrent use. Its zero value is empty.
type Set struct {
	// layers let many sets share the work of spelling out the same values.
	layers []*layer
	exempt []func(value string) bool
}

type layer struct {
	values  []string
	tokens  map[string]string
	needles needles
}

// With returns a set that has the values too.
func (s Set) With(values ...string) Set {
	added, count := &layer{tokens: map[string]string{}}, 0
	for _, l := range s.layers {
		count += len(l.values)
	}
	for _, value := range values {
		if value == "" || added.tokens[value] != "" || s.Token(value) != "" {
			continue
		}
		added.values = append(added.values, value)
		added.tokens[value] = tokenPrefix + ":" + strconv.Itoa(count+len(added.values)) + "]"
		if !Recognisable(value) && len(value) >= shortest {
			continue
		}
		for _, spelling := range slices.Compact(slices.Sorted(slices.Values(spellings(value)))) {
			added.needles.add(needle{text: spelling, value: value, token: added.tokens[value]})
		}
	}
	if len(added.values) > 0 {
		s.layers = append(slices.Clip(s.layers), added)
	}
	return s
}

// Except returns a set that does not look for the values of which exempt is true. They keep their tokens.
func (s Set) Except(exempt func(value string) bool) Set {
	s.exempt = append(slices.Clip(s.exempt), exempt)
	return s
}

func (s Set) exempts(value string) bool {
	return slices.ContainsFunc(s.exempt, func(exempt func(string) bool) bool { return exempt(value) })
}

// Empty reports whether the set has no value.
func (s Set) Empty() bool { return len(s.layers) == 0 }

// Values lists the values that are looked for.
func (s Set) Values() (values []string) {
	for _, l := range s.layers {
		values = append(values, l.values...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return !Recognisable(value) || s.exempts(value) })
}

// Token gives "[redacted:N]" for one of the set's values, and "" for any other.
func (s Set) Token(value string) string {
	for _, l := range s.layers {
		if token := l.tokens[value]; token != "" {
			return token
		}
	}
	return ""
}

// Hide puts its token in the place of each value. Hiding the result again changes nothing.
func (s Set) Hide(text string) string {
	return s.replace(text, func(n needle) string { return n.token })
}

// BlankOut puts Blank in the place of each value.
func (s Set) BlankOut(text string) string {
	return s.replace(text, func(needle) string { return Blank })
}

// In reports whether text holds one of the values.
func (s Set) In(text string) bool { return s.Hide(text) != text }

// Recognisable is false of a value that is in too many texts for hiding it there to hide anything.
func Recognisable(value string) bool {
	return len(value) >= shortest && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false")
}

// Distinctive is true of a value that is too long to be a part of another text by chance.
func Distinctive(value string) bool { return len(value) >= distinctive }

// IsWord is true of a value such as "admin" or "password", which is as likely to be the name of something.
func IsWord(value string) bool {
	return len(value) < shortestLine && !strings.ContainsFunc(value, func(c rune) bool { return c < 'a' || c > 'z' })
}
