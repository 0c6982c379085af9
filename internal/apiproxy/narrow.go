package apiproxy

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/history"
)

// narrow confines a call to the run, or says why it is refused.
func (p *Proxy) narrow(c *call) *apierrors.StatusError {
	if c.stores() && p.writesOutside(c) {
		if p.options.OnClusterWrite != nil {
			request := c.Request
			request.Code = http.StatusForbidden
			p.options.OnClusterWrite(&request)
		}
		return apierrors.NewForbidden(c.groupResource(), c.Name,
			errors.New("this run shares its control plane and may write only in its own namespace; set `isolation: cluster`"))
	}
	if c.Namespace != "" || (c.Verb != "list" && c.Verb != "watch") {
		return nil
	}

	namespaced, err := p.upstream.isNamespaced(c.out.Context(), c.groupResource().WithVersion(c.version))
	if err != nil {
		return unreachable(err)
	}
	if !namespaced {
		// No selector says "has no such label, or has this value", so the reply is filtered.
		c.hideOthers = true
		if c.query.Get("includeObject") == "None" {
			c.setQuery("includeObject", "Metadata")
		}
		return nil
	}
	// The API server reads a first page with such a selector from the namespace, and
	// makes its token relative to that, but would look for the next page among all.
	if c.query.Get("continue") != "" {
		parent, resource := path.Split(strings.TrimSuffix(c.out.URL.Path, "/"))
		c.out.URL.Path, c.out.URL.RawPath = path.Join(parent, "namespaces", p.options.Namespace, resource), ""
		return nil
	}
	// With a selector, unlike a namespace in the path, RBAC still asks for the
	// cluster-wide right that the request would need in a real cluster.
	selector := "metadata.namespace=" + p.options.Namespace
	if own := c.query.Get("fieldSelector"); own != "" {
		selector += "," + own
	}
	c.setQuery("fieldSelector", selector)
	return nil
}

// writesOutside reports whether a write would change what other runs see.
func (p *Proxy) writesOutside(c *call) bool {
	switch {
	case c.DryRun, c.Namespace == p.options.Namespace:
		return false
	case c.Group == "authentication.k8s.io", c.Group == "authorization.k8s.io":
		return false // Reviews are questions; nothing is stored.
	case c.Group == "" && c.Resource == "namespaces":
		return c.Name != p.options.Namespace
	}
	// An event about a cluster-scoped object goes to the default namespace, and disturbs nobody.
	return !isEvents(c.Group, c.Resource) || strings.HasPrefix(c.Namespace, history.RunNamespacePrefix)
}

// belongsToAnother reports whether a cluster-scoped object is another run's.
func (p *Proxy) belongsToAnother(meta objectMeta) bool {
	run, ok := meta.Labels[history.RunLabel]
	return ok && run != p.options.Namespace
}

// hideOthers takes other runs' objects out of a list. A page may come out short
// or empty, as it may when the API server itself filters.
func (p *Proxy) hideOthers(response *http.Response) error {
	body, err := buffer(response)
	if err != nil || len(body) == 0 {
		return err
	}
	if body, err = filterList(body, p.belongsToAnother); err != nil {
		return fmt.Errorf("filter a list: %w", err)
	}
	setBody(response, body)
	return nil
}
