package scenario

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var (
	manifestSchema = &schema{AnyOf: []*schema{
		{Type: []string{"string"}},
		{Type: []string{"object"}, Required: []string{"apiVersion", "kind"}},
		{Type: []string{"object"}, Required: []string{"kind", "items"}},
	}}

	// manifests is a path, an inline object, or a list of them.
	manifests = form[Manifests]{
		noun: "path, object, or a list of them", paths: true, read: (*reader).objects,
		schema: &schema{AnyOf: []*schema{manifestSchema, {Type: []string{"array"}, Items: either(manifestSchema, &schema{Type: []string{"array"}})}}},
	}
)

func (r *reader) objects(n *yamlfile.Node) Manifests {
	var objects Manifests
	switch n.Kind {
	case yamlfile.Map:
		return r.decode(n)
	case yamlfile.List:
		if len(n.Items) == 0 {
			r.failf(n, "the list is empty")
		}
		for _, item := range n.Items {
			if item, known := r.expand(item); known && !r.exhausted() {
				objects = append(objects, r.objects(item)...)
			}
		}
	case yamlfile.String:
		return r.objectsAt(n)
	default:
		r.want(n, "a path, an object or a list of them")
	}
	return objects
}

func (r *reader) objectsAt(n *yamlfile.Node) Manifests {
	if strings.Contains(strings.TrimSpace(n.Text), "\n") {
		r.failf(n, "want a path or an object, got several lines of text; write an inline object as YAML, without the | or >")
		return nil
	}
	path, ok := r.existing(n)
	if !ok {
		return nil
	}
	if manifest.IsChart(path) {
		r.failf(n, "%s is a chart; name it under `install`, or in a `helm` step", path)
		return nil
	}
	mistakes := len(r.errs)
	documents, err := r.manifests.documents(path)
	r.report(err)
	key := r.key
	// The key is in another file than any mistake that follows.
	r.key = ""
	var objects Manifests
	for _, document := range documents {
		if r.afford(document, n.Position) {
			objects = append(objects, r.decode(document)...)
		}
	}
	r.key = key
	if len(objects) == 0 && len(r.errs) == mistakes && !r.exhausted() && !slices.ContainsFunc(documents, hasPendingObjects) {
		r.failf(n, "%s holds no objects", path)
	}
	return objects
}

// hasPendingObjects reports a document whose objects may come from an expression.
func hasPendingObjects(n *yamlfile.Node) bool {
	items := n.Get("items")
	return pending(n) || pending(items) || slices.ContainsFunc(n.Items, pending) || items != nil && slices.ContainsFunc(items.Items, pending)
}

func (r *reader) decode(n *yamlfile.Node) Manifests {
	if r.outline != nil {
		r.outline.manifests = append(r.outline.manifests, n)
	}
	n = r.expandAll(n)
	if hasPendingObjects(n) || r.exhausted() {
		return nil
	}
	objects, err := manifest.Decode(n)
	r.report(err)
	r.learnKinds(objects)
	for _, object := range objects {
		_, computed := object.Object["metadata"].(string)
		if object.GetName() == "" && object.GetGenerateName() == "" && (!computed || r.outline == nil) {
			r.report(object.Position.Errorf("the %s has no metadata.name", object.GetKind()))
		}
	}
	return objects
}

// fieldsOf is a part of the object that ref names, whose kind is read first.
func fieldsOf(ref *Ref) form[map[string]any] {
	return form[map[string]any]{noun: "map", schema: &schema{Type: []string{"object"}}, read: func(r *reader, n *yamlfile.Node) map[string]any {
		if n.Kind != yamlfile.Map {
			r.want(n, "a map of the object's fields")
			return nil
		}
		fields, err := manifest.Fields(r.expandAll(n), ref.Kind)
		r.report(err)
		return fields
	}}
}

func mergePatch(ref *Ref) form[[]byte] {
	fields := fieldsOf(ref)
	return form[[]byte]{noun: fields.noun, schema: &schema{Type: []string{"object", "string"}}, read: func(r *reader, n *yamlfile.Node) []byte {
		// A patch may be pasted from a kubectl command line.
		if n.Kind == yamlfile.String && strings.HasPrefix(n.Text, "{") && json.Valid([]byte(n.Text)) {
			return []byte(n.Text)
		}
		patch, err := json.Marshal(fields.read(r, n))
		if err != nil {
			r.failf(n, "%w", err)
		}
		return patch
	}}
}
