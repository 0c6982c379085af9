package controlplane_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
)

func withDefaultStatus(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	version := &crd.Spec.Versions[0]
	version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	must(0, yaml.UnmarshalStrict([]byte(`
status:
  type: object
  default: {parts: [{}]}
  properties:
    phase: {type: string, default: New}
    note: {type: string}
    parts: {type: array, items: {type: object, properties: {count: {type: integer, default: 1}}}}
`), &version.Schema.OpenAPIV3Schema.Properties))
	return crd
}

func TestTheFeedShowsEveryKindAsTheAPIServerServesIt(t *testing.T) {
	t.Parallel()
	g, ctx, plane, namespace := NewWithT(t), t.Context(), planetest.Plane(t), planetest.Namespace(t)
	config := plane.Config()
	config.WarningHandler = rest.NoWarnings{}
	objects := must(client.New(config, client.Options{}))
	changes := record(t, plane, func(*history.Change) bool { return true })
	expectInFeed := func(served *unstructured.Unstructured) {
		kind := served.GroupVersionKind()
		for _, change := range changes() {
			if seen := must(change.Unstructured()); change.UID == string(served.GetUID()) && seen.GetResourceVersion() == served.GetResourceVersion() {
				g.Expect(cmp.Diff(served, seen)).To(BeEmpty(), kind.Kind)
				g.Expect(change.Key).To(Equal(history.Key{Group: kind.Group, Kind: kind.Kind, Namespace: served.GetNamespace(), Name: served.GetName()}))
				g.Expect(change.Resource).To(Equal(must(objects.RESTMapper().RESTMapping(kind.GroupKind())).Resource.Resource))
				return
			}
		}
		t.Errorf("the feed lacks the %s", kind.Kind)
	}

	var created []*unstructured.Unstructured
	g.Expect(yaml.Unmarshal([]byte(strings.ReplaceAll(string(must(os.ReadFile("testdata/kinds.yaml"))), "$NS", namespace)), &created)).To(Succeed())
	for _, object := range created {
		object.SetName(namespace)
		object.SetNamespace(namespace)
		object.SetLabels(map[string]string{history.RunLabel: namespace})
		g.Expect(objects.Create(ctx, object)).To(Succeed())
		expectInFeed(object)
	}
	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	g.Expect(objects.Get(ctx, client.ObjectKey{Name: "gadgets.example.com"}, crd)).To(Succeed())
	expectInFeed(crd)
}
