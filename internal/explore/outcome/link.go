package outcome

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// link joins two fields whose values are random, and yet equal in every baseline:
// a generated name and a reference to it, or a password and its copy.
type link struct {
	ends [2]classField
	// survivesRestart is set if the value is a name, a UID or a Secret's. Any other may be
	// only the mark of the process that wrote both fields, such as its id.
	survivesRestart bool
}

// shortestLinked keeps small numbers from seeming linked by coincidence.
const shortestLinked = 5

// clock finds a time of day in any form. Two writes agree on it only while they follow each other closely.
var clock = regexp.MustCompile(timeToken + `|\d:[0-5]\d(\D|$)`)

func learnLinks(states []state) (links []link) {
	var order []string
	holders, survivesRestart := map[string][]classField{}, map[string]bool{}
	for _, c := range classesOf(states[0]) {
		o := states[0].only(c)
		if o == nil || o.derived {
			continue
		}
		for _, at := range slices.Sorted(maps.Keys(o.fields)) {
			here := classField{c, at}
			values, ok := randomValues(states, here)
			if !ok || incidental(c.resource.Group, at) != "" {
				continue
			}
			if holders[values] == nil {
				order = append(order, values)
			}
			holders[values] = append(holders[values], here)
			survivesRestart[values] = survivesRestart[values] || at == "metadata.name" || at == "metadata.uid" || o.isSecret(at)
		}
	}
	for _, values := range order {
		first := holders[values][0]
		for _, other := range holders[values] {
			if other.class != first.class {
				links = append(links, link{ends: [2]classField{first, other}, survivesRestart: survivesRestart[values]})
			}
		}
	}
	return links
}

// randomValues joins a field's values in the states, if each has one of its own.
func randomValues(states []state, at classField) (_ string, ok bool) {
	var values []string
	for _, s := range states {
		f, has := s.field(at)
		if !has || len(f.text) < shortestLinked || slices.Contains(values, f.text) || clock.MatchString(f.value) || strings.Contains(f.value, namespaceToken) {
			return "", false
		}
		values = append(values, f.text)
	}
	return strings.Join(values, "\x00"), true
}

func (s state) field(at classField) (_ field, has bool) {
	o := s.only(at.class)
	if o == nil {
		return field{}, false
	}
	f, has := o.fields[at.path]
	return f, has
}

func (c *comparison) compareLinks() {
	for _, link := range c.links[c.To] {
		l := link.ends
		left, hasLeft := c.after.field(l[0])
		right, hasRight := c.after.field(l[1])
		if !hasLeft || !hasRight || left.text == right.text {
			continue
		}
		if c.Restarted && !link.survivesRestart {
			c.excuse(l[1].class, l[1].path, OfOneProcess)
			continue
		}
		text := fmt.Sprintf("%s %s differs from %s %s", l[0].class, l[0].path, l[1].class, l[1].path)
		d := Difference{severity: unlinked, Cause: text, Text: text}
		a, withA, okA := c.operand(l[0], left.path, "a")
		b, withB, okB := c.operand(l[1], right.path, "b")
		if okA && okB {
			d.After = []Step{{Check: withA(withB(a + " == " + b))}}
		}
		c.report(d)
	}
}

// operand is an expression for a field, and what must be wrapped around its use.
func (c *comparison) operand(at classField, p path, variable string) (value string, wrap func(string) string, ok bool) {
	wrap = func(inner string) string { return inner }
	if at.class.fixed() && !hasToken(at.class.name) {
		value, ok = p.cel(fmt.Sprintf("object(%q)", at.class.ref()))
	} else {
		value, ok = p.cel(variable)
		// Other objects of the kind may lack the field.
		prefix, _, _ := strings.Cut(anyToken.ReplaceAllString(at.class.name, "*"), "*")
		wrap = func(inner string) string {
			return fmt.Sprintf("objects(%q).exists(%s, %[2]s.metadata.name.startsWith(%q) && %s)", at.class.kindRef(), variable, prefix, inner)
		}
	}
	if c.after.only(at.class).isSecret(at.path) {
		value = "string(base64.decode(" + value + "))"
	}
	return value, wrap, ok
}
