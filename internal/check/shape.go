package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Shape is as much of a kind's schema as `match` needs. A nil Shape allows anything.
type Shape struct {
	// Fields are an object's known fields.
	Fields map[string]*Shape
	// Open allows other fields too, which have the shape Values.
	Open   bool
	Values *Shape
	// List marks a list, whose elements have the shape Items.
	List  bool
	Items *Shape
	// Scalar marks a string, number or boolean; Quantity, one such as "1Gi".
	Scalar, Quantity bool
}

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
		if s.List || s.Scalar {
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
			if err := s.Items.admit(path+"[]", element); err != nil {
				return err
			}
		}
	default:
		if !s.Scalar {
			return fmt.Errorf("%s is %s, not a single value", path, s.noun())
		}
	}
	return nil
}

func (s *Shape) noun() string {
	switch {
	case s.List:
		return "a list"
	case s.Scalar:
		return "a single value"
	}
	return "a map"
}

// Suggest gives `; did you mean "x"?` for the nearest of the known words, or nothing if none is near.
func Suggest(word string, known []string) string {
	best, limit := "", len(word)/3+2
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < limit {
			best, limit = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
