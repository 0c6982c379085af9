package scaffold

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// mend adds the fields that a schema requires and removes those that it does not have, and
// lists both. A freshly scaffolded sample has an empty spec, and an old one stale fields.
func mend(object map[string]any, schema *apiextensionsv1.JSONSchemaProps, path string) (mended []string) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		_, known := schema.Properties[name]
		open := schema.XPreserveUnknownFields != nil || schema.AdditionalProperties != nil || schema.XEmbeddedResource
		if !known && !open && (path != "" || !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)) {
			delete(object, name)
			mended = append(mended, path+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		value, written := object[name]
		if value == nil && (written && !property.Nullable || !written && slices.Contains(schema.Required, name) && property.Default == nil) {
			object[name] = example(&property)
			mended = append(mended, path+name)
		}
		if inner, ok := object[name].(map[string]any); ok && path+name != "metadata" {
			mended = append(mended, mend(inner, &property, path+name+".")...)
		}
	}
	return mended
}

// example gives a value that a schema is likely to accept. A pattern is beyond it.
func example(schema *apiextensionsv1.JSONSchemaProps) any {
	var value any
	for _, given := range append([]apiextensionsv1.JSON{*cmp.Or(schema.Default, schema.Example, &apiextensionsv1.JSON{})}, schema.Enum...) {
		if json.Unmarshal(given.Raw, &value) == nil {
			return value
		}
	}
	switch schema.Type {
	case "object":
		return map[string]any{}
	case "array":
		items := []any{}
		if schema.Items != nil && schema.Items.Schema != nil && *cmp.Or(schema.MinItems, new(int64)) > 0 {
			items = append(items, example(schema.Items.Schema))
			if item, ok := items[0].(map[string]any); ok {
				mend(item, schema.Items.Schema, ".")
			}
		}
		return items
	case "boolean":
		return false
	case "string":
		return "sample"
	}
	return min(max(1, *cmp.Or(schema.Minimum, new(1.0))), *cmp.Or(schema.Maximum, schema.Minimum, new(1.0)))
}
