// Package values draws other values for the fields of a custom resource from its schema. It does no I/O.
package values

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Value is one change to a resource. Its texts are JSON.
type Value struct {
	// Field is its path, with dots, and To what it becomes: "null" if it is removed.
	Field, To string
	// Do and Undo are merge patches.
	Do, Undo string
	// Rank is 0 for the values that are likeliest to show something.
	Rank int
	// Bad marks a value with which the application is not meant to run, and OneWay one that Kubernetes cannot take back.
	Bad, OneWay bool
	// ShowsIn is the kind of which there must be an object, with the `match` Shows, if the field does what its name says; or empty.
	Shows, ShowsIn string
}

const null = "null"

// Removes is true of a change that takes the field away.
func (v Value) Removes() bool { return v.To == null }

// String is short enough for a plan's name: "spec.size = 2".
func (v Value) String() string {
	const longest = 48
	switch {
	case v.Removes():
		return v.Field + " removed"
	case len(v.To) <= longest:
		return v.Field + " = " + v.To
	case v.Bad:
		return v.Field + " = a value that no node can meet"
	}
	return v.Field + " = another value"
}

// Action completes "The user ...".
func (v Value) Action() string {
	if v.Removes() {
		return "removed " + v.Field
	}
	return "set " + strings.Replace(v.String(), " = ", " to ", 1)
}

// Draw gives the changes to try on an object, the likeliest first.
func Draw(crd *apiextensionsv1.CustomResourceDefinition, object *unstructured.Unstructured) (drawn []Value) {
	for _, version := range crd.Spec.Versions {
		if version.Name != object.GroupVersionKind().Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		root := field{schema: version.Schema.OpenAPIV3Schema, value: encode(object.Object)}
		if _, has := root.schema.Properties["spec"]; has {
			drawn = root.child("spec").within()
		}
		// A container that the user has written may take the place of the one that the field is for.
		hasOwn := ownContainers.MatchString(root.value)
		for i, v := range drawn {
			if hasOwn && strings.Contains(v.Shows, `"containers"`) {
				drawn[i].Shows, drawn[i].ShowsIn = "", ""
			}
		}
	}
	slices.SortStableFunc(drawn, func(a, b Value) int { return cmp.Compare(a.Rank, b.Rank) })
	return drawn
}

// field is a place in an object and in its schema.
type field struct {
	parent *field
	name   string
	schema *apiextensionsv1.JSONSchemaProps
	// value is what the user wrote, or empty.
	value string
}

func (f *field) members() (members map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(f.value), &members) // What is no map has none.
	return members
}

func (f *field) child(name string) *field {
	schema, described := f.schema.Properties[name]
	if !described && f.schema.AdditionalProperties != nil && f.schema.AdditionalProperties.Schema != nil {
		schema = *f.schema.AdditionalProperties.Schema
	}
	child := &field{parent: f, name: name, schema: &schema, value: string(f.members()[name])}
	if child.value == null {
		child.value = ""
	}
	return child
}

func (f *field) path() string {
	if f.parent.parent == nil {
		return f.name
	}
	return f.parent.path() + "." + f.name
}

// current is the value in force, as far as the schema tells.
func (f *field) current() string {
	switch {
	case f.value != "":
		return f.value
	case f.parent != nil && f.parent.value == "" && f.parent.schema.Default != nil:
		if inherited := (&field{value: string(f.parent.schema.Default.Raw)}).members()[f.name]; inherited != nil {
			return string(inherited)
		}
	}
	if f.schema.Default != nil {
		return string(f.schema.Default.Raw)
	}
	return ""
}

// unwritten counts the maps above a field, below spec, that the user has not written.
func (f *field) unwritten() (count int) {
	for above := f.parent; above.parent != nil && above.parent.parent != nil; above = above.parent {
		if above.value == "" {
			count++
		}
	}
	return count
}

