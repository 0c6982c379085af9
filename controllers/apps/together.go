package apps

import (
	"context"
	"reflect"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// together reads some kinds of object of one name at once, into the given empty
// ones. It returns a lookup that has those answers, and asks for anything else.
func (l lookup) together(ctx context.Context, name string, objects ...client.Object) lookup {
	r := &readAhead{Reader: l.reader, key: client.ObjectKey{Namespace: l.namespace, Name: name}, objects: objects, errs: make([]error, len(objects))}
	var reads sync.WaitGroup
	for i, object := range objects {
		reads.Go(func() { r.errs[i] = l.reader.Get(ctx, r.key, object) })
	}
	reads.Wait()
	return lookup{r, l.namespace}
}

type readAhead struct {
	client.Reader
	key     client.ObjectKey
	objects []client.Object
	errs    []error
}

func (r *readAhead) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	for i, object := range r.objects {
		if key == r.key && reflect.TypeOf(object) == reflect.TypeOf(into) {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
			return r.errs[i]
		}
	}
	return r.Reader.Get(ctx, key, into, options...)
}
