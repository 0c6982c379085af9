package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

type crd = apiextensionsv1.CustomResourceDefinition

// setup is what setup.tmpl words. Its paths are relative to the project.
type setup struct {
	CRDs, Webhooks, Roles []string
	// Main is a Go package. Without one, Program runs the project.
	Main, Program string
	invocation
	ServesWebhooks, InCluster bool
	// ClusterScoped is a resource without a namespace that the operator may create.
	ClusterScoped string
	// Deployment is set for an operator that only works as it is deployed.
	Deployment string

	definitions []*crd
}

func (s *setup) findings(sample string) []Finding {
	var found []Finding
	for _, f := range []Finding{{"main package", []string{s.Main}}, {"CRDs", s.CRDs}, {"roles", s.Roles}, {"webhooks", s.Webhooks}, {"sample", []string{sample}}} {
		if len(f.Paths) > 0 && f.Paths[0] != "" {
			found = append(found, f)
		}
	}
	return found
}

func (p *project) setup() (*setup, error) {
	s := &setup{Main: p.code.main, Program: p.runtime(), ServesWebhooks: p.code.servesWebhooks(), InCluster: p.code.needsPod()}
	switch {
	case s.Program != "":
		s.Main, p.code = "", sdkRuntime
		p.notef("%s runs this project, and must be on PATH", s.Program)
	case s.Main == "":
		return nil, fmt.Errorf("%s has no Go main package and no watches.yaml: run init in the root of an operator project, "+
			"or write a Setup that starts the controller by its `command`", p.root)
	}
	pod := p.pod()
	roles := p.roles(pod.ServiceAccountName)
	s.Roles = pathsOf(roles)
	var rules []rbacv1.PolicyRule
	for _, role := range roles {
		rules = append(rules, role.value.Rules...)
	}
	if err := p.findCRDs(s, rules); err != nil {
		return nil, err
	}
	s.ClusterScoped = clusterScopedCreate(rules, s.definitions)
	if s.ServesWebhooks {
		s.Webhooks = pathsOf(likeliest(objectsOf(p.manifests, func(c *admissionv1.ValidatingWebhookConfiguration) bool {
			return len(c.Webhooks) > 0 && len(c.Webhooks[0].Rules) > 0
		}, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")))
	}
	// cert-controller looks for its Secret and its webhook configurations under their deployed names.
	const deployed = "config/default"
	if p.code.calls["AddRotator"] {
		if _, err := manifest.Read(filepath.Join(p.root, deployed)); err == nil {
			s.Deployment, s.Webhooks, s.InCluster = deployed, []string{deployed}, false
			return s, nil
		}
		p.notef("the operator makes its own certificates, so it needs the manifests that deploy it as `deployment`, and %s does not build", deployed)
	}
	s.invocation = p.invocation(pod, s.ServesWebhooks)
	return s, nil
}

// sdkRuntime stands for the code of operator-sdk's Helm and Ansible programs.
var sdkRuntime = code{flags: map[string]string{"metrics-bind-address": "", "health-probe-bind-address": ""}}

// runtime names the operator-sdk program that runs a project of charts or playbooks, or is "".
func (p *project) runtime() string {
	watches, err := os.ReadFile(filepath.Join(p.root, "watches.yaml"))
	switch {
	case err != nil || p.code.calls["NewManager"]:
		return ""
	case strings.Contains(string(watches), "chart:"):
		return "helm-operator"
	}
	return "ansible-operator"
}

// roles returns the roles that are bound to the operator's service account.
func (p *project) roles(account string) []placed[rbacv1.ClusterRole] {
	roles := likeliest(objectsOf(p.manifests, func(r *rbacv1.ClusterRole) bool { return len(r.Rules) > 0 }, "ClusterRole", "Role"))
	bindings := likeliest(objectsOf(p.manifests, func(b *rbacv1.RoleBinding) bool {
		return slices.ContainsFunc(b.Subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && (s.Name == account || account == "")
		})
	}, "ClusterRoleBinding", "RoleBinding"))
	if len(bindings) == 0 {
		// kubebuilder scaffolds these for the operator's users.
		return slices.DeleteFunc(roles, func(r placed[rbacv1.ClusterRole]) bool {
			return slices.ContainsFunc([]string{"-admin-role", "-editor-role", "-viewer-role"}, func(suffix string) bool { return strings.HasSuffix(r.value.Name, suffix) })
		})
	}
	bound := map[string]bool{}
	for _, binding := range bindings {
		name := binding.value.RoleRef.Name
		if !slices.ContainsFunc(roles, func(r placed[rbacv1.ClusterRole]) bool { return r.value.Name == name }) {
			p.notef("the operator has every right, because the rules of the role %s, which %s binds, are not in the project", name, binding.path)
			return nil
		}
		bound[name] = true
	}
	return slices.DeleteFunc(roles, func(r placed[rbacv1.ClusterRole]) bool { return !bound[r.value.Name] })
}

func clusterScopedCreate(rules []rbacv1.PolicyRule, definitions []*crd) string {
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			// A scaffolded role may create the operator's own kinds, though the operator does not.
			own := slices.ContainsFunc(definitions, func(d *crd) bool { return d.Spec.Names.Plural == resource })
			if !own && kinds.IsClusterScoped(resource, nil) && (slices.Contains(rule.Verbs, "create") || slices.Contains(rule.Verbs, "*")) {
				return resource
			}
		}
	}
	return ""
}

