package launcher

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// role is a Role or a ClusterRole from a controller's `rbac`.
type role struct {
	*rbacv1.ClusterRole
	// needsBinding is set for a role that came with bindings. kubebuilder's
	// config/rbac holds roles for people beside the controller's own.
	needsBinding bool
}

// binding is a RoleBinding or a ClusterRoleBinding.
type binding struct {
	*rbacv1.RoleBinding
	position source.Position
}

// policy is all that a controller's `rbac` holds.
type policy struct {
	roles    []role
	bindings []binding
}

func readPolicy(paths []scenario.Path) (*policy, error) {
	p := &policy{}
	for _, path := range paths {
		objects, err := path.Objects()
		if err != nil {
			return nil, err
		}
		rolesBefore, bindingsBefore := len(p.roles), len(p.bindings)
		for _, object := range objects {
			if err := p.add(object); err != nil {
				return nil, err
			}
		}
		for at := rolesBefore; at < len(p.roles); at++ {
			p.roles[at].needsBinding = len(p.bindings) > bindingsBefore
		}
	}
	if len(p.roles)+len(p.bindings) == 0 {
		return nil, paths[0].Position.Errorf("`rbac` holds no Role or ClusterRole")
	}
	return p, nil
}

func (p *policy) add(object manifest.Object) error {
	if object.GroupVersionKind().Group != rbacv1.GroupName {
		return nil
	}
	switch object.GetKind() {
	case "Role", "ClusterRole":
		decoded, err := manifest.As[rbacv1.ClusterRole](object)
		p.roles = append(p.roles, role{ClusterRole: decoded})
		return err
	case "RoleBinding", "ClusterRoleBinding":
		decoded, err := manifest.As[rbacv1.RoleBinding](object)
		p.bindings = append(p.bindings, binding{decoded, object.Position})
		return err
	}
	return nil
}

// everywhere is the key of cluster-wide rules in rights.
const everywhere = ""

// rights are rules by the namespace in which they hold.
type rights map[string][]rbacv1.PolicyRule

func (r rights) all() []rbacv1.PolicyRule { return slices.Concat(slices.Collect(maps.Values(r))...) }

// rights gives what the policy grants to a service account that runs in the
// namespace home, whichever namespace the files meant it for. If no binding names
// that account, those of every account count. builtIn looks up a role that the files lack.
func (p *policy) rights(account, home string, builtIn func(binding) ([]rbacv1.PolicyRule, error)) (rights, error) {
	granted := rights{}
	grant := func(clusterWide bool, namespace string, rules []rbacv1.PolicyRule) {
		if clusterWide {
			granted[everywhere] = append(granted[everywhere], rules...)
			return
		}
		rules = slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool { return len(rule.NonResourceURLs) > 0 })
		granted[home] = append(granted[home], rules...)
		if namespace != "" && namespace != home {
			granted[namespace] = append(granted[namespace], rules...)
		}
	}

	for _, r := range p.roles {
		if !r.needsBinding && !slices.ContainsFunc(p.bindings, r.isBoundBy) {
			grant(r.Kind == "ClusterRole", r.Namespace, p.rulesOf(r))
		}
	}
	if !slices.ContainsFunc(p.bindings, func(b binding) bool { return b.binds(account) }) {
		account = ""
	}
	for _, b := range p.bindings {
		if !b.binds(account) {
			continue
		}
		var rules []rbacv1.PolicyRule
		found := false
		for _, r := range p.roles {
			if r.isBoundBy(b) {
				rules, found = append(rules, p.rulesOf(r)...), true
			}
		}
		if !found {
			var err error
			if rules, err = builtIn(b); err != nil {
				return nil, err
			}
		}
		grant(b.Kind == "ClusterRoleBinding", b.Namespace, rules)
	}
	return granted, nil
}

// rulesOf includes those of the roles that a ClusterRole aggregates.
func (p *policy) rulesOf(r role) []rbacv1.PolicyRule {
	rules := slices.Clone(r.Rules)
	if r.AggregationRule == nil {
		return rules
	}
	for _, written := range r.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, other := range p.roles {
			if err == nil && other.Kind == "ClusterRole" && selector.Matches(labels.Set(other.Labels)) {
				rules = append(rules, other.Rules...)
			}
		}
	}
	return rules
}

func (r role) isBoundBy(b binding) bool { return b.RoleRef.Kind == r.Kind && b.RoleRef.Name == r.Name }

// binds reports whether a binding names a service account; any, if account is empty.
func (b binding) binds(account string) bool {
	return slices.ContainsFunc(b.Subjects, func(s rbacv1.Subject) bool {
		return s.Kind == rbacv1.ServiceAccountKind && (account == "" || s.Name == account)
	})
}

func anyOf(list []string, wanted ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
}
