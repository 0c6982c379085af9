package scenario

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// builtInKinds holds the words for Kubernetes' own kinds, but for short names of up to three letters.
var builtInKinds = sync.OnceValue(func() set {
	words := set{}
	for _, word := range strings.Fields("apiservice apiservices crds customresourcedefinition customresourcedefinitions deploy limits netpol quota") {
		words[word] = true
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		plural, singular := meta.UnsafeGuessKindToResource(kind)
		words[plural.Resource], words[singular.Resource] = true, true
	}
	return words
})

// learnKinds notes the kinds that any CRDs among the objects define, and those that the objects take for granted.
func (r *reader) learnKinds(objects []manifest.Object) {
	if r.outline == nil {
		return
	}
	for _, object := range objects {
		r.outline.assumptions.noteObject(object)
		if r.outline.kinds == nil {
			continue
		}
		for _, word := range wordsFor(object) {
			r.outline.kinds[word] = true
		}
	}
}

// wordsFor gives what a CRD's kind is called.
func wordsFor(crd manifest.Object) []string {
	words, _, _ := unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
	for _, field := range []string{"kind", "singular", "plural"} {
		word, _, _ := unstructured.NestedString(crd.Object, "spec", "names", field)
		words = append(words, strings.ToLower(word))
	}
	return words
}

// checkKind reports a word that is nearly a known kind. One that is like none is
// left to the API server, since a controller may install CRDs of its own.
func (r *reader) checkKind(n *yamlfile.Node, kind string) {
	word := strings.ToLower(kind)
	if r.outline != nil {
		r.outline.assumptions.referred[word] = true
	}
	if !r.closed() || r.outline.kinds == nil || len(word) <= 3 || strings.Contains(word, ".") || r.outline.kinds[word] || builtInKinds()[word] {
		return
	}
	meant, near := phrase.Nearest(word, slices.Concat(r.outline.kinds.sorted(), builtInKinds().sorted()))
	switch groups := known.GroupsOf(word); {
	case !near || slices.Contains(groups, known.CertManager):
	case len(groups) > 0:
		r.failf(n, "unknown kind %q; add `knownCRDs: [%s]` to the scenario, or name its definition under crds", kind, groups[0])
	default:
		r.failf(n, "unknown kind %q; did you mean %q? If not, name its definition under crds, or write it with its group", kind, meant)
	}
}
