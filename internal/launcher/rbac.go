package launcher

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// markerGroup has no resources. A rule about it shows when a role has come into effect.
const markerGroup = "harness.seatrial.dev"

// grantRoles gives the controller's service account the rights in its `rbac`, and returns once
// those and the ones that the installation binds to it are in effect.
func (c *controller) grantRoles(ctx context.Context) (apiproxy.User, error) {
	granted := rights{}
	if len(c.spec.RBAC) > 0 {
		policy, err := readPolicy(c.spec.RBAC)
		if err != nil {
			return apiproxy.User{}, err
		}
		granted, err = policy.rights(c.account, c.options.Namespace, func(b binding) ([]rbacv1.PolicyRule, error) { return c.builtInRules(ctx, b) })
		if err != nil {
			return apiproxy.User{}, err
		}
	}
	c.rules = granted.all()
	if own := granted[c.options.Namespace]; c.namespace != c.options.Namespace {
		granted[c.namespace] = append(granted[c.namespace], own...)
	}
	if c.spec.Workload != nil {
		installed, err := policyOf(c.workload.installation)
		if err == nil {
			err = c.awaitAggregation(ctx, installed)
		}
		if err != nil {
			return apiproxy.User{}, err
		}
		c.rules = append(c.rules, installed.boundTo(c.namespace, c.account).all()...)
		// The authorizer learns of each kind's objects in order, so even an empty grant shows that it has those before it.
		for _, namespace := range []string{everywhere, c.namespace} {
			granted[namespace] = slices.Clip(granted[namespace])
		}
	}
	if err := c.grant(ctx, c.namespace, c.account, granted); apierrors.IsInvalid(err) {
		return apiproxy.User{}, c.rolesPosition().Errorf("%w", err)
	} else if err != nil {
		return apiproxy.User{}, err
	}
	return apiproxy.User{Name: serviceaccount.MakeUsername(c.namespace, c.account)}, nil
}

// rolesPosition is where the scenario limits the controller's rights.
func (c *controller) rolesPosition() source.Position {
	if len(c.spec.RBAC) > 0 {
		return c.spec.RBAC[0].Position
	}
	return c.spec.Workload.Position
}

// builtInRules gives the rules of a role that the cluster has already, such as system:auth-delegator.
func (l *Launcher) builtInRules(ctx context.Context, b binding) (rules []rbacv1.PolicyRule, err error) {
	if b.RoleRef.Kind == "ClusterRole" {
		var found *rbacv1.ClusterRole
		if found, err = l.client.RbacV1().ClusterRoles().Get(ctx, b.RoleRef.Name, metav1.GetOptions{}); err == nil {
			return found.Rules, nil
		}
	} else {
		var found *rbacv1.Role
		if found, err = l.client.RbacV1().Roles(metav1.NamespaceSystem).Get(ctx, b.RoleRef.Name, metav1.GetOptions{}); err == nil {
			return found.Rules, nil
		}
	}
	if apierrors.IsNotFound(err) {
		// As in a cluster, a binding to a role that does not exist grants nothing.
		return nil, nil
	}
	return nil, fmt.Errorf("%s: look up the role %s: %w", b.position, b.RoleRef.Name, err)
}

// grant gives rights to a service account in the namespace home, and returns once they are in effect.
func (l *Launcher) grant(ctx context.Context, home, account string, granted rights) error {
	meta := l.ownMeta(fmt.Sprintf("%s:%s:%d", l.options.Namespace, account, l.grants.Add(1)))
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: account}}
	var markers []authorizationv1.ResourceAttributes
	for _, namespace := range slices.Sorted(maps.Keys(granted)) {
		marker := authorizationv1.ResourceAttributes{
			Verb: "get", Group: markerGroup, Resource: "grants", Namespace: namespace, Name: meta.Name + ":" + namespace,
		}
		rules := append(slices.Clone(granted[namespace]), rbacv1.PolicyRule{
			Verbs: []string{marker.Verb}, APIGroups: []string{marker.Group}, Resources: []string{marker.Resource}, ResourceNames: []string{marker.Name},
		})
		var err error
		if namespace == everywhere {
			err = l.bindEverywhere(ctx, meta, rules, subjects)
		} else if err = l.bindIn(ctx, namespace, meta, rules, subjects); apierrors.IsNotFound(err) {
			continue // The files name a namespace, such as kubebuilder's "system", that the run's stands for.
		}
		if err != nil {
			return fmt.Errorf("grant roles to %s: %w", account, err)
		}
		markers = append(markers, marker)
	}

	user := serviceaccount.MakeUsername(home, account)
	for _, marker := range markers {
		err := awaitEffect(ctx, func(ctx context.Context) (bool, error) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &marker}}
			review, err := l.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, creation)
			return err == nil && review.Status.Allowed, err
		})
		if err != nil {
			return fmt.Errorf("grant roles to %s: %w", account, err)
		}
	}
	return nil
}

func (l *Launcher) bindEverywhere(ctx context.Context, meta metav1.ObjectMeta, rules []rbacv1.PolicyRule, subjects []rbacv1.Subject) error {
	rbac := l.client.RbacV1()
	if _, err := rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, creation); err != nil {
		return err
	}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name}
	_, err := rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, creation)
	return err
}

func (l *Launcher) bindIn(ctx context.Context, namespace string, meta metav1.ObjectMeta, rules []rbacv1.PolicyRule, subjects []rbacv1.Subject) error {
	roles, bindings := l.client.RbacV1().Roles(namespace), l.client.RbacV1().RoleBindings(namespace)
	if namespace != l.options.Namespace {
		// Admission would wait to see whether a missing namespace appears.
		if _, err := l.client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}); err != nil {
			return err
		}
		l.removeAtClose(roles.Delete, meta.Name)
		l.removeAtClose(bindings.Delete, meta.Name)
	}
	if _, err := roles.Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: rules}, creation); err != nil {
		return err
	}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}
	_, err := bindings.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, creation)
	return err
}

// removeAtClose is for an object in another namespace, which the run's purge leaves.
func (l *Launcher) removeAtClose(remove func(context.Context, string, metav1.DeleteOptions) error, name string) {
	if l.options.Isolated {
		return
	}
	l.atClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), expiryLimit)
		defer cancel()
		if err := remove(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

// forbidden fails the run for a request that the controller's roles do not allow.
func (r *replica) forbidden(request *history.Request, message string) {
	verb, resource := request.Verb, path.Join(request.Resource, request.Subresource)
	if request.Group != "" {
		resource = path.Join(request.Resource+"."+request.Group, request.Subresource)
	}
	details := []string{message}
	switch elsewhere := request.Namespace != "" && request.Namespace != r.options.Namespace; {
	case r.spec.Workload != nil && elsewhere && !r.options.Isolated:
		details = append(details, "if it takes "+request.Namespace+" for its own namespace, set `isolation: cluster`, under which the installation stays in the namespace that it names")
	case r.spec.Workload != nil:
		details = append(details, "it has the roles that `install` binds to the service account "+r.account+" in "+r.namespace)
	case elsewhere:
		details = append(details, "if it takes "+request.Namespace+" for its own namespace, give it ${{ ns }} or name its manifests in `deployment`")
	}
	r.fail(&check.Violation{
		Position: r.rolesPosition(),
		Message:  fmt.Sprintf("the roles of %s do not allow it to %s %s", r.party, verb, resource),
		Details:  details,
	})
}
