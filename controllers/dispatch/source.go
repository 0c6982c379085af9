package dispatch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// Informer is met by the informers of client-go and of controller-runtime.
type Informer interface {
	AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
}

// A Source turns the events of one informer into items.
type Source struct {
	// Kind is the kind that Informer watches.
	Kind     schema.GroupVersionKind
	Informer Informer
	// Filter, if set, drops the changes for which it returns false. before is
	// nil for an addition, and after for a deletion.
	Filter func(before, after metav1.Object) bool
	// Route, if set, gives the items to enqueue in place of the object's own:
	// its owner's, say. For an update it is asked about both versions. It runs
	// on the informer's goroutine and must not block.
	Route func(metav1.Object) []Item
}

// listener feeds a dispatcher from a source.
type listener struct {
	Source
	enqueue func(Item)
}

func (l listener) OnAdd(added any, _ bool) {
	if after, ok := added.(metav1.Object); ok {
		l.deliver(Add, nil, after)
	}
}

func (l listener) OnUpdate(old, current any) {
	before, okBefore := old.(metav1.Object)
	after, okAfter := current.(metav1.Object)
	switch {
	case !okBefore || !okAfter:
	case before.GetUID() != after.GetUID():
		// The object was deleted and made again between two lists.
		l.deliver(Delete, before, nil)
		l.deliver(Add, nil, after)
	default:
		l.deliver(Update, before, after)
	}
}

func (l listener) OnDelete(deleted any) {
	if tombstone, ok := deleted.(cache.DeletedFinalStateUnknown); ok {
		deleted = tombstone.Obj
		if deleted == nil {
			// Only the key is left, which is too little for Filter and Route.
			if name, err := cache.ParseObjectName(tombstone.Key); err == nil {
				l.enqueue(Item{Delete, l.Kind, name.Namespace, name.Name})
			}
			return
		}
	}
	if before, ok := deleted.(metav1.Object); ok {
		l.deliver(Delete, before, nil)
	}
}

func (l listener) deliver(operation Operation, before, after metav1.Object) {
	if l.Filter != nil && !l.Filter(before, after) {
		return
	}
	if l.Route == nil {
		subject := after
		if subject == nil {
			subject = before
		}
		l.enqueue(Item{operation, l.Kind, subject.GetNamespace(), subject.GetName()})
		return
	}
	seen := map[Item]bool{}
	for _, version := range []metav1.Object{before, after} {
		if version == nil {
			continue
		}
		for _, item := range l.Route(version) {
			if !seen[item] {
				seen[item] = true
				l.enqueue(item)
			}
		}
	}
}
