package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Kinds says what the kinds that a scenario names are.
type Kinds interface {
	// Resolve takes a kind as kubectl does: "pod", "sts", "widgets.example.com".
	Resolve(word string) (Kind, error)
}

// Kind is a kind of object, at the version in which it is stored.
type Kind struct {
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
	// Shape is nil if the kind's fields are not known.
	Shape *Shape
}

// Object is one object as it was at one revision.
type Object struct {
	*history.Change
	Seq int
	At  time.Time

	content map[string]any
}

// Content decodes the object. The caller must not modify the result.
func (o *Object) Content() (map[string]any, error) {
	if o.content == nil {
		decoded, err := o.Unstructured()
		if err != nil {
			return nil, err
		}
		o.content = decoded.Object
	}
	return o.content, nil
}

// State is the run's objects at one revision. It is not safe for concurrent use.
type State struct {
	namespace string
	kinds     Kinds
	objects   map[schema.GroupKind]map[history.Key]*Object
	// had holds the kinds of which the run has had an object of its own.
	had map[schema.GroupKind]bool
	// past holds each object that the run has had, once for each set of labels.
	past map[schema.GroupKind][]*history.Change
}

// NewState returns the state before the first entry of a run in namespace.
func NewState(namespace string, kinds Kinds) *State {
	return &State{
		namespace: namespace,
		kinds:     kinds,
		objects:   map[schema.GroupKind]map[history.Key]*Object{},
		had:       map[schema.GroupKind]bool{},
		past:      map[schema.GroupKind][]*history.Change{},
	}
}

// Apply moves the state past an entry. Entries other than changes leave it as it is.
func (s *State) Apply(entry history.Entry) {
	change := entry.Change
	if change == nil {
		return
	}
	kind := change.GroupKind()
	if change.Type == history.Deleted {
		delete(s.objects[kind], change.Key)
		return
	}
	if s.objects[kind] == nil {
		s.objects[kind] = map[history.Key]*Object{}
	}
	if before := s.objects[kind][change.Key]; before == nil || before.Type == history.Existing || !maps.Equal(before.Labels, change.Labels) {
		s.past[kind] = append(s.past[kind], change)
	}
	s.objects[kind][change.Key] = &Object{Change: change, Seq: entry.Seq, At: entry.At}
	if !IsFixture(change) {
		s.had[kind] = true
	}
}

// Get returns the object with that key, or nil.
func (s *State) Get(key history.Key) *Object { return s.objects[key.GroupKind()][key] }

// All returns the objects of a kind in a namespace, fixtures too, sorted by name.
func (s *State) All(kind schema.GroupKind, namespace string) []*Object {
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(s.objects[kind]), byName), func(o *Object) bool { return o.Namespace != namespace })
}

// Choose returns the objects that a reference chooses, sorted by name.
func (s *State) Choose(ref scenario.Ref) ([]*Object, error) {
	selection, err := s.selection(ref)
	if err != nil {
		return nil, err
	}
	return s.selected(selection), nil
}

// IsFixture reports whether the harness or the control plane made the object for itself.
func IsFixture(change *history.Change) bool {
	if change.Labels[history.HarnessLabel] != "" || change.Type == history.Existing {
		return true
	}
	return change.Group == "" && (change.Kind == "ServiceAccount" && change.Name == "default" ||
		change.Kind == "ConfigMap" && change.Name == "kube-root-ca.crt")
}

// selection is a reference whose kind has been resolved.
type selection struct {
	kind            Kind
	namespace, name string
	labels          labels.Selector
}

func (s *State) selection(ref scenario.Ref) (selection, error) {
	kind, err := s.kinds.Resolve(ref.Kind)
	if err != nil {
		return selection{}, err
	}
	selector, err := labels.Parse(ref.Labels)
	if err != nil {
		return selection{}, fmt.Errorf("invalid label selector %q: %w", ref.Labels, err)
	}
	chosen := selection{kind: kind, name: ref.Name, labels: selector}
	if kind.Namespaced {
		chosen.namespace = cmp.Or(ref.Namespace, s.namespace)
	}
	return chosen, nil
}

func (s *State) selected(sel selection) []*Object {
	if sel.name != "" {
		key := history.Key{Group: sel.kind.Group, Kind: sel.kind.Kind, Namespace: sel.namespace, Name: sel.name}
		if object := s.Get(key); object != nil && sel.includes(object.Change) {
			return []*Object{object}
		}
		return nil
	}
	var found []*Object
	for _, object := range s.objects[sel.kind.GroupKind()] {
		if sel.includes(object.Change) {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, byName)
	return found
}

// everSelected reports whether a selection has had an object, now or earlier in the run.
func (s *State) everSelected(sel selection) bool {
	return slices.ContainsFunc(s.past[sel.kind.GroupKind()], sel.includes)
}

func (sel selection) includes(change *history.Change) bool {
	if change.Namespace != sel.namespace || !sel.labels.Matches(labels.Set(change.Labels)) {
		return false
	}
	return change.Name == sel.name || sel.name == "" && !IsFixture(change)
}

func byName(a, b *Object) int { return cmp.Compare(a.Name, b.Name) }
