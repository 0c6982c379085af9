package scaffold

import (
	"cmp"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/seatrial/seatrial/internal/launcher"
)

// workload is a Deployment or a StatefulSet, with the rights that the manifests around it give to its account.
type workload struct {
	name, path     string
	container      corev1.Container
	initContainers []string
	// bound is set if a binding names its account. rules lacks those of built-in roles other than cluster-admin.
	bound bool
	rules []rbacv1.PolicyRule
}

var operatorName = regexp.MustCompile(`manager|operator|controller`)

// workloadsOf lists those of the files, the likeliest to be the operator of the given CRDs first.
func workloadsOf(files manifests, definitions []*crd) []workload {
	var found []workload
	// A StatefulSet has all of a Deployment that is read here.
	for _, d := range objectsOf(files, func(d *appsv1.Deployment) bool { return d.Spec.Selector != nil }, "Deployment", "StatefulSet") {
		template := &d.value.Spec.Template
		if container := launcher.MainContainer(template, "operator"); container != nil {
			w := workload{name: d.value.Name, path: d.path, container: *container}
			for _, c := range template.Spec.InitContainers {
				w.initContainers = append(w.initContainers, c.Name)
			}
			w.grant(files, cmp.Or(template.Spec.ServiceAccountName, template.Spec.DeprecatedServiceAccount, "default"))
			found = append(found, w)
		}
	}
	firstBy(found, func(w workload) []int {
		return []int{unless(w.bound), unless(operatorName.MatchString(w.name + " " + w.container.Name)), -w.reach(definitions), len(w.name)}
	})
	return found
}

func (w *workload) grant(files manifests, account string) {
	for _, binding := range objectsOf(files, func(b *rbacv1.RoleBinding) bool {
		return slices.ContainsFunc(b.Subjects, func(s rbacv1.Subject) bool { return s.Kind == rbacv1.ServiceAccountKind && s.Name == account })
	}, "ClusterRoleBinding", "RoleBinding") {
		w.bound = true
		ref := binding.value.RoleRef
		if ref.Name == "cluster-admin" {
			all := []string{"*"}
			w.rules = append(w.rules, rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: all})
		}
		for _, role := range objectsOf(files, func(r *rbacv1.ClusterRole) bool { return r.Name == ref.Name }, ref.Kind) {
			w.rules = append(w.rules, role.value.Rules...)
		}
	}
}

// reach counts the CRDs whose status the workload may write.
func (w workload) reach(definitions []*crd) (count int) {
	for _, d := range definitions {
		if allows(w.rules, d.Spec.Names.Plural+"/status", "update", "patch") {
			count++
		}
	}
	return count
}

// allows reports whether the rules allow one of the verbs on a resource, in whichever group.
func allows(rules []rbacv1.PolicyRule, resource string, verbs ...string) bool {
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return (slices.Contains(rule.Resources, resource) || slices.Contains(rule.Resources, "*") && slices.Contains(rule.APIGroups, "*")) &&
			slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb == "*" || slices.Contains(verbs, verb) })
	})
}

func namesGroup(rules []rbacv1.PolicyRule, group string) bool {
	return slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.APIGroups, group) })
}
