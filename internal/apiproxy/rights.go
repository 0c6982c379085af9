package apiproxy

import (
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// impersonate gives a request the party's identity. Impersonation does not
// nest, so where the party asks to be someone else, the proxy checks that it may.
func (p *Proxy) impersonate(r *http.Request) *apierrors.StatusError {
	user := p.options.Impersonate
	if user.Name == "" {
		return nil
	}
	if r.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
		r.Header.Set(authenticationv1.ImpersonateUserHeader, user.Name)
		r.Header[authenticationv1.ImpersonateGroupHeader] = user.Groups
		return nil
	}
	for _, other := range impersonated(r.Header) {
		other.Verb = "impersonate"
		review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Name, Groups: append([]string{"system:authenticated"}, user.Groups...), ResourceAttributes: &other,
		}}
		at := p.upstream.url.JoinPath("apis/authorization.k8s.io/v1/subjectaccessreviews")
		if err := p.upstream.ask(r.Context(), http.MethodPost, at, &review, &review); err != nil {
			return unreachable(err)
		}
		if !review.Status.Allowed {
			return apierrors.NewForbidden(schema.GroupResource{Resource: other.Resource}, other.Name,
				fmt.Errorf("%s %q cannot impersonate resource %q in API group \"\"", "User", user.Name, other.Resource))
		}
	}
	return nil
}

// impersonated lists the user and the groups that a request asks to act as.
func impersonated(header http.Header) []authorizationv1.ResourceAttributes {
	name := header.Get(authenticationv1.ImpersonateUserHeader)
	others := []authorizationv1.ResourceAttributes{{Resource: "users", Name: name}}
	if account, ok := strings.CutPrefix(name, "system:serviceaccount:"); ok {
		others[0].Resource = "serviceaccounts"
		others[0].Namespace, others[0].Name, _ = strings.Cut(account, ":")
	}
	for _, group := range header.Values(authenticationv1.ImpersonateGroupHeader) {
		others = append(others, authorizationv1.ResourceAttributes{Resource: "groups", Name: group})
	}
	return others
}
