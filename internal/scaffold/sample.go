package scaffold

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// firstScenario is what scenario.tmpl words. Ref is empty for a project without CRDs.
type firstScenario struct {
	Kind, Ref string
	// Sample is a file to apply, unless Inline holds the objects as YAML.
	Sample, Inline string
	WritesStatus   bool
	// Watched is the resource that the operator is seen to watch, if any.
	Watched string
}

// candidate is an object that the first scenario could be about.
type candidate struct {
	definition *crd
	version    apiextensionsv1.CustomResourceDefinitionVersion
	// file is where the object, at index, comes from. It has no path if the object is made up.
	file  file
	index int
	// mended lists the fields that were added or removed to fit the schema.
	mended []string
}

func (p *project) scenario(s *setup) firstScenario {
	var candidates []candidate
	for _, definition := range s.definitions {
		candidates = append(candidates, p.candidates(definition)...)
	}
	if len(candidates) == 0 {
		p.notef("the project has no CRDs, so the scenario only starts the operator: add a step that applies what it acts on")
		return firstScenario{}
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int { return slices.Compare(p.drawbacks(a), p.drawbacks(b)) })
	names, object := best.definition.Spec.Names, best.file.objects[best.index]
	first := firstScenario{Kind: names.Kind, Ref: refTo(best.definition, s.definitions) + "/" + literal(object.GetName()), Sample: best.file.path}
	if writesStatus, reconciled := p.code.reconciled[names.Kind]; reconciled {
		first.Watched, first.WritesStatus = names.Plural, writesStatus && best.version.Subresources != nil && best.version.Subresources.Status != nil
	}
	switch {
	case best.file.path == "":
		p.notef("the project has no sample %s, so the scenario makes one up: check its fields", names.Kind)
	case len(best.mended) > 0:
		p.notef("%s does not fit the CRD, so the scenario holds a copy: check its %s", best.file.path, strings.Join(best.mended, ", "))
	default:
		return first
	}
	first.Inline = literal(inline(best.file.objects))
	return first
}

// refTo adds the group to a kind where the kind alone could mean another.
func refTo(definition *crd, all []*crd) string {
	kind := definition.Spec.Names.Kind
	if builtIn(kind) || slices.ContainsFunc(all, func(d *crd) bool { return d != definition && d.Spec.Names.Kind == kind }) {
		return definition.Name
	}
	return strings.ToLower(kind)
}

func inline(objects []manifest.Object) string {
	var contents []map[string]any
	for _, object := range objects {
		contents = append(contents, object.Object)
	}
	// What was read from YAML can be written as YAML.
	text, _ := yaml.Marshal(contents)
	if len(contents) == 1 {
		text, _ = yaml.Marshal(contents[0])
	}
	return string(text)
}

// drawbacks rank the candidates, the gravest first.
func (p *project) drawbacks(c candidate) []int {
	writesStatus, reconciled := p.code.reconciled[c.definition.Spec.Names.Kind]
	var ranks []int
	for _, drawback := range []bool{
		!reconciled, c.file.path == "", len(c.mended) > 0, !writesStatus, !strings.Contains(c.file.path, "samples/"),
		c.definition.Spec.Scope == apiextensionsv1.ClusterScoped, !c.version.Storage,
	} {
		ranks = append(ranks, map[bool]int{true: 1}[drawback])
	}
	// The shortest sample is the least likely to need anything else.
	return append(ranks, rank(c.file.path), len(inline(c.file.objects)))
}

func (p *project) candidates(definition *crd) []candidate {
	var found []candidate
	for _, version := range definition.Spec.Versions {
		if !version.Served || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		madeUp := &unstructured.Unstructured{Object: map[string]any{"spec": nil}}
		madeUp.SetAPIVersion(definition.Spec.Group + "/" + version.Name)
		madeUp.SetKind(definition.Spec.Names.Kind)
		madeUp.SetName("sample")
		for _, f := range append(slices.Clip(p.manifests), file{objects: []manifest.Object{{Unstructured: madeUp}}}) {
			i := slices.IndexFunc(f.objects, func(o manifest.Object) bool {
				return o.GroupVersionKind() == madeUp.GroupVersionKind() && o.GetName() != ""
			})
			if i < 0 {
				continue
			}
			c := candidate{definition: definition, version: version, file: file{f.path, slices.Clone(f.objects)}, index: i}
			c.file.objects[i].Unstructured = f.objects[i].DeepCopy()
			c.mend(c.file.objects[i].Object, version.Schema.OpenAPIV3Schema, "")
			found = append(found, c)
		}
	}
	return found
}

// mend adds the fields that a schema requires and removes those that it does not
// have. A freshly scaffolded sample has an empty spec, and an old one stale fields.
func (c *candidate) mend(object map[string]any, schema *apiextensionsv1.JSONSchemaProps, path string) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		_, known := schema.Properties[name]
		open := schema.XPreserveUnknownFields != nil || schema.AdditionalProperties != nil || schema.XEmbeddedResource
		if !known && !open && (path != "" || !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)) {
			delete(object, name)
			c.mended = append(c.mended, path+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		value, written := object[name]
		if value == nil && (written && !property.Nullable || !written && slices.Contains(schema.Required, name) && property.Default == nil) {
			object[name] = example(&property)
			c.mended = append(c.mended, path+name)
		}
		if inner, ok := object[name].(map[string]any); ok && path+name != "metadata" {
			c.mend(inner, &property, path+name+".")
		}
	}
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
				new(candidate).mend(item, schema.Items.Schema, ".")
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

func builtIn(kind string) bool {
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind == kind {
			return true
		}
	}
	return false
}
