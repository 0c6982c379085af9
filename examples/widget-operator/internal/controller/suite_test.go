package controller_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
	"github.com/seatrial/seatrial/examples/widget-operator/internal/controller"
	"github.com/seatrial/seatrial/sim"
)

// This is a suite as kubebuilder lays one out for envtest. Only its set-up knows of Seatrial.

var (
	testEnv   *sim.Env
	cfg       *rest.Config
	k8sClient client.Client
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Controller Suite")
}

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	testEnv, err = sim.Start(ctx, sim.Options{CRDs: []string{"../../config/crd/bases"}})
	Expect(err).NotTo(HaveOccurred())
	cfg = testEnv.Config()

	k8sClient, err = client.New(cfg, client.Options{Scheme: scheme.Scheme})
	Expect(err).NotTo(HaveOccurred())
})

var _ = AfterSuite(func() {
	Expect(testEnv.Stop()).To(Succeed())
})

var _ = Describe("A widget", func() {
	It("gets ready pods, and takes them with it when it goes", func(ctx context.Context) {
		widget := &examplev1.Widget{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "default"}, Spec: examplev1.WidgetSpec{Size: 2}}
		key := client.ObjectKeyFromObject(widget)
		reconciler := &controller.WidgetReconciler{Client: k8sClient, Live: k8sClient}
		reconcile := func() error {
			_, err := reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: key})
			return err
		}
		Expect(k8sClient.Create(ctx, widget)).To(Succeed())
		Eventually(func(g Gomega) {
			g.Expect(reconcile()).To(Succeed())
			g.Expect(k8sClient.Get(ctx, key, widget)).To(Succeed())
			g.Expect(widget.Status.ReadyPods).To(BeEquivalentTo(2))
		}, "30s").Should(Succeed())

		Expect(k8sClient.Delete(ctx, widget)).To(Succeed())
		Expect(reconcile()).To(Succeed())
		Eventually(func() error { return k8sClient.Get(ctx, key, &appsv1.StatefulSet{}) }, "30s").Should(MatchError(apierrors.IsNotFound, "is not found"))
	})
})
