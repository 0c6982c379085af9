package outcome

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// segmentKind says how a segment chooses a part of a value.
type segmentKind int

const (
	// byName chooses a map's field.
	byName segmentKind = iota
	// byKey chooses the element of a list whose field `name` has the value `key`.
	byKey
	// byIndex chooses an element of a list, once that has been sorted.
	byIndex
	// occurrences ends a path: it counts how often a list holds the scalar `key`.
	occurrences
	// length ends a path: it counts a list's elements.
	length
)

type segment struct {
	kind segmentKind
	name string
	// key is in JSON, and normalised.
	key   string
	index int
}

// path leads from an object to a field: status.conditions[type=Ready].status.
type path []segment

func (p path) with(s segment) path { return append(slices.Clip(p), s) }

func (p path) String() string {
	var text strings.Builder
	for i, s := range p {
		switch s.kind {
		case byName:
			if i > 0 {
				text.WriteByte('.')
			}
			text.WriteString(s.name)
		case byKey:
			text.WriteString("[" + s.name + "=" + strings.Trim(s.key, `"`) + "]")
		case byIndex:
			text.WriteString("[" + strconv.Itoa(s.index) + "]")
		case occurrences:
			text.WriteString("[" + strings.Trim(s.key, `"`) + "]")
		case length:
			text.WriteString(".size()")
		}
	}
	return text.String()
}

// counts is true of a path whose value is a number of elements.
func (p path) counts() bool {
	last := p[len(p)-1].kind
	return last == occurrences || last == length
}

// pattern is a `match` for objects that have the value at the path. For a path
// that counts, they have at least that many. There is none if the value or the
// path differs from run to run.
func (p path) pattern(value string) (_ any, ok bool) {
	if len(p) == 0 {
		return literal(value)
	}
	s := p[0]
	if s.kind == occurrences || s.kind == length {
		var element any = map[string]any{}
		if ok = true; s.kind == occurrences {
			element, ok = literal(s.key)
		}
		n, err := strconv.Atoi(value)
		return slices.Repeat([]any{element}, n), ok && err == nil
	}
	inner, ok := p[1:].pattern(value)
	switch {
	case !ok || s.kind == byName && hasToken(s.name):
		return nil, false
	case s.kind == byName:
		return map[string]any{s.name: inner}, true
	case s.kind == byKey:
		// An element that has a key is a map, so what follows is a field.
		inner.(map[string]any)[s.name], ok = literal(s.key)
	}
	return []any{inner}, ok
}

var identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)

// cel is an expression for the value at the path, in the object that root names.
func (p path) cel(root string) (_ string, ok bool) {
	for _, s := range p {
		switch {
		case hasToken(s.name + s.key):
			return "", false
		case s.kind == byName && identifier.MatchString(s.name) && s.name != "namespace":
			root += "." + s.name
		case s.kind == byName:
			root += "[" + strconv.Quote(s.name) + "]"
		case s.kind == byKey:
			root += fmt.Sprintf(".filter(e, e.%s == %s)[0]", s.name, s.key)
		default:
			return "", false
		}
	}
	return root, true
}
