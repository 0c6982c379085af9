// Package kinds resolves the kinds that scenarios name, as kubectl would, and
// gives the shape of each.
package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/check"
)

// lookUpTimeout keeps a frozen API server from holding a look-up for ever.
const lookUpTimeout = 30 * time.Second

// Catalog knows the kinds of one API server. It is safe for concurrent use.
type Catalog struct {
	discovery *discovery.DiscoveryClient
	crds      apiextensions.CustomResourceDefinitionInterface

	mu     sync.Mutex
	served []served
	// versions holds each CRD's versions, by its name.
	versions map[string][]apiextensionsv1.CustomResourceDefinitionVersion
	resolved map[string]check.Kind
}

// served is a resource at one version, in the server's order of preference.
type served struct {
	groupVersion schema.GroupVersion
	metav1.APIResource
}

// New returns a catalog that asks the server only when it must.
func New(config *rest.Config) (*Catalog, error) {
	config = rest.CopyConfig(config)
	config.Timeout = lookUpTimeout
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	extensions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Catalog{discovery: discoveryClient, crds: extensions.CustomResourceDefinitions(), resolved: map[string]check.Kind{}}, nil
}

// UnknownError says that the server has no such kind.
type UnknownError struct{ word, hint string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("the API server has no kind %q%s", e.word, e.hint)
}

// Resolve takes a kind, plural, singular or short name, with or without its group.
func (c *Catalog) Resolve(word string) (check.Kind, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind, known := c.resolved[word]; known {
		return kind, nil
	}
	found, err := c.find(word, hintKnown(word), func(s served) bool { return s.answersTo(word) })
	if err != nil {
		return check.Kind{}, err
	}
	c.resolved[word] = c.describe(found)
	return c.resolved[word], nil
}

// Resource says where objects of one exact version are written, and whether they have a namespace.
func (c *Catalog) Resource(gvk schema.GroupVersionKind) (schema.GroupVersionResource, bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var remedy string
	if !c.serves(gvk.GroupKind()) {
		remedy = hintKnown(gvk.Kind + "." + gvk.Group)
	}
	found, err := c.find(gvk.Kind, remedy, func(s served) bool { return s.groupVersion == gvk.GroupVersion() && s.Kind == gvk.Kind })
	if unknown, ok := err.(*UnknownError); ok { //nolint:errorlint // find returns it bare
		unknown.hint = " in " + gvk.GroupVersion().String() + unknown.hint
	}
	return found.groupVersion.WithResource(found.Name), found.Namespaced, err
}

func (c *Catalog) serves(kind schema.GroupKind) bool {
	return slices.ContainsFunc(c.served, func(s served) bool { return s.groupVersion.Group == kind.Group && s.Kind == kind.Kind })
}

// Load asks the server for its kinds now: before any step has to wait for that,
// or because a CRD has changed.
func (c *Catalog) Load() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.load()
}

// find looks again before it gives up, since CRDs come at any time. A remedy takes the place of a guess.
func (c *Catalog) find(word, remedy string, wanted func(served) bool) (served, error) {
	if i := slices.IndexFunc(c.served, wanted); i >= 0 {
		return c.served[i], nil
	}
	if err := c.load(); err != nil {
		return served{}, err
	}
	if i := slices.IndexFunc(c.served, wanted); i >= 0 {
		return c.served[i], nil
	}
	return served{}, &UnknownError{word: word, hint: cmp.Or(remedy, c.hint(word))}
}

func (c *Catalog) hint(word string) string {
	var names []string
	for _, s := range c.served {
		if s.Kind == word {
			return "; it has one in " + s.groupVersion.String()
		}
		names = append(names, strings.ToLower(s.Kind), s.Name)
	}
	return cmp.Or(check.Suggest(word, names), "; if it is a custom resource, name its definition under crds")
}

func (c *Catalog) load() error {
	groups, lists, err := c.discovery.ServerGroupsAndResources()
	// An aggregated API that is down must not hide the rest.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return fmt.Errorf("list the API server's kinds: %w", err)
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	c.served = nil
	clear(c.resolved)
	for _, group := range groups {
		for _, version := range group.Versions {
			for _, resource := range byVersion[version.GroupVersion] {
				if !strings.Contains(resource.Name, "/") {
					c.served = append(c.served, served{schema.GroupVersion{Group: group.Name, Version: version.Version}, resource})
				}
			}
		}
	}
	return c.addCustom()
}

// addCustom reads the CRDs themselves: they hold the schemas, and discovery
// lists a new one only a moment after it is established.
func (c *Catalog) addCustom() error {
	list, err := c.crds.List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("list CRDs: %w", err)
	}
	c.versions = map[string][]apiextensionsv1.CustomResourceDefinitionVersion{}
	wellKnown := map[string]int{}
	for _, crd := range list.Items {
		if crd.Labels[knownLabel] != "" {
			wellKnown[crd.Name] = 1
		}
		c.versions[crd.Name] = crd.Spec.Versions
		for _, version := range crd.Spec.Versions {
			names := crd.Spec.Names
			if version.Served {
				c.served = append(c.served, served{schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}, metav1.APIResource{
					Name: names.Plural, SingularName: names.Singular, Kind: names.Kind, ShortNames: names.ShortNames,
					Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
				}})
			}
		}
	}
	// A word for both a kind of the user's and a well-known one means the user's.
	slices.SortStableFunc(c.served, func(a, b served) int {
		return wellKnown[a.Name+"."+a.groupVersion.Group] - wellKnown[b.Name+"."+b.groupVersion.Group]
	})
	return nil
}

func (s served) answersTo(word string) bool {
	name, qualifier, qualified := strings.Cut(strings.ToLower(word), ".")
	group := strings.TrimPrefix(qualifier, s.groupVersion.Version+".")
	if qualified && group != s.groupVersion.Group && qualifier != s.groupVersion.Version && !strings.HasPrefix(s.groupVersion.Group, group+".") {
		return false
	}
	return name == s.Name || name == s.SingularName || strings.EqualFold(name, s.Kind) || slices.Contains(s.ShortNames, name)
}

// describe gives the kind as etcd holds it, which is how the history shows it.
func (c *Catalog) describe(found served) check.Kind {
	kind := check.Kind{GroupVersionKind: found.groupVersion.WithKind(found.Kind), Resource: found.Name, Namespaced: found.Namespaced}
	if kind.Group == "events.k8s.io" {
		kind.Group, kind.Version = "", "v1"
	}
	kind.Shape = builtInShape(kind.GroupVersionKind)
	for _, version := range c.versions[found.Name+"."+kind.Group] {
		if version.Storage && version.Schema != nil {
			kind.Shape = customShape(version.Schema.OpenAPIV3Schema, true)
		}
		if version.Storage && version.Served {
			kind.Version = version.Name
		}
	}
	return kind
}
