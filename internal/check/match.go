package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// Mismatches lists where an object departs from a `match` pattern. There are
// none if the pattern is a subset of it.
func Mismatches(pattern, object map[string]any, shape *Shape) []string {
	if len(pattern) == 0 {
		return nil
	}
	return matcher{}.mismatches("", pattern, object, shape)
}

// matchesButForQuotes reports whether an object would match if "3" were 3, and
// "true" true, in the fields to which the schema gives no type.
func matchesButForQuotes(pattern, object map[string]any, shape *Shape) bool {
	return len(matcher{byText: true}.mismatches("", pattern, object, shape)) == 0
}

type matcher struct {
	// byText compares single values of no known type by how they are spelled.
	byText bool
}

func (m matcher) mismatches(path string, want, got any, shape *Shape) []string {
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := got.(map[string]any)
		// A missing map is as good as an empty one, unless the map itself is all that is asked for.
		if !isMap && (got != nil || len(want) == 0) {
			break
		}
		var found []string
		for _, name := range slices.Sorted(maps.Keys(want)) {
			found = append(found, m.mismatches(join(path, name), want[name], fields[name], shape.field(name))...)
		}
		return found
	case []any:
		elements, isList := got.([]any)
		if !isList && got != nil || len(want) == 0 && len(elements) > 0 {
			break
		}
		if unmatched := m.assign(want, elements, shape.item()); unmatched >= 0 {
			return []string{fmt.Sprintf("%s: want an element %s, got %s", path, show(want[unmatched]), show(got))}
		}
		return nil
	default:
		if m.sameScalar(want, got, shape) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: want %s, got %s", path, show(want), show(got))}
}

// assign gives each pattern an element of its own, and returns the index of one
// that is left without, or -1. Taking the first fit is not enough: a loose pattern
// could take the only element that a stricter one matches.
func (m matcher) assign(patterns, elements []any, shape *Shape) int {
	fits := make([][]int, len(patterns))
	for p, pattern := range patterns {
		for e, element := range elements {
			if len(m.mismatches("", pattern, element, shape)) == 0 {
				fits[p] = append(fits[p], e)
			}
		}
	}
	holder := map[int]int{}
	var place func(p int, tried map[int]bool) bool
	place = func(p int, tried map[int]bool) bool {
		for _, e := range fits[p] {
			if tried[e] {
				continue
			}
			tried[e] = true
			if other, taken := holder[e]; !taken || place(other, tried) {
				holder[e] = p
				return true
			}
		}
		return false
	}
	for p := range patterns {
		if !place(p, map[int]bool{}) {
			return p
		}
	}
	return -1
}

func (m matcher) sameScalar(want, got any, shape *Shape) bool {
	if want == nil || got == nil {
		return want == nil && got == nil
	}
	if shape == nil && m.byText || shape != nil && shape.Scalar == IntOrString {
		return !isComposite(got) && expr.Text(want) == expr.Text(got)
	}
	if shape != nil && shape.Scalar == Quantity {
		a, errA := expr.ParseQuantity(expr.Text(want))
		b, errB := expr.ParseQuantity(expr.Text(got))
		if errA == nil && errB == nil {
			return a.Cmp(b) == 0
		}
	}
	switch want.(type) {
	case string, bool:
		return want == got
	}
	// Numbers are compared as JSON writes them, so that 3 is 3 whatever Go type holds it.
	_, isString := got.(string)
	return !isString && expr.Text(want) == expr.Text(got)
}

func isComposite(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// show gives a value on one line. Strings are never cut, since part of a
// secret would escape redaction; a long list or map is summed up instead.
func show(value any) string {
	const longest = 400
	if value == nil {
		return "nothing"
	}
	encoded := expr.JSON(value)
	if len(encoded) > longest {
		switch value := value.(type) {
		case []any:
			return fmt.Sprintf("a list of %d", len(value))
		case map[string]any:
			return fmt.Sprintf("a map with the keys %v", slices.Sorted(maps.Keys(value)))
		}
	}
	return encoded
}
