package check

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// Shape is as much of a kind's schema as it takes to compare values, and to refuse
// a condition that no object could meet. A nil Shape allows anything.
type Shape struct {
	// Fields are an object's known fields.
	Fields map[string]*Shape
	// Open allows other fields too, which have the shape Values.
	Open   bool
	Values *Shape
	// List marks a list, whose elements have the shape Items.
	List  bool
	Items *Shape
	// Scalar is empty for a map or a list.
	Scalar Scalar
	// Enum holds all that a string may be, if that is known.
	Enum []string
	// OmitsZero marks a field that is left out while it is 0, false or "".
	OmitsZero bool
}

// Scalar is a type of single value, as a message names it.
type Scalar string

// The types of single values.
const (
	String      Scalar = "a string"
	Integer     Scalar = "an integer"
	Number      Scalar = "a number"
	Boolean     Scalar = "a boolean"
	IntOrString Scalar = "an integer or a string"
	Quantity    Scalar = "a quantity"
	Bytes       Scalar = "base64"
)

func (s *Shape) field(name string) *Shape {
	if s == nil {
		return nil
	}
	if known, ok := s.Fields[name]; ok {
		return known
	}
	return s.Values
}

func (s *Shape) item() *Shape {
	if s == nil {
		return nil
	}
	return s.Items
}

// Admits refuses a pattern that no object of this shape could be said to match.
func (s *Shape) Admits(pattern map[string]any) error { return s.admit("", pattern) }

func (s *Shape) admit(path string, pattern any) error {
	if s == nil || pattern == nil {
		return nil
	}
	switch pattern := pattern.(type) {
	case map[string]any:
		if s.List || s.Scalar != "" {
			return fmt.Errorf("%s is %s, not a map", path, s.noun())
		}
		for _, name := range slices.Sorted(maps.Keys(pattern)) {
			if _, known := s.Fields[name]; !known && !s.Open {
				return fmt.Errorf("there is no field %s%s", join(path, name), Suggest(name, slices.Sorted(maps.Keys(s.Fields))))
			}
			if err := s.field(name).admit(join(path, name), pattern[name]); err != nil {
				return err
			}
		}
	case []any:
		if !s.List {
			return fmt.Errorf("%s is %s, not a list", path, s.noun())
		}
		for _, element := range pattern {
			if err := s.Items.admit(path+expr.Each, element); err != nil {
				return err
			}
		}
	default:
		if err := s.admitValue(path, pattern); err != nil || !s.omits(pattern) {
			return err
		}
		return fmt.Errorf("%s is left out while it is %s; write null to match that", path, show(pattern))
	}
	return nil
}

// admitRead refuses a field in CEL that the shape lacks, or a value that it cannot have.
func (s *Shape) admitRead(read expr.Read) error {
	var path string
	for _, name := range read.Path {
		if name == expr.Each {
			s, path = s.item(), path+name
			continue
		}
		if err := s.admit(path, map[string]any{name: nil}); err != nil {
			return err
		}
		s, path = s.field(name), join(path, name)
	}
	if s == nil || path == "" {
		return nil
	}
	for _, value := range read.Compared {
		// To compare with "" is a way to ask whether a field has been set.
		if value == "" && s.Scalar == String && !read.Bare {
			continue
		}
		if err := s.admitValue(path, value); err != nil {
			return err
		}
		if read.Bare && s.omits(value) {
			return fmt.Errorf("%s is left out while it is %s; test that with !has()", path, show(value))
		}
	}
	return nil
}

func (s *Shape) admitValue(path string, value any) error {
	text, isText := value.(string)
	switch {
	case s.Scalar == "":
		return fmt.Errorf("%s is %s, not a single value", path, s.noun())
	case s.Scalar == Quantity && !s.Scalar.holds(value):
		return fmt.Errorf("%s is a quantity such as 500m or 1Gi, and %s is not", path, show(value))
	case !s.Scalar.holds(value):
		return fmt.Errorf("%s is %s, and %s is not%s", path, s.Scalar, show(value), s.Scalar.advice(isText))
	case len(s.Enum) == 0 || slices.Contains(s.Enum, text):
		return nil
	}
	if hint := Suggest(text, s.Enum); hint != "" {
		return fmt.Errorf("%s is never %q%s", path, text, hint)
	}
	return fmt.Errorf("%s is never %q: it is %s", path, text, phrase.List(s.Enum, "or"))
}

func (s *Shape) omits(value any) bool { return s.OmitsZero && reflect.ValueOf(value).IsZero() }

func (t Scalar) holds(value any) bool {
	if t == Quantity {
		_, err := expr.ParseQuantity(expr.Text(value))
		return err == nil
	}
	switch value := value.(type) {
	case string:
		_, notBase64 := base64.StdEncoding.DecodeString(value)
		return t == String || t == IntOrString || t == Bytes && notBase64 == nil
	case bool:
		return t == Boolean
	case float64:
		if value != math.Trunc(value) {
			return t == Number
		}
	}
	return t == Integer || t == Number || t == IntOrString
}

func (t Scalar) advice(givenText bool) string {
	switch {
	case t == String:
		return "; put quotes around it"
	case givenText && t != Bytes:
		return "; it takes no quotes"
	}
	return ""
}

func (s *Shape) noun() string {
	switch {
	case s.List:
		return "a list"
	case s.Scalar != "":
		return string(s.Scalar)
	}
	return "a map"
}

// Suggest gives `; did you mean "x"?` for the nearest of the known words, or nothing if none is near.
func Suggest(word string, known []string) string {
	if best, near := phrase.Nearest(word, known); near {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