var (
	// handsOff finds the fields that tell a controller to stop, and those that say they cannot be changed.
	handsOff      = regexp.MustCompile(`(?i)pause|suspend|unmanaged|dryrun|hibernat|skipreconcil|ignore`)
	fixed         = regexp.MustCompile(`(?i)immutable|deprecated|(cannot|can't|can not|must not|not) be (changed|updated|modified)|only .{0,40}(creation|created|first start|bootstrap|initiali[sz])`)
	ownContainers = regexp.MustCompile(`[cC]ontainers":\[`)
	// embedded finds the fields that hold a whole object of Kubernetes', with hundreds of leaves that the controller only copies.
	embedded = regexp.MustCompile(`(?i)^(override|overrides|containers|initcontainers|sidecars?|volumes|volumemounts|lifecycle|datasource(ref)?|selector|topologyspreadconstraints|status)$`)
)

// within gives the values for the members of a map.
func (f *field) within() (drawn []Value) {
	const deepest = 2
	for _, name := range slices.Sorted(maps.Keys(f.schema.Properties)) {
		child := f.child(name)
		if handsOff.MatchString(name) || fixed.MatchString(child.schema.Description) && child.schema.Type != "object" || child.unwritten() > deepest {
			continue
		}
		choices, whole := child.choices()
		if child.value != "" && !slices.Contains(f.schema.Required, name) {
			choices = append(choices, choice{to: null, oneWay: child.holdsStorage()})
		}
		for _, c := range choices {
			if v, ok := child.set(c); ok {
				drawn = append(drawn, v)
			}
		}
		if !whole && (child.value != "" || !embedded.MatchString(name)) {
			drawn = append(drawn, child.within()...)
		}
	}
	return drawn
}

// set makes a Value of a choice. That fails if a map on the way must be made, and needs a member for which there is no value.
func (f *field) set(c choice) (_ Value, ok bool) {
	v := Value{Field: f.path(), To: c.to, Bad: c.bad, OneWay: c.oneWay, Do: c.to, Undo: cmp.Or(f.value, null), Rank: f.unwritten() + c.rank}
	if f.value != "" && c.to != null {
		v.Undo = undoing(f.value, c.to)
	}
	enabled := true
	for at := f; at.parent != nil; at = at.parent {
		// An edit is merged into a map's default, which a creation would otherwise lack.
		if at.value == "" && at.schema.Default != nil && at.schema.Type == "object" {
			if merged, err := jsonpatch.MergePatch(at.schema.Default.Raw, []byte(v.Do)); err == nil {
				v.Do = string(merged)
			}
		}
		members := map[string]json.RawMessage{at.name: json.RawMessage(v.Do)}
		v.Undo = encode(map[string]json.RawMessage{at.name: json.RawMessage(v.Undo)})
		if at.parent.value == "" {
			v.Undo = null
			if !at.parent.complete(members) {
				return Value{}, false
			}
		}
		v.Do = encode(members)
		enabled = enabled && (at.parent.value != "" || at.parent.parent.parent == nil || at == f && c.switchesOn) && (at.name == "enabled" || !at.parent.isSwitchedOff())
	}
	if enabled && f.value == "" {
		v.Shows, v.ShowsIn = c.shows, c.showsIn
	}
	return v, c.to != f.current()
}

// isSwitchedOff is true of a map that has a member `enabled`, which is not true.
func (f *field) isSwitchedOff() bool {
	_, has := f.schema.Properties["enabled"]
	return has && f.child("enabled").current() != "true"
}

// complete adds to the members of a new map those that it must have.
func (f *field) complete(members map[string]json.RawMessage) (ok bool) {
	for _, name := range f.schema.Required {
		required := f.child(name)
		if members[name] != nil || required.schema.Default != nil {
			continue
		}
		choices, _ := required.choices()
		if len(choices) == 0 || choices[0].bad {
			return false
		}
		members[name] = json.RawMessage(choices[0].to)
	}
	return true
}

// undoing gives the merge patch that restores a value after another has been merged into it.
func undoing(old, merged string) string {
	before, added := (&field{value: old}).members(), (&field{value: merged}).members()
	if before == nil || added == nil {
		return old
	}
	for name, value := range added {
		if before[name] == nil {
			added[name] = json.RawMessage(null)
		} else {
			added[name] = json.RawMessage(undoing(string(before[name]), string(value)))
		}
	}
	return encode(added)
}

func encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprintf("%q", err) // Only what was decoded from JSON is encoded.
	}
	return string(text)
}
