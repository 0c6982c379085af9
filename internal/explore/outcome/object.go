package outcome

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
)

// object is one version of an object, taken apart into its scalars. It is never modified.
type object struct {
	history.Key
	resource schema.GroupResource
	uid      string
	// name is normalised. For a generated name it is the prefix and a *.
	name string
	// otherNamespace is the namespace, unless that is the run's.
	otherNamespace string
	// derived marks what a built-in controller makes of another object, such as a Deployment's pods.
	derived bool
	owned   bool
	fields  map[string]field
}

// field is one scalar of an object.
type field struct {
	path path
	// value is JSON, with tokens.
	value string
	// text is the value as it was, and decoded if it is a Secret's.
	text string
	// blank marks a value that says no more than its absence would.
	blank bool
}

// bookkeeping is the metadata that says nothing about the state.
var bookkeeping = []string{"namespace", "resourceVersion", "generation", "creationTimestamp", "managedFields", "deletionGracePeriodSeconds"}

func newObject(change *history.Change, namespace string, masks check.Masks) (*object, error) {
	decoded, err := change.Unstructured()
	if err != nil {
		return nil, err
	}
	o := &object{
		Key: change.Key, resource: schema.GroupResource{Group: change.Group, Resource: change.Resource}, uid: change.UID,
		name: nameOf(change.Name, decoded.GetGenerateName(), namespace), owned: len(decoded.GetOwnerReferences()) > 0,
		derived: isDerived(change.Key, metav1.GetControllerOfNoCopy(decoded)),
	}
	if change.Namespace != namespace {
		o.otherNamespace = normalise(change.Namespace, namespace)
	}
	f := flattener{namespace: namespace, generation: decoded.GetGeneration(), fields: map[string]field{}}
	if metadata, isMap := decoded.Object["metadata"].(map[string]any); isMap {
		maps.DeleteFunc(metadata, func(name string, _ any) bool { return slices.Contains(bookkeeping, name) })
	}
	delete(decoded.Object, "apiVersion")
	delete(decoded.Object, "kind")
	f.add(nil, decoded.Object, false)
	o.fields = f.fields
	for at, value := range o.fields {
		switch {
		case masks.Cover(o.Kind, at):
			delete(o.fields, at)
		case o.isSecret(at):
			if plain, err := base64.StdEncoding.DecodeString(value.text); err == nil {
				// A time is no secret, and need not stay the same.
				if value.text = string(plain); moment.MatchString(value.text) && !uid.MatchString(value.text) {
					value.value = encode(moment.ReplaceAllLiteralString(value.text, timeToken))
				}
				o.fields[at] = value
			}
		}
	}
	return o, nil
}

func nameOf(name, generateName, namespace string) string {
	// A StatefulSet gives its pods both, and their names are not random.
	const randomLength = 5
	if generateName != "" && (name == "" || len(name) >= min(len(generateName)+randomLength, 63) && strings.HasPrefix(generateName, name[:len(name)-randomLength])) {
		name = generateName + "*"
	}
	return normalise(name, namespace)
}

func isDerived(key history.Key, owner *metav1.OwnerReference) bool {
	switch {
	case !isBuiltIn(key.Group):
		return false
	// A revision tells of the past, whoever keeps it.
	case key.Kind == "Endpoints" || key.Kind == "PersistentVolume" || key.Kind == "ControllerRevision":
		return true
	case owner == nil || !slices.Contains([]string{"Pod", "ReplicaSet", "EndpointSlice", "Job"}, key.Kind):
		return false
	}
	return isBuiltIn(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group) && owner.Kind != "ConfigMap" && owner.Kind != "Secret"
}

func (o *object) isSecret(path string) bool {
	return o.Group == "" && o.Kind == "Secret" && strings.HasPrefix(path, "data.")
}

// flattener takes a value apart so that the order of a list makes no difference.
type flattener struct {
	namespace  string
	generation int64
	fields     map[string]field
}

func (f *flattener) add(at path, value any, blank bool) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, inner := range value {
			f.add(at.with(segment{name: normalise(name, f.namespace)}), inner, blank)
		}
	case []any:
		f.addList(at, value, blank)
	default:
		leaf := field{path: at, value: f.scalar(value), text: strings.Trim(encode(value), `"`)}
		if text, isText := value.(string); isText {
			leaf.text = text
		}
		leaf.blank = blank || slices.Contains([]string{`""`, "0", "false"}, leaf.value)
		if at[len(at)-1].name == "observedGeneration" && value == f.generation {
			leaf.value, leaf.text = strconv.Quote(currentToken), currentToken
		}
		f.fields[at.String()] = leaf
	}
}

func (f *flattener) scalar(value any) string {
	if text, isText := value.(string); isText {
		return encode(normalise(text, f.namespace))
	}
	number := encode(value)
	if normalised := normalise(number, ""); normalised != number {
		return encode(normalised)
	}
	return number
}

func (f *flattener) addList(at path, list []any, blank bool) {
	count := func(s segment, n int) {
		f.fields[at.with(s).String()] = field{path: at.with(s), value: strconv.Itoa(n), text: strconv.Itoa(n), blank: blank}
	}
	if !slices.ContainsFunc(list, isContainer) {
		members := map[string]int{}
		for _, member := range list {
			members[f.scalar(member)]++
		}
		for member, n := range members {
			count(segment{kind: occurrences, key: member}, n)
		}
		return
	}
	if key := f.keyOf(list); key != "" {
		for _, element := range list {
			fields := maps.Clone(element.(map[string]any))
			within := at.with(segment{kind: byKey, name: key, key: f.scalar(fields[key])})
			if len(fields) > 1 {
				delete(fields, key)
			}
			// Many controllers add a condition such as Degraded only once it has been true.
			f.add(within, fields, blank || key == "type" && fields["status"] == "False")
		}
		return
	}
	count(segment{kind: length}, len(list))
	order := func(element any) string { return normalise(encode(element), f.namespace) }
	for i, element := range slices.SortedFunc(slices.Values(list), func(a, b any) int { return cmp.Compare(order(a), order(b)) }) {
		f.add(at.with(segment{kind: byIndex, index: i}), element, blank)
	}
}

// keyOf returns the field that tells a list's elements apart, if there is one.
func (f *flattener) keyOf(list []any) string {
	for _, key := range []string{"name", "type", "key", "id"} {
		seen := map[string]bool{}
		for _, element := range list {
			if fields, _ := element.(map[string]any); fields[key] != nil && !isContainer(fields[key]) {
				seen[f.scalar(fields[key])] = true
			}
		}
		if len(seen) == len(list) {
			return key
		}
	}
	return ""
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}
