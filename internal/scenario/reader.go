package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// reader turns nodes into values. It goes on after a mistake, so that one pass
// reports them all.
type reader struct {
	manifests *manifestCache
	charts    chartSettings
	// checkout is set while a version that names a git revision is read.
	checkout *checkout
	scope    expr.Scope
	// outline is what has been declared so far. It is nil during a run.
	outline *outline
	// key is the key whose value is being read, for messages.
	key  string
	errs []error
	// weight is how much has been read from manifests and expressions.
	weight int
	// overspent is set once something has been refused as too costly.
	overspent bool
}

// exhausted reports that reading on would cost much and tell nothing new.
func (r *reader) exhausted() bool {
	return len(r.errs) > maxErrors || r.weight > maxValues || r.overspent
}

// afford reports whether n still fits within the limit of a scenario. A few lines
// can name a large manifest or var many times over.
func (r *reader) afford(n *yamlfile.Node, at source.Position) bool {
	if r.exhausted() {
		return false
	}
	if r.weight += weigh(n); r.exhausted() {
		r.report(at.Errorf("with its matrix, manifests and ${{ }} expanded, the scenario holds more than the limit of %d values", maxValues))
	}
	return !r.exhausted()
}

// weigh counts the values in n. A long text counts as several.
func weigh(n *yamlfile.Node) int {
	total := 1 + len(n.Text)/64
	for _, item := range n.Items {
		total += weigh(item)
	}
	for _, f := range n.Fields {
		total += weigh(f.Key) + weigh(f.Value)
	}
	return total
}

func (r *reader) report(err error) {
	if err != nil {
		r.errs = append(r.errs, err)
		r.overspent = r.overspent || errors.Is(err, expr.ErrTooCostly)
	}
}

// failf reports a mistake in the value of the current key.
func (r *reader) failf(n *yamlfile.Node, format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if r.key != "" {
		err = fmt.Errorf("%s: %w", r.key, err)
	}
	r.report(n.Position.Errorf("%w", err))
}

func (r *reader) want(n *yamlfile.Node, wanted string) {
	r.failf(n, "want %s, got %s", wanted, n.Describe())
}

// A form is a kind of value: how it is read, and how the JSON Schema and the
// reference page describe it.
type form[T any] struct {
	noun   string
	schema *schema
	read   func(*reader, *yamlfile.Node) T
	// verbatim is true where ${{ }} is not expanded.
	verbatim bool
	// unexpanded gives the preview of a value that only a run can expand; nil for zero.
	unexpanded func(text string) T
	// paths is true if the value's strings are paths.
	paths bool
}

func (f form[T]) of(r *reader, n *yamlfile.Node) T {
	var none T
	if r.exhausted() {
		return none
	}
	if !f.verbatim {
		expanded, known := r.expand(n)
		if !known && f.unexpanded != nil {
			return f.unexpanded(n.Text)
		}
		if !known {
			return none
		}
		n = expanded
	}
	return f.read(r, n)
}

// A key is a row of a table: one key of a map, bound to the field that it fills.
type key struct {
	name, doc, noun string
	schema          *schema
	paths           bool
	required        bool
	// fallback is read in place of a value that was not written.
	fallback string
	// enter, if set, is called in the key's turn, whether or not it was written.
	enter func(*reader)
	read  func(*reader, *yamlfile.Node)
}

func (f form[T]) key(name string, field *T, doc string) key {
	described := f.schema
	if !f.verbatim {
		described = orTemplate(described)
	}
	return key{
		name: name, doc: doc, noun: f.noun, schema: described, paths: f.paths,
		read: func(r *reader, n *yamlfile.Node) { *field = f.of(r, n) },
	}
}

func (k key) needed() key {
	k.required = true
	return k
}

func (k key) or(fallback string) key {
	k.fallback = fallback
	return k
}

func keyNames(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

// fill reads the map n by a table, in the table's order, and reports whether it
// found no mistake. what names the map in messages.
func (r *reader) fill(n *yamlfile.Node, what string, keys []key) bool {
	if n.Kind != yamlfile.Map {
		r.want(n, "a map with keys such as "+phrase.List(keyNames(keys[:min(3, len(keys))]), "and"))
		return false
	}
	mistakes := len(r.errs)
	var meant []string
	for _, f := range n.Fields {
		if !r.exhausted() && !slices.ContainsFunc(keys, func(k key) bool { return k.name == f.Key.Text }) {
			meant = append(meant, r.unknownKey(f.Key, what, keyNames(keys)))
		}
	}
	defer func(outer string) { r.key = outer }(r.key)
	for _, k := range keys {
		r.key = k.name
		if k.enter != nil {
			k.enter(r)
		}
		switch value := n.Get(k.name); {
		case value != nil:
			k.read(r, value)
		case k.fallback != "":
			k.read(r, yamlfile.Text(k.fallback, n.Position))
		case k.required && !slices.Contains(meant, k.name):
			r.report(n.Position.Errorf("%s needs %q (%s)", what, k.name, k.noun))
		}
	}
	return len(r.errs) == mistakes && !r.exhausted()
}

// unknownKey reports a key that is not among known, and returns the one that
// was probably meant, if any.
func (r *reader) unknownKey(written *yamlfile.Node, what string, known []string) string {
	name, near := phrase.Nearest(written.Text, known)
	message := fmt.Sprintf("unknown key %q for %s", written.Text, what)
	if before, _, found := strings.Cut(written.Text, ":"); found && slices.Contains(known, before) {
		r.report(written.Position.Errorf("%s; put a space after the colon", message))
		return before
	}
	if near {
		r.report(written.Position.Errorf("%s; did you mean %q?", message, name))
		return name
	}
	if verbs := verbsWith(written.Text); len(verbs) > 0 && isVerb(what) {
		message = fmt.Sprintf("%s: it goes with %s", message, phrase.List(verbs, "and"))
	}
	r.report(written.Position.Errorf("%s; the nearest is %q, of %s", message, name, strings.Join(known, ", ")))
	return ""
}

// exclude reports that two keys of n contradict each other, if it has both.
func (r *reader) exclude(n *yamlfile.Node, first, second, why string) {
	if n.Get(first) != nil && n.Get(second) != nil {
		r.report(keyOf(n, second).Position.Errorf("%q does not go with %q: %s", second, first, why))
	}
}

// present returns those of the names that are keys of n.
func present(n *yamlfile.Node, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return n.Get(name) == nil })
}

// keyOf returns the key itself, which the map n must have.
func keyOf(n *yamlfile.Node, name string) *yamlfile.Node {
	return n.Fields[slices.IndexFunc(n.Fields, func(f yamlfile.Field) bool { return f.Key.Text == name })].Key
}

// withoutNulls drops keys that have no value, where that is the same as leaving them out.
func withoutNulls(n *yamlfile.Node, keys []key) *yamlfile.Node {
	var empty []string
	for _, k := range keys {
		if n.Get(k.name).IsNull() {
			empty = append(empty, k.name)
		}
	}
	return n.Without(empty...)
}
