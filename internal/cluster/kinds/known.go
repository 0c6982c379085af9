package kinds

import (
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

// knownLabel tells the CRDs that Define made from the user's.
const knownLabel = "harness.seatrial.dev/known"

// Define makes a CRD that accepts any fields.
func Define(kind known.Kind) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: kind.Name(), Labels: map[string]string{knownLabel: "true"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind.Kind, ListKind: kind.Kind + "List", Plural: kind.Plural, Singular: strings.ToLower(kind.Kind), ShortNames: kind.ShortNames,
			},
		},
	}
	if kind.ClusterScoped {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	if apihelpers.IsProtectedCommunityGroup(kind.Group) {
		crd.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in for tests"}
	}
	for at, name := range kind.Versions {
		version := apiextensionsv1.CustomResourceDefinitionVersion{
			Name: name, Served: true, Storage: at == 0,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		}
		if kind.HasStatus {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		crd.Spec.Versions = append(crd.Spec.Versions, version)
	}
	return crd
}

// hintKnown names the line that would define a kind, if there is one.
func hintKnown(word string) string {
	var lines []string
	for _, group := range known.GroupsOf(word) {
		lines = append(lines, "`knownCRDs: ["+group+"]`")
	}
	if len(lines) == 0 {
		return ""
	}
	return "; add " + phrase.List(lines, "or") + " to the scenario, or name its definition under crds"
}
