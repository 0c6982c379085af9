package scaffold

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

type crd = apiextensionsv1.CustomResourceDefinition

// setup is what setup.tmpl words. Its paths are relative to the project.
type setup struct {
	installation
	// CRDs and Webhooks are those that the installation lacks.
	CRDs, Webhooks, KnownCRDs []string
	// Controllers begin with the operator.
	Controllers []*controller
	// Isolation says why runs cannot share a control plane, if they cannot.
	Isolation string

	// definitions are the project's own CRDs, and others those that it only uses.
	definitions, others []*crd
	// skipped are the controllers' init containers, which do not run.
	skipped []string
	remarks
}

func (s *setup) operator() *controller { return s.Controllers[0] }

func (s *setup) findings() []Finding {
	var workloads, mains []string
	for _, c := range s.Controllers {
		workloads, mains = append(workloads, c.Workload), append(mains, c.Main)
	}
	return []Finding{
		{"installs", s.names()}, {"workload", workloads}, {"main package", slices.Compact(mains)},
		{"CRDs", s.CRDs}, {"roles", s.operator().Roles}, {"webhooks", s.Webhooks},
	}
}

// setups gives one for each installation that deploys a controller, the likeliest first. Each is rendered when it is asked for.
func (p *project) setups(unrendered func(installation, error)) iter.Seq[*setup] {
	return func(yield func(*setup) bool) {
		for _, i := range p.installations() {
			if err := p.render(&i); err != nil {
				unrendered(i, err)
			} else if s := p.installed(i); s != nil && !yield(s) {
				return
			}
		}
	}
}

// likeliestSetup is made of the project's parts if no installation deploys a controller.
func (p *project) likeliestSetup() (*setup, error) {
	generated := slices.ContainsFunc(p.crds, func(d placed[crd]) bool { return rank(d.path) < auxiliary })
	if slices.Contains(p.files, "config/crd/kustomization.yaml") && !generated {
		return nil, errors.New("config/crd holds no apiextensions.k8s.io/v1 CustomResourceDefinition: run `make manifests` first")
	}
	for s := range p.setups(func(i installation, err error) {
		p.notef("%s is passed over, since it does not render; to deploy by it, put it under `install` with what it lacks: %v", i.names()[0], err)
	}) {
		return s, nil
	}
	if len(p.mains) == 0 && p.sdkProgram() == "" {
		return nil, errors.New(strings.Join(append([]string{fmt.Sprintf("%s has no Go main package, no watches.yaml and nothing that deploys a controller: "+
			"run init in the root of an operator project, or write a Setup that starts the controller by its `command`", p.root)}, p.notes...), "\n"))
	}
	return p.assembled(), nil
}

// installed returns nil if the installation deploys nothing that has rights.
func (p *project) installed(i installation) *setup {
	s := &setup{installation: i}
	for _, d := range crdsOf(i.rendered) {
		s.definitions = append(s.definitions, d.value)
	}
	workloads := workloadsOf(i.rendered, s.definitions)
	if len(workloads) == 0 || !workloads[0].bound {
		return nil
	}
	var rules []rbacv1.PolicyRule
	hooks := manifest.Webhooks(i.rendered.objects())
	for at, w := range workloads {
		name := "operator"
		if at > 0 {
			isCalled := slices.ContainsFunc(hooks, func(h manifest.Webhook) bool { return h.Workload != nil && h.Workload.GetName() == w.name })
			if _, named := p.mainOf(w.container); !named && !isCalled {
				s.notef("%s runs as a stub, since no main package is known to be its program; to run it, add a controller with `workload: %[1]s`", w.name)
				continue
			}
			if name = w.name; name == "operator" {
				name = "operator-2"
			}
		}
		s.skipped = append(s.skipped, w.initContainers...)
		c := p.controllerOf(name, w.container, &s.remarks)
		if c.Workload = w.name; p.NoPodFiles {
			c.outsidePod(len(webhooksOf(i.rendered)) > 0 && c.code.servesWebhooks())
		}
		s.Controllers, rules = append(s.Controllers, c), append(rules, w.rules...)
	}
	p.complete(s, rules)
	return s
}

// assembled is for a project that has no whole installation.
func (p *project) assembled() *setup {
	s := &setup{}
	own := slices.DeleteFunc(slices.Clone(p.manifests), func(f file) bool { return rank(f.path) == auxiliary })
	var deployed workload
	if workloads := workloadsOf(own, nil); len(workloads) > 0 && operatorName.MatchString(workloads[0].name) {
		deployed = workloads[0]
	}
	c := p.controllerOf("operator", deployed.container, &s.remarks)
	s.Controllers = []*controller{c}
	if c.Deployment = deployed.path; c.Deployment == "" {
		s.notef("no Deployment is found, so the operator has none of its arguments or variables: give those that it needs as `args` and `env`")
		c.InCluster = c.code.needsPod()
		for _, name := range []string{"WATCH_NAMESPACE", "POD_NAMESPACE", "OPERATOR_NAMESPACE"} {
			if c.code.texts[name] {
				c.Env[name] = "${{ ns }}"
			}
		}
	}
	if c.code.servesWebhooks() {
		s.Webhooks = pathsOf(likeliest(webhooksOf(own)))
		c.ServesWebhooks = true
	}
	c.outsidePod(c.ServesWebhooks)

	// kubebuilder scaffolds roles for the operator's users beside its own.
	roles := likeliest(objectsOf(own, func(r *rbacv1.ClusterRole) bool {
		return len(r.Rules) > 0 && !slices.ContainsFunc([]string{"-admin-role", "-editor-role", "-viewer-role"}, func(suffix string) bool { return strings.HasSuffix(r.Name, suffix) })
	}, "ClusterRole", "Role"))
	bindings := likeliest(objectsOf(own, func(b *rbacv1.RoleBinding) bool { return len(b.Subjects) > 0 }, "ClusterRoleBinding", "RoleBinding"))
	c.Roles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(pathsOf(roles), pathsOf(bindings)))))
	if len(c.Roles) == 0 {
		s.notef("no role is found, so the operator has every right: name its roles in `rbac`")
	}
	var rules []rbacv1.PolicyRule
	for _, role := range roles {
		rules = append(rules, role.value.Rules...)
	}
	p.complete(s, rules)
	return s
}

