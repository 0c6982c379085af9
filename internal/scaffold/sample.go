package scaffold

import (
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// sample is an object that the first scenario could be about. It is empty for a project without CRDs.
type sample struct {
	definition *crd
	version    apiextensionsv1.CustomResourceDefinitionVersion
	object     *unstructured.Unstructured
	// kind is how a scenario names the object's.
	kind string
	// path is the object's file, or "" if it is made up. alone says that the file holds nothing else.
	path  string
	alone bool
	// mended lists the fields that were added or removed to fit the schema.
	mended []string
	needs  needs
	// reconciled and writesStatus are what the code shows.
	reconciled, writesStatus bool
}

func (s sample) ref() string { return s.kind + "/" + literal(s.object.GetName()) }

var shownCondition = regexp.MustCompile(`conditions\[\?\(@\.type *== *['"](\w+)['"]\)\]`)

// promises are the conditions that speak for the whole object, among those that `kubectl get` shows.
func (s sample) promises() (conditions []string) {
	for _, column := range s.version.AdditionalPrinterColumns {
		if shown := shownCondition.FindStringSubmatch(column.JSONPath); shown != nil && summary.MatchString(shown[1]) {
			conditions = appendNew(conditions, shown[1])
		}
	}
	return conditions
}

// mostSamples bounds the project's own samples that a trial goes through.
const mostSamples = 3

// samples gives the likeliest objects of the project's main kind to work, and then one that is made up.
func (p *project) samples(s *setup) []sample {
	definition := p.mainKind(s)
	if definition == nil {
		return []sample{{}}
	}
	var found, madeUp []sample
	files := slices.Concat(p.manifests, p.documented())
	for _, version := range definition.Spec.Versions {
		if !isUsable(version) {
			continue
		}
		blank := &unstructured.Unstructured{Object: map[string]any{}}
		if _, specified := version.Schema.OpenAPIV3Schema.Properties["spec"]; specified {
			blank.Object["spec"] = nil
		}
		blank.SetAPIVersion(definition.Spec.Group + "/" + version.Name)
		blank.SetKind(definition.Spec.Names.Kind)
		blank.SetName("sample")
		madeUp = append(madeUp, p.sampleOf(s, definition, version, file{}, blank))
		for _, f := range files {
			if at := slices.IndexFunc(f.objects, func(o manifest.Object) bool {
				return o.GroupVersionKind() == blank.GroupVersionKind() && o.GetName() != "" && o.Object["status"] == nil
			}); at >= 0 {
				found = append(found, p.sampleOf(s, definition, version, f, f.objects[at].DeepCopy()))
			}
		}
	}
	firstBy(madeUp, sample.drawbacks)
	firstBy(found, sample.drawbacks)
	return append(found[:min(len(found), mostSamples)], madeUp[0])
}

func isUsable(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Served && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil
}

func (p *project) sampleOf(s *setup, definition *crd, version apiextensionsv1.CustomResourceDefinitionVersion, f file, object *unstructured.Unstructured) sample {
	all := slices.Concat(s.definitions, s.others)
	writesStatus, reconciled := s.operator().code.reconciled[object.GetKind()]
	made := sample{
		definition: definition, version: version, object: object, kind: kindName(object.GetKind(), definition.Spec.Group, all), path: f.path, alone: len(f.objects) == 1 && !isMarkdown(f.path),
		reconciled: reconciled, writesStatus: writesStatus && version.Subresources != nil && version.Subresources.Status != nil,
		mended: mend(object.Object, version.Schema.OpenAPIV3Schema, ""),
	}
	made.needs = p.needsOf(made, f, all)
	return made
}

var (
	showsUsage = regexp.MustCompile(`sample|example|minimal|quickstart`)
	testsUsage = regexp.MustCompile(`(^|/)(tests?|testdata|e2e)/`)
	// A run has few nodes, and they have none of a cloud's labels or classes.
	needsCluster = regexp.MustCompile(`(?i)affinity|nodeSelector|storageClass`)
)

// drawbacks rank the samples, the gravest first. The shortest, and that with the plainest name, is the least likely to need anything else.
func (s sample) drawbacks() []int {
	text := inline(s.object)
	return []int{
		unless(!isMarkdown(s.path)), unless(!testsUsage.MatchString(s.path)), unless(len(s.mended) == 0), unless(s.version.Storage), unless(!needsCluster.MatchString(text)),
		len(s.needs.missing), unless(showsUsage.MatchString(s.path)), unless(strings.HasPrefix(s.path, "config/samples/")), strings.Count(s.path, "/"), len(s.needs.Files), unless(s.alone), len(text) + 10*len(s.path),
	}
}

var configures = regexp.MustCompile(`(Config|Configuration|Class|Settings)$`)

// mainKind is one that has a controller, which kubebuilder made first or else which the README names most.
func (p *project) mainKind(s *setup) *crd {
	scaffolded := slices.DeleteFunc(slices.Clone(itemsOf(p.document("PROJECT"), "resources")), func(n *yamlfile.Node) bool {
		return !slices.ContainsFunc(s.definitions, func(d *crd) bool { return d.Spec.Names.Kind == n.GetText("kind") })
	})
	examples := map[string]int{}
	for _, f := range p.manifests {
		for _, object := range f.objects {
			examples[object.GetKind()]++
		}
	}
	readme := p.text("README.md")
	usable := slices.DeleteFunc(slices.Clone(s.definitions), func(d *crd) bool { return !slices.ContainsFunc(d.Spec.Versions, isUsable) })
	firstBy(usable, func(d *crd) []int {
		kind := d.Spec.Names.Kind
		_, reconciled := s.operator().code.reconciled[kind]
		return []int{
			unless(reconciled), unless(!configures.MatchString(kind)), unless(examples[kind] > 0),
			unless(len(scaffolded) > 0 && scaffolded[0].GetText("kind") == kind),
			-len(regexp.MustCompile(`\b`+regexp.QuoteMeta(kind)+`\b`).FindAllString(readme, -1)), -examples[kind],
		}
	})
	if len(usable) == 0 {
		return nil
	}
	return usable[0]
}

// kindName adds the group to a custom kind where the kind alone could mean another.
func kindName(kind, group string, all []*crd) string {
	name := strings.ToLower(kind)
	at := slices.IndexFunc(all, func(d *crd) bool { return d.Spec.Names.Kind == kind && d.Spec.Group == group })
	if at >= 0 && (builtIn(kind) || slices.ContainsFunc(all, func(d *crd) bool { return d.Spec.Group != group && d.Spec.Names.Kind == kind })) {
		return all[at].Name
	}
	return name
}

// inline writes one object, or a list of several.
func inline(objects ...*unstructured.Unstructured) string {
	// What was read from YAML can be written as YAML.
	text, _ := yaml.Marshal(objects)
	if len(objects) == 1 {
		text, _ = yaml.Marshal(objects[0])
	}
	return literal(string(text))
}

func builtIn(kind string) bool {
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind == kind {
			return true
		}
	}
	return false
}