func crdsOf(files manifests) []placed[crd] {
	return objectsOf(files, func(d *crd) bool {
		return d.APIVersion == apiextensionsv1.SchemeGroupVersion.String() && d.Spec.Group != "" && len(d.Spec.Versions) > 0
	}, "CustomResourceDefinition")
}

// findCRDs takes the project's own CRDs, and those of others that it keeps for its tests and has rights to.
func (p *project) findCRDs(s *setup, rules []rbacv1.PolicyRule) error {
	all := crdsOf(p.manifests)
	generated := slices.ContainsFunc(all, func(d placed[crd]) bool { return rank(d.path) < auxiliary })
	if _, err := os.Stat(filepath.Join(p.root, "config/crd/kustomization.yaml")); err == nil && !generated {
		return errors.New("config/crd holds no apiextensions.k8s.io/v1 CustomResourceDefinition: run `make manifests` first")
	}
	known := func(name string) bool {
		return slices.ContainsFunc(s.definitions, func(d *crd) bool { return d.Name == name })
	}
	// Only the kustomization has the patches, such as those for conversion webhooks.
	if built, err := manifest.Read(filepath.Join(p.root, "config/crd")); err == nil {
		for _, d := range crdsOf(manifests{{objects: built}}) {
			s.CRDs, s.definitions = []string{"config/crd"}, append(s.definitions, d.value)
		}
	}
	var chosen []placed[crd]
	for _, d := range all {
		used := slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.APIGroups, d.value.Spec.Group) })
		if !known(d.value.Name) && (used || rank(d.path) == rank(all[0].path)) {
			chosen, s.definitions = append(chosen, d), append(s.definitions, d.value)
		}
	}
	// The last definition of a name is the one that stays, so the likeliest goes last.
	paths := p.gather(pathsOf(chosen))
	slices.SortStableFunc(paths, func(a, b string) int { return rank(b) - rank(a) })
	s.CRDs = append(paths, s.CRDs...)
	return nil
}

// gather names a directory in place of its files, where those are all of them,
// so that a kind that is added later is found too.
func (p *project) gather(paths []string) []string {
	var gathered []string
	for _, name := range paths {
		dir := path.Dir(name)
		entries, err := os.ReadDir(filepath.Join(p.root, dir))
		if err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(paths, path.Join(dir, e.Name())) }) {
			name = dir
		}
		gathered = append(gathered, name)
	}
	return slices.Compact(gathered)
}
