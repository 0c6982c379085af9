package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// noCertManager, among `knownCRDs`, is for a cluster that lacks it whatever the manifests assume.
const noCertManager = "!" + known.CertManager

var knownGroup = func() form[string] {
	f := textThat("API group", func(r *reader, n *yamlfile.Node, group string) {
		if group != noCertManager && known.Kinds(group) == nil {
			r.failf(n, "no CRDs of %q are known%s", group, suggestGroup(group))
		}
		if r.outline == nil || r.outline.kinds == nil {
			return
		}
		for _, kind := range known.Kinds(group) {
			for _, word := range kind.Words() {
				r.outline.kinds[word] = true
			}
		}
	})
	f.schema = &schema{Enum: append(known.Groups(), noCertManager)}
	return f
}()

// suggestGroup also understands a kind, a CRD's name, an apiVersion and a part of a group.
func suggestGroup(written string) string {
	const otherwise = " Name any other group's definitions under crds"
	group, _, _ := strings.Cut(strings.ToLower(written), "/")
	meant := known.GroupsOf(group)
	if len(meant) == 0 {
		meant = slices.DeleteFunc(known.Groups(), func(other string) bool { return !strings.Contains(other, group) })
	}
	if near, ok := phrase.Nearest(group, known.Groups()); ok && len(meant) == 0 {
		meant = []string{near}
	}
	if len(meant) == 0 {
		return "; the groups are " + phrase.List(known.Groups(), "and") + "." + otherwise
	}
	return "; did you mean " + phrase.List(meant, "or") + "?" + otherwise
}

// assumptions are what a scenario's objects and references take its cluster to have.
type assumptions struct {
	certManager bool
	// defined holds the names of the CRDs that it brings itself, at any point, and words what their kinds are called.
	defined, words set
	// referred holds the words for kinds that its references use.
	referred set
}

func (a *assumptions) noteObject(object manifest.Object) {
	a.certManager = a.certManager || known.AssumesCertManager(object)
	if object.GetKind() == "CustomResourceDefinition" {
		a.defined[object.GetName()] = true
		for _, word := range wordsFor(object) {
			a.words[word] = true
		}
	}
}

func (a *assumptions) needCertManager() bool {
	return a.certManager || slices.ContainsFunc(a.referred.sorted(), func(word string) bool {
		return !a.words[word] && slices.Contains(known.GroupsOf(word), known.CertManager)
	})
}

// AddOns are what a run's cluster has besides Kubernetes and the scenario's own CRDs.
type AddOns struct {
	Kinds []known.Kind
	// CertManager says that the harness stands in for it.
	CertManager bool
}

// AddOns leaves out the kinds that s defines itself, and those of further CRDs, which are given by name.
// One that brings any of cert-manager's is taken to look after its certificates too, unless `knownCRDs` says otherwise.
func (s *Scenario) AddOns(crds []string) (addOns AddOns) {
	own := slices.AppendSeq(slices.Clone(crds), maps.Keys(s.assumptions.defined))
	isOwn := func(kind known.Kind) bool { return slices.Contains(own, kind.Name()) }
	groups := set{known.CertManager: s.assumptions.needCertManager() && !slices.ContainsFunc(known.Kinds(known.CertManager), isOwn)}
	// Of a Setup's word on cert-manager and the scenario's, the later counts.
	for _, written := range s.KnownCRDs {
		group, lacking := strings.CutPrefix(written, "!")
		groups[group] = !lacking
	}
	for _, group := range groups.sorted() {
		if groups[group] {
			addOns.Kinds = append(addOns.Kinds, slices.DeleteFunc(known.Kinds(group), isOwn)...)
		}
	}
	addOns.CertManager = groups[known.CertManager]
	return addOns
}
