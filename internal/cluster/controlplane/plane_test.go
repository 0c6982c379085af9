package controlplane_test

import (
	"log"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
)

// ownMountsVariable is set in the process that tests full disks.
const ownMountsVariable = "SEATRIAL_TEST_OWN_MOUNTS"

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(20 * time.Second)
	planetest.Main(m, definition("Widget", "widgets"), withDefaultStatus(definition("Gadget", "gadgets")))
	// An etcd that crashes on a full disk cannot be stopped.
	if err := goleak.Find(); err != nil && os.Getenv(ownMountsVariable) == "" {
		log.Fatal(err)
	}
}

func definition(kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + ".example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
			}},
		},
	}
}

func clientOf(plane *controlplane.Plane) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(plane.Config())
}

func customObjects(plane *controlplane.Plane, plural, namespace string) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(plane.Config()).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: plural}).Namespace(namespace)
}

func customObject(kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: kind})
	object.SetName(name)
	return object
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// must takes the results of a call that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// record follows a plane until the test ends, and returns a function that gives all changes so far.
func record(t *testing.T, plane *controlplane.Plane, wants func(*history.Change) bool) func() []*history.Change {
	var mu sync.Mutex
	var changes []*history.Change
	t.Cleanup(plane.Follow(wants, func(change *history.Change) {
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, change)
	}))
	return func() []*history.Change {
		must(plane.Sync(t.Context()))
		mu.Lock()
		defer mu.Unlock()
		return changes
	}
}

// collectsChildrenOf checks that the garbage collector knows a custom kind.
func collectsChildrenOf(t *testing.T, plane *controlplane.Plane, namespace, kind, plural string) {
	g, ctx := NewWithT(t), t.Context()
	owners, configMaps := customObjects(plane, plural, namespace), clientOf(plane).CoreV1().ConfigMaps(namespace)
	owner := must(owners.Create(ctx, customObject(kind, "owner"), metav1.CreateOptions{}))
	child := configMap("child")
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
	must(configMaps.Create(ctx, child, metav1.CreateOptions{}))
	// In the foreground, the owner goes only if the collector watches its kind.
	g.Expect(owners.Delete(ctx, "owner", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)})).To(Succeed())
	g.Eventually(func() []unstructured.Unstructured { return must(owners.List(ctx, metav1.ListOptions{})).Items }).Should(BeEmpty())
	g.Eventually(func() error {
		_, err := configMaps.Get(ctx, "child", metav1.GetOptions{})
		return err
	}).Should(MatchError(ContainSubstring("not found")))
}

func TestDeletingACustomOwnerCollectsItsChildren(t *testing.T) {
	t.Parallel()
	collectsChildrenOf(t, planetest.Plane(t), planetest.Namespace(t), "Widget", "widgets")
}

func TestAFollowerGetsWhatExistsAndThenEveryChangeInOrder(t *testing.T) {
	t.Parallel()
	g, ctx, plane, namespace := NewWithT(t), t.Context(), planetest.Plane(t), planetest.Namespace(t)
	configMaps := clientOf(plane).CoreV1().ConfigMaps(namespace)
	must(configMaps.Create(ctx, configMap("old"), metav1.CreateOptions{}))
	must(plane.Sync(ctx))
	changes := record(t, plane, func(c *history.Change) bool { return c.Namespace == namespace && (c.Name == "old" || c.Name == "new") })

	must(customObjects(plane, "widgets", namespace).Create(ctx, customObject("Widget", "new"), metav1.CreateOptions{}))
	edited := configMap("old")
	edited.Data = map[string]string{"k": "v"}
	edited = must(configMaps.Update(ctx, edited, metav1.UpdateOptions{}))
	g.Expect(configMaps.Delete(ctx, "old", metav1.DeleteOptions{})).To(Succeed())

	var seen []string
	for _, change := range changes() {
		seen = append(seen, string(change.Type)+" "+change.Resource+" "+change.String())
	}
	g.Expect(seen).To(Equal([]string{
		"existing configmaps configmap/old", "created widgets widget/new", "updated configmaps configmap/old", "deleted configmaps configmap/old",
	}))
	var updated, deleted corev1.ConfigMap
	g.Expect(changes()[2].Decode(&updated)).To(Succeed())
	g.Expect(changes()[3].Decode(&deleted)).To(Succeed())
	g.Expect(updated.ResourceVersion).To(Equal(edited.ResourceVersion))
	g.Expect(deleted.Data).To(Equal(edited.Data))
}
