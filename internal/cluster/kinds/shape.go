package kinds

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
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
	shape := goShapes{}.of(goType)
	if goType == reflect.TypeFor[corev1.Secret]() {
		// It is only ever written: the server moves it into data.
		delete(shape.Fields, "stringData")
	}
	return shape
}

// ShapeOf gives an object's shape without a server. It is nil for an unstructured
// object of a kind that is not built in.
func ShapeOf(object runtime.Object) *check.Shape {
	if _, untyped := object.(runtime.Unstructured); untyped {
		return builtInShape(object.GetObjectKind().GroupVersionKind())
	}
	return goShapes{}.of(reflect.TypeOf(object))
}

// scalars holds the types whose kind does not tell how they are written.
var scalars = map[reflect.Type]check.Scalar{
	reflect.TypeFor[resource.Quantity]():  check.Quantity,
	reflect.TypeFor[intstr.IntOrString](): check.IntOrString,
	reflect.TypeFor[[]byte]():             check.Bytes,
	reflect.TypeFor[metav1.Time]():        check.String,
	reflect.TypeFor[metav1.MicroTime]():   check.String,
	reflect.TypeFor[metav1.Duration]():    check.String,
}

// enums holds the values of the states that conditions most often name. Reflection cannot find a type's constants.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.PodPhase]():                   {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	reflect.TypeFor[corev1.PersistentVolumeClaimPhase](): {"Pending", "Bound", "Lost"},
	reflect.TypeFor[corev1.PersistentVolumePhase]():      {"Pending", "Available", "Bound", "Released", "Failed"},
	reflect.TypeFor[corev1.NamespacePhase]():             {"Active", "Terminating"},
	reflect.TypeFor[corev1.ConditionStatus]():            {"True", "False", "Unknown"},
	reflect.TypeFor[metav1.ConditionStatus]():            {"True", "False", "Unknown"},
}

// goShapes remembers the structs it has seen, since some contain themselves.
type goShapes map[reflect.Type]*check.Shape

func (seen goShapes) of(t reflect.Type) *check.Shape {
	switch {
	case scalars[t] != "":
		return &check.Shape{Scalar: scalars[t]}
	case t.Kind() == reflect.Pointer:
		return seen.of(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return nil
	case t.Kind() == reflect.Slice:
		return &check.Shape{List: true, Items: seen.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &check.Shape{Open: true, Values: seen.of(t.Elem())}
	case t.Kind() == reflect.String:
		return &check.Shape{Scalar: check.String, Enum: enums[t]}
	case t.Kind() == reflect.Bool:
		return &check.Shape{Scalar: check.Boolean}
	case reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint():
		return &check.Shape{Scalar: check.Integer}
	case reflect.Zero(t).CanFloat():
		return &check.Shape{Scalar: check.Number}
	case t.Kind() != reflect.Struct:
		return nil
	case seen[t] != nil:
		return seen[t]
	}
	shape := &check.Shape{Fields: map[string]*check.Shape{}}
	seen[t] = shape
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		inner := seen.of(field.Type)
		if name == "" && field.Anonymous && inner != nil && inner.Fields != nil {
			maps.Copy(shape.Fields, inner.Fields)
			continue
		}
		// A pointer to zero is written out, and so is a struct such as a quantity.
		if kind := field.Type.Kind(); inner != nil && inner.Scalar != "" && kind != reflect.Pointer && kind != reflect.Struct {
			inner.OmitsZero = strings.Contains(options, "omitempty") || strings.Contains(options, "omitzero")
		}
		shape.Fields[cmp.Or(name, field.Name)] = inner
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
	case props.XIntOrString && strings.Contains(props.Pattern, "KMGTPE"):
		// Generators mark a quantity only by the pattern of its suffixes.
		return &check.Shape{Scalar: check.Quantity}
	case props.XIntOrString:
		return &check.Shape{Scalar: check.IntOrString}
	case props.Type == "array":
		shape := &check.Shape{List: true}
		if props.Items != nil {
			shape.Items = customShape(props.Items.Schema, false)
		}
		return shape
	case props.Type == "" && len(props.Properties) == 0:
		return nil
	case props.Type == "string":
		return &check.Shape{Scalar: check.String, Enum: enumOf(props)}
	case props.Type == "integer":
		return &check.Shape{Scalar: check.Integer}
	case props.Type == "number":
		return &check.Shape{Scalar: check.Number}
	case props.Type == "boolean":
		return &check.Shape{Scalar: check.Boolean}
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

func enumOf(props *apiextensionsv1.JSONSchemaProps) []string {
	var values []string
	for _, value := range props.Enum {
		var text string
		if json.Unmarshal(value.Raw, &text) == nil {
			values = append(values, text)
		}
	}
	return values
}
