package controlplane_test

import (
	"fmt"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
)

// mentions lists the objects in etcd that have a namespace's name anywhere in them.
func mentions(t *testing.T, plane *controlplane.Plane, namespace string) []string {
	must(plane.Sync(t.Context()))
	var found []string
	plane.Follow(
		func(c *history.Change) bool {
			return c.Type == history.Existing && must(ContainSubstring(namespace).Match(string(c.Object)))
		},
		func(c *history.Change) { found = append(found, c.String()) },
	)()
	return found
}

func endpoints(namespace, name string) *corev1.Endpoints { //nolint:staticcheck // the node still writes them
	return &corev1.Endpoints{ //nolint:staticcheck // as above
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Endpoints"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
}

func TestPurgeLeavesNothingOfARunAndAllOfAnother(t *testing.T) {
	t.Parallel()
	g, ctx, plane := NewWithT(t), t.Context(), planetest.Plane(t)
	namespace, neighbour, client := planetest.Namespace(t), planetest.Namespace(t), clientOf(plane)
	kept := metav1.ObjectMeta{Name: "kept", Finalizers: []string{"example.com/forever"}}
	labels := map[string]string{"app": "web"}
	service := &corev1.Service{ObjectMeta: kept, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80, NodePort: 30007}}}}
	must(client.CoreV1().Services(namespace).Create(ctx, service, metav1.CreateOptions{}))
	must(client.CoreV1().Services(namespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "plain"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{}))
	must(client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{history.RunLabel: namespace}},
	}, metav1.CreateOptions{}))
	// Its controller is still making pods when the purge comes.
	must(client.AppsV1().ReplicaSets(namespace).Create(ctx, &appsv1.ReplicaSet{ObjectMeta: kept, Spec: appsv1.ReplicaSetSpec{
		Replicas: ptr.To[int32](20), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}},
	}}, metav1.CreateOptions{}))

	g.Expect(plane.Purge(ctx, namespace)).To(Succeed())
	g.Expect(mentions(t, plane, namespace)).NotTo(ContainElement(Not(Or(HavePrefix("pod/"), HavePrefix("event/")))))
	g.Expect(plane.Put(ctx, endpoints(namespace, "straggler"))).To(Succeed())
	g.Eventually(mentions).WithArguments(t, plane, namespace).Should(BeEmpty())

	g.Expect(mentions(t, plane, neighbour)).To(ConsistOf("namespace/"+neighbour, "serviceaccount/default", "configmap/kube-root-ca.crt"))
	_, err := client.CoreV1().Services(neighbour).Create(ctx, service, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred(), "the node port is free again")
}

func TestNothingCanBeWrittenToANamespaceOnceItIsPurged(t *testing.T) {
	t.Parallel()
	g, ctx, plane := NewWithT(t), t.Context(), planetest.Plane(t)
	for range 5 {
		namespace := planetest.Namespace(t)
		configMaps := clientOf(plane).CoreV1().ConfigMaps(namespace)
		must(configMaps.Create(ctx, configMap("before"), metav1.CreateOptions{}))
		g.Expect(plane.Purge(ctx, namespace)).To(Succeed())
		_, err := configMaps.Create(ctx, configMap("after"), metav1.CreateOptions{})
		g.Expect(err).To(Or(MatchError(apierrors.IsForbidden, "forbidden"), MatchError(apierrors.IsNotFound, "not found")))
	}
}

func TestAPurgedNamespacesNameCanBeUsedAgain(t *testing.T) {
	t.Parallel()
	g, ctx, plane, namespace := NewWithT(t), t.Context(), planetest.Plane(t), planetest.Namespace(t)
	g.Expect(plane.Purge(ctx, namespace)).To(Succeed())
	g.Expect(plane.CreateNamespace(ctx, namespace)).To(Succeed())
	g.Expect(mentions(t, plane, namespace)).To(HaveLen(3))
	g.Expect(plane.Purge(ctx, "")).To(MatchError(ContainSubstring("no namespace")))
}

func TestOnlyEndpointsMayPassTheAPIServerBy(t *testing.T) {
	t.Parallel()
	object := configMap("c")
	object.Kind = "ConfigMap"
	NewWithT(t).Expect(planetest.Plane(t).Put(t.Context(), object)).To(MatchError(ContainSubstring("must be written through the API server")))
}

// keepsHistoryForFollowersAlone needs a plane on which nothing else follows.
func keepsHistoryForFollowersAlone(t *testing.T, cluster *planetest.Cluster) {
	g, ctx, namespace := NewWithT(t), t.Context(), cluster.Namespace(t)
	unfollow := cluster.Follow(func(*history.Change) bool { return false }, nil)
	mark := must(cluster.Sync(ctx))
	readMark := func() error {
		// The API server has no cache of events, so it must ask etcd.
		_, err := clientOf(cluster.Plane).CoreV1().Events(namespace).List(ctx, metav1.ListOptions{
			ResourceVersion: strconv.FormatInt(mark, 10), ResourceVersionMatch: metav1.ResourceVersionMatchExact,
		})
		return err
	}
	for i := range 5000 {
		g.Expect(cluster.Put(ctx, endpoints(namespace, fmt.Sprint("e", i%10)))).To(Succeed())
	}
	g.Expect(cluster.Purge(ctx, "finished")).To(Succeed())
	g.Expect(readMark()).To(Succeed())
	unfollow()
	g.Expect(cluster.Purge(ctx, "finished")).To(Succeed())
	g.Expect(readMark()).To(MatchError(apierrors.IsResourceExpired, "expired"))
}
