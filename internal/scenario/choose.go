package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// reference is a reference to objects, or to one of the given other kinds.
func reference(others ...string) form[Ref] {
	return form[Ref]{
		noun: "reference", schema: &schema{Type: []string{"string"}, Pattern: `^\s*[A-Za-z][A-Za-z0-9.-]*(/[^/ ]+){0,2}\s*$`},
		unexpanded: func(text string) Ref {
			kind, name, _ := strings.Cut(text, "/")
			return Ref{Kind: kind, Name: name}
		},
		read: func(r *reader, n *yamlfile.Node) Ref {
			if n.Kind != yamlfile.String {
				advice := ""
				if n.Kind == yamlfile.Map {
					advice = "; options go beside the verb, not under it"
				}
				r.failf(n, "want a reference such as pod/db-0, got %s%s", n.Describe(), advice)
				return Ref{}
			}
			ref, err := ParseRef(n.Text)
			switch {
			case err != nil:
				r.failf(n, "%w", err)
			case !ref.IsObject() && !slices.Contains(others, ref.Kind):
				r.failf(n, "%s cannot be used here: it is not a Kubernetes object", ref)
			case ref.Kind == KindController:
				r.checkController(n, ref.Name, ref.Replica)
			case ref.IsObject():
				r.checkKind(n, ref.Kind)
			}
			return ref
		},
	}
}

var (
	objectRef = reference()
	partyRef  = reference(KindController, KindTraffic, KindAPIServer)

	// processRef is for what only a controller or a pod's process can do.
	processRef = func() form[Ref] {
		f := reference(KindController)
		read := f.read
		f.read = func(r *reader, n *yamlfile.Node) Ref {
			ref := read(r, n)
			if r.outline != nil && ref.IsObject() && ref.Name == "" && !isPod(ref.Kind) {
				if _, declared := r.outline.controllers[ref.Kind]; declared {
					r.failf(n, "a controller is written controller/%s", ref.Kind)
				}
			}
			return ref
		}
		return f
	}()
)

func isPod(kind string) bool {
	return slices.Contains([]string{"pod", "pods", "po"}, strings.ToLower(kind))
}

// selector reads a map of labels or kubectl's selector, and gives the latter.
var selector = form[string]{
	noun:       "map or selector",
	schema:     &schema{Type: []string{"string", "object"}, AdditionalProperties: scalarSchema},
	unexpanded: anyText.unexpanded,
	read: func(r *reader, n *yamlfile.Node) string {
		switch n.Kind {
		case yamlfile.String:
			if _, err := labels.Parse(n.Text); err != nil {
				r.failf(n, "%q is not a label selector such as app=web,tier!=db: %w", n.Text, err)
			}
			return n.Text
		case yamlfile.Map:
			return r.selectorOf(n)
		}
		r.want(n, "a map of labels, or a selector such as app=web,tier!=db")
		return ""
	},
}

func (r *reader) selectorOf(n *yamlfile.Node) string {
	wanted := textMap.read(r, n)
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		term := fmt.Sprintf("%s=%s", name, wanted[name])
		terms = append(terms, term)
		problems := slices.Concat(validation.IsQualifiedName(name), validation.IsValidLabelValue(wanted[name]))
		if len(problems) > 0 && (r.outline == nil || !expr.HasTemplate(term)) {
			r.failf(n, "%q is not a label: names and values are at most 63 letters, digits, '-', '_' and '.'", term)
		}
	}
	return strings.Join(terms, ",")
}

// narrowing gives the keys that go beside a reference.
func (ref *Ref) narrowing() []key {
	return []key{
		selector.key("labels", &ref.Labels, "Chooses only objects with these labels."),
		ref.namespaceKey(),
	}
}

// otherNamespace is never the run's own at load, when ${{ ns }} is not expanded.
var otherNamespace = textThat("text", func(r *reader, _ *yamlfile.Node, _ string) {
	if r.outline != nil {
		r.outline.leavesNamespace = true
	}
})

func (ref *Ref) namespaceKey() key {
	return otherNamespace.key("namespace", &ref.Namespace, "Looks in this namespace instead of the run's. That implies `isolation: cluster`.")
}

// checkNarrowing refuses the named options beside what is not an object.
func (r *reader) checkNarrowing(n *yamlfile.Node, ref Ref, names ...string) {
	for _, name := range names {
		if !ref.IsObject() && n.Get(name) != nil {
			r.report(keyOf(n, name).Position.Errorf("%q does not go with %s, which is not a Kubernetes object", name, ref.Kind))
		}
	}
}

func (b *Binding) keys() []key {
	return []key{
		bindingName.key("as", &b.As, "Keeps a snapshot of the one object that the step chose, under this name."),
		bindingName.key("asList", &b.AsList, "Keeps a list of all the objects that the step chose, under this name."),
	}
}

func (t *Target) keys(verb string, ref form[Ref], doc string, options ...key) []key {
	return slices.Concat(
		[]key{ref.key(verb, &t.Ref, doc)}, options, t.Ref.narrowing(),
		[]key{positive.key("pick", &t.Pick, "Hits only this many of those selected, chosen by the run's seed.")},
		t.Binding.keys())
}

func (t *Target) validate(r *reader, n *yamlfile.Node) {
	r.checkNarrowing(n, t.Ref, "labels", "namespace", "as", "asList")
}
