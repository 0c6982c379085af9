package known

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// The annotations that ask cert-manager to fill in an object's CA bundles.
const (
	InjectFromCertificate = CertManager + "/inject-ca-from"
	InjectFromSecret      = CertManager + "/inject-ca-from-secret"
	InjectAPIServer       = CertManager + "/inject-apiserver-ca"
)

// AssumesCertManager reports whether an object is one of cert-manager's, asks it for a CA, or grants rights to its kinds.
// InjectFromCertificate does not count, since it asks for nothing unless there is a Certificate.
func AssumesCertManager(object manifest.Object) bool {
	switch object.GroupVersionKind().Group {
	case CertManager:
		return true
	case rbacv1.GroupName:
		var role rbacv1.Role
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) == nil &&
			slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.APIGroups, CertManager) })
	}
	annotations := object.GetAnnotations()
	return annotations[InjectFromSecret] != "" || annotations[InjectAPIServer] != ""
}
