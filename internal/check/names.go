package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
)

// freelyNamed are the built-in kinds whose names need only fit in a URL. All others,
// custom resources included, are named as DNS subdomains.
var freelyNamed = []string{
	"Event", "Event.events.k8s.io", "PodDisruptionBudget.policy", "CSIDriver.storage.k8s.io",
	"CertificateSigningRequest.certificates.k8s.io", "ClusterTrustBundle.certificates.k8s.io",
	"APIService.apiregistration.k8s.io", "IPAddress.networking.k8s.io", "LeaseCandidate.coordination.k8s.io",
	"Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io",
	"ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
}

// AdmitName refuses a name that no object of the kind can have.
func (k Kind) AdmitName(name string) error {
	valid, rule := validation.IsDNS1123Subdomain, "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"
	switch kind := k.GroupKind().String(); {
	case kind == "Namespace" || kind == "Service":
		valid, rule = validation.IsDNS1123Label, "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
	case slices.Contains(freelyNamed, kind):
		valid, rule = content.IsPathSegmentName, "anything without '/' and '%'"
	}
	if len(valid(name)) == 0 {
		return nil
	}
	if lower := strings.ToLower(name); len(valid(lower)) == 0 {
		return fmt.Errorf("no %s can be named %q; did you mean %q?", k.Kind, name, lower)
	}
	return fmt.Errorf("no %s can be named %q: its name is %s", k.Kind, name, rule)
}

// admitNames refuses a selection that could never include an object.
func (sel selection) admitNames() error {
	if sel.namespace != "" {
		var namespace Kind
		namespace.Kind = "Namespace"
		if err := namespace.AdmitName(sel.namespace); err != nil {
			return err
		}
	}
	if sel.name == "" {
		return nil
	}
	return sel.kind.AdmitName(sel.name)
}
