package suite

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// value gives n as JSON values, as both tools read it: by YAML 1.1, in which `on` is true.
func value(n *yamlfile.Node) any {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == yamlfile.Map:
		fields := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			fields[f.Key.Text] = value(f.Value)
		}
		return fields
	case n.Kind == yamlfile.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = value(item)
		}
		return items
	}
	if truth, isBool := yamlfile.OldBool(n.Text); isBool && n.Plain {
		return truth
	}
	if number, ok := n.Scalar.(float64); ok && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return int64(number)
	}
	return n.Scalar
}

func isTrue(n *yamlfile.Node) bool { return value(n) == true }

// unmarshal fills into from n, and passes over the keys that it does not have.
func unmarshal(n *yamlfile.Node, into any) error {
	text, err := json.Marshal(value(n))
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return n.Position.Errorf("%w", err)
	}
	return nil
}

// decode is unmarshal that reports each unknown key and each wrong value at its own line.
func decode(n *yamlfile.Node, into any) error {
	unknown, err := decodeKnown(n, into)
	return errors.Join(append(unknown, err)...)
}

// decodeKnown is decode for a tool to which an unknown key is no mistake.
func decodeKnown(n *yamlfile.Node, into any) (unknown []error, err error) {
	var w typeWalk
	if w.walk(n, reflect.TypeOf(into), ""); len(w.wrong) > 0 {
		return w.unknown, errors.Join(w.wrong...)
	}
	return w.unknown, unmarshal(n, into)
}

// typeWalk sets nodes beside the Go type that they are to fill.
type typeWalk struct{ unknown, wrong []error }

func (w *typeWalk) walk(n *yamlfile.Node, t reflect.Type, key string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	opaque := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	switch {
	case n.IsNull():
	case !opaque && t.Kind() == reflect.String && n.Kind == yamlfile.String && value(n) == n.Scalar:
	case !opaque && t.Kind() == reflect.Struct && n.Kind == yamlfile.Map:
		known := jsonFields(t)
		for _, f := range n.Fields {
			if field, ok := known[f.Key.Text]; ok {
				w.walk(f.Value, field, f.Key.Text)
			} else if name, near := phrase.Nearest(f.Key.Text, slices.Sorted(maps.Keys(known))); near {
				w.unknown = append(w.unknown, f.Key.Position.Errorf("unknown key %q; did you mean %q?", f.Key.Text, name))
			} else {
				w.unknown = append(w.unknown, f.Key.Position.Errorf("unknown key %q", f.Key.Text))
			}
		}
	case !opaque && t.Kind() == reflect.Slice && n.Kind == yamlfile.List:
		for _, item := range n.Items {
			w.walk(item, t.Elem(), key)
		}
	default:
		err := errors.Unwrap(unmarshal(n, reflect.New(t).Interface()))
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			w.wrong = append(w.wrong, n.Position.Errorf("%s: want %s, got %s", key, noun(mistyped.Type), n.Describe()))
		} else if err != nil {
			w.wrong = append(w.wrong, n.Position.Errorf("%s: %w", key, err))
		}
	}
}

// jsonFields gives the types of a struct's fields by their names in JSON.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	maps.Copy(fields, laterKeys[t])
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, jsonFields(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

var fieldsByType sync.Map

func noun(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	}
	return "a whole number"
}
