package check

import (
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// World lets expressions read the state.
func (s *State) World() expr.World { return newWorld(s) }

// world backs object() and objects(), and remembers what they were asked.
type world struct {
	state *State
	// read holds the kinds on which the expression has depended.
	read map[schema.GroupKind]bool
	// chose is set once a call has returned an object, listed once objects() has been called.
	chose, listed bool
	// found is set if the latest evaluation got an object; missed is a reference for which it got null.
	found  bool
	missed string
	// asked holds the selections of all evaluations, by the call of objects() or, for object(), by its reference.
	asked map[expr.Listing]selection
}

func newWorld(state *State) *world {
	return &world{state: state, read: map[schema.GroupKind]bool{}, asked: map[expr.Listing]selection{}}
}

func (w *world) Object(reference string) (map[string]any, error) {
	ref, err := scenario.ParseRef(reference)
	if err != nil {
		return nil, fmt.Errorf("object(%q): %w", reference, err)
	}
	if ref.Name == "" {
		return nil, fmt.Errorf("object(%q) needs a name, as in %q; objects() takes a bare kind", reference, reference+"/NAME")
	}
	found, err := w.contents(ref)
	if len(found) == 0 {
		w.missed = reference
		return nil, err
	}
	return found[0], nil
}

func (w *world) Objects(kind, selector string) ([]map[string]any, error) {
	w.listed = true
	return w.contents(scenario.Ref{Kind: kind, Labels: selector})
}

func (w *world) contents(ref scenario.Ref) ([]map[string]any, error) {
	selection, err := w.state.selection(ref)
	if err != nil {
		return nil, err
	}
	w.read[selection.kind.GroupKind()] = true
	w.asked[expr.Listing{Kind: path.Join(ref.Kind, ref.Name), Selector: ref.Labels}] = selection
	objects := w.state.selected(selection)
	if len(objects) > 0 {
		w.chose, w.found = true, true
	}
	return Contents(objects)
}

// Contents decodes each of the objects.
func Contents(objects []*Object) ([]map[string]any, error) {
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		var err error
		if contents[i], err = object.Content(); err != nil {
			return nil, err
		}
	}
	return contents, nil
}
