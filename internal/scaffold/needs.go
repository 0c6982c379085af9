package scaffold

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// needs are the objects that a sample refers to.
type needs struct {
	// Files of the project hold some. copied are those that share a file with something else, or are made up.
	Files  []string
	copied []*unstructured.Unstructured
	// missing names those that the project does not have.
	missing []string
}

// Inline words the objects that no file holds, if there are any.
func (n needs) Inline() string {
	if len(n.copied) == 0 {
		return ""
	}
	return inline(n.copied...)
}

var missingNamespace = regexp.MustCompile(`namespaces "([^"]+)" not found`)

// addNamespaces adds those for want of which something is stuck, and reports whether any was new.
func (n *needs) addNamespaces(stuck []string) (added bool) {
	for _, missing := range missingNamespace.FindAllStringSubmatch(strings.Join(stuck, "\n"), -1) {
		if !slices.ContainsFunc(n.copied, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == "Namespace" && o.GetName() == missing[1]
		}) {
			namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": missing[1]}}}
			n.copied, added = append(slices.Clip(n.copied), namespace), true
		}
	}
	return added
}

// reference is a field of a sample that seems to name another object.
type reference struct {
	// field is the lower-case path to it, and key the entry of a Secret or ConfigMap beside it.
	field, name, key string
}

var (
	namingField = regexp.MustCompile(`(name|ref|secret|configmap|class|account)s?$`)
	objectName  = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`)
	secretField = regexp.MustCompile(`secret[a-z]*(\.name)?$`)
)

func referencesIn(value any, field, key string) (found []reference) {
	switch value := value.(type) {
	case string:
		if namingField.MatchString(field) && objectName.MatchString(value) {
			found = append(found, reference{field, value, key})
		}
	case []any:
		for _, item := range value {
			found = append(found, referencesIn(item, field, "")...)
		}
	case map[string]any:
		key, _ := value["key"].(string)
		if kind, ok := value["kind"].(string); ok && field != "" {
			field += "." + strings.ToLower(kind)
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if name != "metadata" {
				found = append(found, referencesIn(value[name], field+"."+strings.ToLower(name), key)...)
			}
		}
	}
	return found
}

// means reports whether a reference could be to an object: a Secret is named in many ways, and other kinds by their own name.
func (r reference) means(object manifest.Object) bool {
	kind := strings.TrimPrefix(strings.ToLower(object.GetKind()), "persistentvolume")
	return object.GetName() == r.name && (strings.Contains(r.field, kind) || kind == "secret" && !strings.HasSuffix(r.field, "s.name"))
}

// needsOf looks for what a sample refers to, in its own file first and then ever further from it.
func (p *project) needsOf(s sample, own file, definitions []*crd) (n needs) {
	near := append(manifests{own}, p.manifests...)
	firstBy(near, func(f file) []int {
		return []int{unless(f.path == s.path), unless(path.Dir(f.path) == path.Dir(s.path)), unless(strings.HasPrefix(f.path, path.Dir(s.path)+"/"))}
	})
	// Nothing is applied that would be a second sample, run by itself, or not be served.
	applicable := func(o manifest.Object) bool {
		kind := o.GetKind()
		return kind != s.object.GetKind() && (slices.Contains([]string{"Secret", "ConfigMap", "ServiceAccount", "PersistentVolumeClaim", "PriorityClass", "Issuer", "ClusterIssuer", "Certificate"}, kind) ||
			slices.ContainsFunc(definitions, func(d *crd) bool { return d.Spec.Names.Kind == kind }))
	}
	madeUp := map[string]map[string]any{}
	for _, r := range referencesIn(s.object.Object, "", "") {
		meant := func(o manifest.Object) bool { return r.means(o) && applicable(o) }
		at := slices.IndexFunc(near, func(f file) bool { return slices.ContainsFunc(f.objects, meant) })
		switch {
		case at >= 0 && !slices.ContainsFunc(near[at].objects, func(o manifest.Object) bool { return !applicable(o) }):
			n.Files = appendNew(n.Files, near[at].path)
		case at >= 0:
			n.copied = appendNew(n.copied, near[at].objects[slices.IndexFunc(near[at].objects, meant)].Unstructured)
		case secretField.MatchString(r.field):
			n.missing = appendNew(n.missing, "secret/"+r.name)
			if r.key != "" {
				if madeUp[r.name] == nil {
					madeUp[r.name] = map[string]any{}
				}
				madeUp[r.name][r.key] = "made-up-by-init"
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(madeUp)) {
		n.copied = append(n.copied, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": name}, "stringData": madeUp[name],
		}})
	}
	return n
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