func webhooksOf(files manifests) []placed[admissionv1.ValidatingWebhookConfiguration] {
	return objectsOf(files, func(c *admissionv1.ValidatingWebhookConfiguration) bool {
		return len(c.Webhooks) > 0 && len(c.Webhooks[0].Rules) > 0
	}, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
}

// complete adds what the operator's rights show that it expects of a cluster.
func (p *project) complete(s *setup, rules []rbacv1.PolicyRule) {
	p.findCRDs(s, rules)
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			verbs := []string{"create"}
			if strings.HasSuffix(resource, "webhookconfigurations") || resource == "customresourcedefinitions" {
				// A run works that out for itself from an installation.
				if verbs = append(verbs, "update", "patch"); s.operator().Workload != "" {
					continue
				}
			}
			// A scaffolded role may create the operator's own kinds, though the operator does not.
			own := slices.ContainsFunc(s.definitions, func(d *crd) bool { return d.Spec.Names.Plural == resource })
			if s.Isolation == "" && !own && kinds.IsClusterScoped(resource, nil) && allows([]rbacv1.PolicyRule{rule}, resource, verbs...) {
				s.Isolation = "The operator may write " + resource + ", which are cluster-scoped."
			}
		}
	}
}

func crdsOf(files manifests) []placed[crd] {
	return objectsOf(files, func(d *crd) bool {
		return d.APIVersion == apiextensionsv1.SchemeGroupVersion.String() && d.Spec.Group != "" && len(d.Spec.Versions) > 0
	}, "CustomResourceDefinition")
}

// findCRDs adds the project's own CRDs if the installation has none, and those of others that the operator has rights to.
func (p *project) findCRDs(s *setup, rules []rbacv1.PolicyRule) {
	lacksOwn := len(s.definitions) == 0
	var generated []string
	// Only the kustomization has the patches, such as those for conversion webhooks.
	if lacksOwn && manifest.Kustomizes(p.locate("config/crd")) {
		built, _ := manifest.Read(p.locate("config/crd"))
		for _, d := range crdsOf(manifests{{objects: built}}) {
			generated, s.definitions = []string{"config/crd"}, append(s.definitions, d.value)
		}
	}
	for _, group := range known.Groups() {
		// An operator that finds OpenShift's kinds takes the cluster for OpenShift.
		uses := namesGroup(rules, group) && !strings.HasSuffix(group, ".openshift.io") ||
			slices.ContainsFunc(s.rendered.objects(), func(o manifest.Object) bool { return o.GroupVersionKind().Group == group })
		// A run has cert-manager wherever it is used.
		if uses && group != known.CertManager && !p.defines(s, group) {
			s.KnownCRDs = append(s.KnownCRDs, group)
		}
	}
	all := p.crds
	var chosen []placed[crd]
	for _, d := range all {
		group := d.value.Spec.Group
		switch {
		case slices.ContainsFunc(slices.Concat(s.definitions, s.others), func(taken *crd) bool { return taken.Name == d.value.Name }):
		case slices.Contains(known.Groups(), group) && !p.defines(s, group):
		case lacksOwn && rank(d.path) == rank(all[0].path) && rank(d.path) < auxiliary:
			chosen, s.definitions = append(chosen, d), append(s.definitions, d.value)
		case namesGroup(rules, group):
			chosen, s.others = append(chosen, d), append(s.others, d.value)
		}
	}
	// The last definition of a name is the one that stays, so the likeliest goes last.
	paths := p.gather(pathsOf(chosen))
	slices.SortStableFunc(paths, func(a, b string) int { return rank(b) - rank(a) })
	s.CRDs = append(paths, generated...)
}

// defines reports whether a group is the project's own.
func (p *project) defines(s *setup, group string) bool {
	return slices.ContainsFunc(s.definitions, func(d *crd) bool { return d.Spec.Group == group }) ||
		slices.ContainsFunc(p.crds, func(d placed[crd]) bool {
			return d.value.Spec.Group == group && strings.HasPrefix(d.path, "config/crd/bases/")
		})
}

// gather names a directory in place of its files, where those are all of them,
// so that one that is added later is found too.
func (p *project) gather(paths []string) []string {
	var gathered []string
	for _, name := range paths {
		dir := path.Dir(name)
		entries, err := os.ReadDir(p.locate(dir))
		if err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(paths, path.Join(dir, e.Name())) }) {
			name = dir
		}
		gathered = append(gathered, name)
	}
	return slices.Compact(gathered)
}
