package launcher

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// defaultAccount is that of a pod which names none.
const defaultAccount = "default"

func policyOf(objects []manifest.Object) (*policy, error) {
	p := &policy{}
	for _, object := range objects {
		if err := p.add(object); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// appliesTo reports whether the API server takes a binding to name a service account.
func (b binding) appliesTo(namespace, account string) bool {
	return slices.ContainsFunc(b.Subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.UserKind:
			return s.Name == serviceaccount.MakeUsername(namespace, account)
		case rbacv1.GroupKind:
			return s.Name == user.AllAuthenticated || slices.Contains(serviceaccount.MakeGroupNames(namespace), s.Name)
		}
		return s.Name == account && (s.Namespace == namespace || s.Namespace == "" && b.Namespace == namespace)
	})
}

// boundTo gives the rules that the policy's bindings give a service account. Of the cluster's own roles it knows only cluster-admin.
func (p *policy) boundTo(namespace, account string) rights {
	granted := rights{}
	for _, b := range p.bindings {
		if !b.appliesTo(namespace, account) {
			continue
		}
		if all := []string{"*"}; b.RoleRef.Name == "cluster-admin" {
			granted[b.Namespace] = append(granted[b.Namespace], rbacv1.PolicyRule{Verbs: all, APIGroups: all, Resources: all})
		}
		for _, r := range p.roles {
			if r.isBoundBy(b) && (r.Kind == "ClusterRole" || r.Namespace == b.Namespace) {
				granted[b.Namespace] = append(granted[b.Namespace], p.rulesOf(r)...)
			}
		}
	}
	return granted
}

// awaitAggregation returns once the roles that are bound to the controller's account have
// the rules that the controller manager gathers for them from the installation's.
func (c *controller) awaitAggregation(ctx context.Context, installed *policy) error {
	for _, b := range installed.bindings {
		if b.RoleRef.Kind != "ClusterRole" || !b.appliesTo(c.namespace, c.account) {
			continue
		}
		err := awaitEffect(ctx, func(ctx context.Context) (bool, error) {
			stored, err := c.client.RbacV1().ClusterRoles().Get(ctx, b.RoleRef.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				c.replicas[0].note("%s binds it to the ClusterRole %s, which does not exist", b.position, b.RoleRef.Name)
				return true, nil
			}
			return err == nil && !slices.ContainsFunc(installed.rulesOf(role{ClusterRole: stored}), func(due rbacv1.PolicyRule) bool {
				return !slices.ContainsFunc(stored.Rules, func(rule rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(rule, due) })
			}), err
		})
		if err != nil {
			return fmt.Errorf("gather the rules of the ClusterRole %s: %w", b.RoleRef.Name, err)
		}
	}
	return nil
}
