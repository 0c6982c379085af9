package dispatch

import (
	"fmt"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Operation is what was seen to happen to an object.
type Operation string

// The operations. Objects that exist when an informer starts are seen as added.
const (
	Add    Operation = "add"
	Update Operation = "update"
	Delete Operation = "delete"
)

// An Item is one unit of work.
type Item struct {
	Operation Operation
	// GroupVersionKind has an empty group for core kinds.
	schema.GroupVersionKind
	// Namespace is empty for a cluster-scoped object.
	Namespace string
	Name      string
}

// String returns the item's key, operation/group/version/kind/namespace/name,
// which [ParseItem] reads back.
func (i Item) String() string {
	parts := []string{string(i.Operation), i.Group, i.Version, i.Kind, i.Namespace, i.Name}
	for n, part := range parts {
		parts[n] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

// ParseItem is the inverse of [Item.String].
func ParseItem(key string) (Item, error) {
	parts := strings.Split(key, "/")
	if len(parts) != 6 {
		return Item{}, fmt.Errorf("item key %q: want operation/group/version/kind/namespace/name", key)
	}
	for n, part := range parts {
		var err error
		if parts[n], err = url.PathUnescape(part); err != nil {
			return Item{}, fmt.Errorf("item key %q: %w", key, err)
		}
	}
	item := Item{
		Operation:        Operation(parts[0]),
		GroupVersionKind: schema.GroupVersionKind{Group: parts[1], Version: parts[2], Kind: parts[3]},
		Namespace:        parts[4],
		Name:             parts[5],
	}
	switch {
	case item.Operation != Add && item.Operation != Update && item.Operation != Delete:
		return Item{}, fmt.Errorf("item key %q: unknown operation %q", key, item.Operation)
	case item.Version == "" || item.Kind == "" || item.Name == "":
		return Item{}, fmt.Errorf("item key %q: version, kind and name may not be empty", key)
	}
	return item, nil
}

// object identifies what an item is about, whatever the operation or version.
type object struct {
	kind            schema.GroupKind
	namespace, name string
}

func (i Item) object() object {
	return object{i.GroupKind(), i.Namespace, i.Name}
}
