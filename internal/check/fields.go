package check

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Masks are the fields that are left out of comparisons.
type Masks []*regexp.Regexp

// NewMasks reads masks of the form Kind:field.path. A mask covers all that is
// below its path, and * stands for any text. Kind:* leaves the kind out altogether.
func NewMasks(written ...string) Masks {
	masks := make(Masks, len(written))
	for i, mask := range written {
		kind, path, _ := strings.Cut(regexp.QuoteMeta(mask), ":")
		kind, path = strings.ReplaceAll(kind, `\*`, `[^:]*`), strings.ReplaceAll(path, `\*`, `.*`)
		masks[i] = regexp.MustCompile(`^(?i:` + kind + `):` + path + `($|[.\[])`)
	}
	return masks
}

// Cover reports whether a field is masked. With no path, that is the whole kind.
func (m Masks) Cover(kind, path string) bool {
	return slices.ContainsFunc(m, func(mask *regexp.Regexp) bool { return mask.MatchString(kind + ":" + path) })
}

// bookkeeping changes with the other fields, and says nothing by itself.
var bookkeeping = []string{"metadata.managedFields", "metadata.generation", "metadata.resourceVersion"}

// differences tells found of each field in which two JSON values differ. One that is missing is nil.
func differences(path string, before, after any, found func(path string, before, after any)) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch key := keyOf(oldList, newList); {
	case slices.Contains(bookkeeping, path) || reflect.DeepEqual(before, after):
	case (wasMap || before == nil) && (isMap || after == nil) && len(oldMap)+len(newMap) > 0:
		for _, name := range union(oldMap, newMap) {
			differences(join(path, name), oldMap[name], newMap[name], found)
		}
	case (wasList || before == nil) && (isList || after == nil) && key != "":
		was, oldOrder := byKey(oldList, key)
		is, newOrder := byKey(newList, key)
		for _, name := range union(was, is) {
			differences(fmt.Sprintf("%s[%s=%s]", path, key, name), was[name], is[name], found)
		}
		// A new order alone is enough to roll a workload's pods.
		oldOrder = slices.DeleteFunc(oldOrder, func(name string) bool { return is[name] == nil })
		newOrder = slices.DeleteFunc(newOrder, func(name string) bool { return was[name] == nil })
		if !slices.Equal(oldOrder, newOrder) {
			found(path, oldOrder, newOrder)
		}
	case wasList && isList && len(oldList) == len(newList):
		for i := range oldList {
			differences(fmt.Sprintf("%s[%d]", path, i), oldList[i], newList[i], found)
		}
	default:
		found(path, before, after)
	}
}

func union(a, b map[string]any) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// keyOf gives the field that tells the elements of both lists apart, if there is one.
func keyOf(a, b []any) string {
	for _, key := range []string{"name", "type"} {
		first, _ := byKey(a, key)
		second, _ := byKey(b, key)
		if len(first) == len(a) && len(second) == len(b) && len(a)+len(b) > 0 {
			return key
		}
	}
	return ""
}

func byKey(list []any, key string) (elements map[string]any, order []string) {
	elements = map[string]any{}
	for _, element := range list {
		fields, _ := element.(map[string]any)
		if name, ok := fields[key].(string); ok {
			elements[name], order = element, append(order, name)
		}
	}
	return elements, order
}
