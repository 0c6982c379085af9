package kinds

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/check"
)

// builtInShape reads a built-in kind's shape from its Go type, from which the
// server's OpenAPI document is generated too; that document takes far longer to get.
// It is nil for any other kind.
func builtInShape(gvk schema.GroupVersionKind) *check.Shape {
	goType, known := scheme.Scheme.AllKnownTypes()[gvk]
	if gvk == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		goType, known = reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](), true
	}
	if !known {
		return nil
	}
	return goShapes{}.of(goType)
}

// ShapeOf gives an object's shape without a server. It is nil for an unstructured
// object of a kind that is not built in.
func ShapeOf(object runtime.Object) *check.Shape {
	if _, untyped := object.(runtime.Unstructured); untyped {
		return builtInShape(object.GetObjectKind().GroupVersionKind())
	}
	return goShapes{}.of(reflect.TypeOf(object))
}

// goShapes remembers the structs it has seen, since some contain themselves.
type goShapes map[reflect.Type]*check.Shape

func (seen goShapes) of(t reflect.Type) *check.Shape {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return &check.Shape{Scalar: true, Quantity: true}
	case t == reflect.TypeFor[[]byte]():
		return &check.Shape{Scalar: true}
	case t.Kind() == reflect.Pointer:
		return seen.of(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return nil
	case t.Kind() == reflect.Slice:
		return &check.Shape{List: true, Items: seen.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &check.Shape{Open: true, Values: seen.of(t.Elem())}
	case t.Kind() != reflect.Struct:
		return &check.Shape{Scalar: true}
	case seen[t] != nil:
		return seen[t]
	}
	shape := &check.Shape{Fields: map[string]*check.Shape{}}
	seen[t] = shape
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(shape.Fields, seen.of(field.Type).Fields)
		case name != "" && name != "-":
			shape.Fields[name] = seen.of(field.Type)
		}
	}
	return shape
}

var objectFields = sync.OnceValue(func() map[string]*check.Shape {
	return goShapes{}.of(reflect.TypeFor[metav1.PartialObjectMetadata]()).Fields
})

// customShape reads a CRD's schema. isObject marks a whole object, which has
// apiVersion, kind and metadata whatever its schema says.
func customShape(props *apiextensionsv1.JSONSchemaProps, isObject bool) *check.Shape {
	switch {
	case props == nil:
		return nil
	case props.XIntOrString:
		// Generators mark a quantity only by the pattern of its suffixes.
		return &check.Shape{Scalar: true, Quantity: strings.Contains(props.Pattern, "KMGTPE")}
	case props.Type == "array":
		shape := &check.Shape{List: true}
		if props.Items != nil {
			shape.Items = customShape(props.Items.Schema, false)
		}
		return shape
	case props.Type == "" && len(props.Properties) == 0:
		return nil
	case props.Type != "object" && props.Type != "":
		return &check.Shape{Scalar: true}
	}
	shape := &check.Shape{Fields: map[string]*check.Shape{}, Open: props.XPreserveUnknownFields != nil && *props.XPreserveUnknownFields}
	if more := props.AdditionalProperties; more != nil {
		shape.Open, shape.Values = true, customShape(more.Schema, false)
	}
	for name, field := range props.Properties {
		shape.Fields[name] = customShape(&field, false)
	}
	if isObject || props.XEmbeddedResource {
		maps.Copy(shape.Fields, objectFields())
	}
	return shape
}
