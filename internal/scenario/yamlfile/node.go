// Package yamlfile reads YAML and JSON as people save them, into values that
// know their place in the file. Encodings, line endings, anchors and merge keys
// end here; what cannot be read is an error that names the line and the cause.
package yamlfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Kind is the type of a Node.
type Kind int

// The kinds are JSON's.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Node is a value in a file. Nodes are shared, so none changes once it is built.
type Node struct {
	Position source.Position
	Kind     Kind
	// Text is a scalar as it was written, without quotes or escapes.
	Text string
	// Scalar is what YAML 1.2 makes of it: nil, or a bool, int64, float64 or string.
	Scalar any
	// Plain is true for a scalar that had no quotes and no tag.
	Plain bool
	// Computed is true for a value that no file holds.
	Computed bool
	Items    []*Node
	Fields   []Field
}

// Field is an entry of a map. Its Key is a scalar.
type Field struct{ Key, Value *Node }

// Get returns the value of key, or nil. The receiver may be nil or of any kind.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, f := range n.Fields {
			if f.Key.Text == key {
				return f.Value
			}
		}
	}
	return nil
}

// GetText returns the text of the scalar under key, or "".
func (n *Node) GetText(key string) string {
	if v := n.Get(key); v.IsScalar() {
		return v.Text
	}
	return ""
}

// With returns a copy of the map n in which key has the given value.
func (n *Node) With(key string, value *Node) *Node {
	out := *n
	out.Fields = slices.Clone(n.Fields)
	for i, f := range out.Fields {
		if f.Key.Text == key {
			out.Fields[i].Value = value
			return &out
		}
	}
	out.Fields = append(out.Fields, Field{Text(key, value.Position), value})
	return &out
}

// Without returns a copy of the map n that has none of the keys.
func (n *Node) Without(keys ...string) *Node {
	out := *n
	unwanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		unwanted[key] = true
	}
	out.Fields = slices.DeleteFunc(slices.Clone(n.Fields), func(f Field) bool { return unwanted[f.Key.Text] })
	return &out
}

// IsNull reports whether n is missing or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

// IsScalar reports whether n is a string, a number or a boolean.
func (n *Node) IsScalar() bool { return !n.IsNull() && n.Kind != List && n.Kind != Map }

// Describe names the value for a message: `a list`, `"abc"`, `5`.
func (n *Node) Describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	case String:
		if runes := []rune(n.Text); len(runes) > 60 {
			return strconv.Quote(string(runes[:60]) + "...")
		}
		return strconv.Quote(n.Text)
	}
	return n.Text
}

// Respelled returns a number as it would be printed, and whether that differs
// from how it was written, as 8.1 does from 8.10.
func (n *Node) Respelled() (string, bool) {
	if n.Kind != Number {
		return n.Text, false
	}
	printed := printScalar(n.Scalar)
	return printed, printed != n.Text
}

// OldBool reads text as YAML 1.1 does, which kubectl follows: y, yes and on are
// true, and n, no and off are false.
func OldBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// Text makes a string that counts as written at the given place.
func Text(text string, at source.Position) *Node {
	return &Node{Position: at, Kind: String, Text: text, Scalar: text}
}

// From makes a Computed node of a JSON value, or of anything that marshals to one.
func From(value any, at source.Position) (*Node, error) {
	n := &Node{Position: at, Computed: true}
	switch v := value.(type) {
	case nil:
	case string:
		n.Kind, n.Scalar, n.Text = String, v, v
	case bool:
		n.Kind, n.Scalar, n.Text = Bool, v, printScalar(v)
	case int64:
		n.Kind, n.Scalar, n.Text = Number, v, printScalar(v)
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, at.Errorf("%v is not a number that JSON can hold", v)
		}
		n.Kind, n.Scalar, n.Text = Number, v, printScalar(v)
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return From(whole, at)
		}
		fraction, err := v.Float64()
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		return From(fraction, at)
	case []any:
		n.Kind = List
		for _, item := range v {
			child, err := From(item, at)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, child)
		}
	case map[string]any:
		n.Kind = Map
		for _, name := range slices.Sorted(maps.Keys(v)) {
			child, err := From(v[name], at)
			if err != nil {
				return nil, err
			}
			key := Text(name, at)
			key.Computed = true
			n.Fields = append(n.Fields, Field{key, child})
		}
	default:
		text, err := json.Marshal(v)
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		var generic any
		if err := decoder.Decode(&generic); err != nil {
			return nil, at.Errorf("%w", err)
		}
		return From(generic, at)
	}
	return n, nil
}

func printScalar(value any) string {
	if f, ok := value.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
