package kinds

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// clusterScoped holds the built-in kinds that have no namespace, and their short names.
var clusterScoped = strings.Fields(`
	apiservice certificatesigningrequest csr clusterrole clusterrolebinding clustertrustbundle
	csidriver csinode customresourcedefinition crd deviceclass flowschema ingressclass ipaddress ip
	mutatingadmissionpolicy mutatingadmissionpolicybinding mutatingwebhookconfiguration namespace ns node no
	persistentvolume pv priorityclass pc prioritylevelconfiguration resourceslice runtimeclass servicecidr
	storageclass sc validatingadmissionpolicy validatingadmissionpolicybinding validatingwebhookconfiguration
	volumeattachment volumeattributesclass vac`)

// IsClusterScoped tells without a server whether a kind, named in any way that
// Resolve takes, has no namespace. That decides which server a run is to use.
func IsClusterScoped(word string, crds []*apiextensionsv1.CustomResourceDefinition) bool {
	name, group, _ := strings.Cut(strings.ToLower(word), ".")
	for _, crd := range crds {
		names := crd.Spec.Names
		named := name == names.Plural || name == names.Singular || strings.EqualFold(name, names.Kind) || slices.Contains(names.ShortNames, name)
		// Without a group, a built-in kind comes before a custom one of its name.
		if named && (strings.HasSuffix("."+group, "."+crd.Spec.Group) || group == "" && !isBuiltIn(name)) {
			return crd.Spec.Scope == apiextensionsv1.ClusterScoped
		}
	}
	return slices.ContainsFunc(clusterScoped, func(kind string) bool { return spells(name, kind) })
}

func isBuiltIn(name string) bool {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if spells(name, strings.ToLower(gvk.Kind)) {
			return true
		}
	}
	return false
}

// spells reports whether name is the kind or its plural.
func spells(name, kind string) bool {
	return name == kind || name == kind+"s" || name == kind+"es" || name == strings.TrimSuffix(kind, "y")+"ies"
}
