package bench_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/internal/launcher"
)

// mirror is a small operator that envtest can test too: it needs no pods. It keeps a
// Secret with the colour of each ConfigMap.
func mirror(ctx context.Context, cfg *rest.Config) error {
	manager, err := ctrl.NewManager(cfg, ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)}})
	if err != nil {
		return err
	}
	c := manager.GetClient()
	err = ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(
		reconcile.AsReconciler(c, reconcile.ObjectReconciler[*corev1.ConfigMap](mirrorer{c})))
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

var mirrorFuncs = map[string]launcher.Func{"mirror": func(ctx context.Context, r launcher.Replica) error { return mirror(ctx, r.Config) }}

type mirrorer struct{ client.Client }

func (m mirrorer) Reconcile(ctx context.Context, source *corev1.ConfigMap) (ctrl.Result, error) {
	if source.Data["colour"] == "" {
		return ctrl.Result{}, nil
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, m, secret, func() error {
		secret.Labels = map[string]string{"colour": source.Data["colour"]}
		return controllerutil.SetControllerReference(source, secret, m.Scheme())
	})
	return ctrl.Result{}, err
}

const mirrorScenario = `
controllers: {mirror: {func: mirror}}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: red}}
  - {expect: secret/a, labels: colour=red}
  - {patch: cm/a, merge: {data: {colour: blue}}}
  - {expect: secret/a, labels: colour=blue}
  - {delete: secret/a}
  - {expect: secret/a, labels: colour=blue}
`

// mirrorSpec is mirrorScenario as envtest's users write it, with Gomega's default polling.
func mirrorSpec(b *testing.B, c client.Client, namespace string) {
	g, ctx := gomega.NewWithT(b), b.Context()
	source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "a"}, Data: map[string]string{"colour": "red"}}
	secret := &corev1.Secret{}
	expect := func(colour string) {
		g.Eventually(func() (string, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(source), secret)
			return secret.Labels["colour"], err
		}, time.Minute).Should(gomega.Equal(colour))
	}
	g.Expect(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(gomega.Succeed())
	g.Expect(c.Create(ctx, source)).To(gomega.Succeed())
	expect("red")
	g.Expect(c.Patch(ctx, source, client.RawPatch(types.MergePatchType, []byte(`{"data":{"colour":"blue"}}`)))).To(gomega.Succeed())
	expect("blue")
	g.Expect(c.Delete(ctx, secret)).To(gomega.Succeed())
	expect("blue")
}

// envtestSuite starts envtest and one manager, runs the specs one after another, and stops.
func envtestSuite(b *testing.B, specs int) {
	cfg, stop := bareEnvtest(b)
	defer stop()
	c, err := client.New(cfg, client.Options{})
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- mirror(ctx, cfg) }()
	for i := range specs {
		mirrorSpec(b, c, fmt.Sprint("spec-", i))
	}
	cancel()
	if err := <-ended; err != nil {
		b.Error(err)
	}
}

// BenchmarkHundredScenarios includes the start and the stop of every control plane.
func BenchmarkHundredScenarios(b *testing.B) {
	const scenarios, rounds = 100, 5
	var fresh, shared, ours []time.Duration
	for range rounds {
		fresh = append(fresh, scenarios*timed(func() { envtestSuite(b, 1) }))
		shared = append(shared, timed(func() { envtestSuite(b, scenarios) }))
		ours = append(ours, timed(func() { runBatch(b, mirrorScenario, scenarios, mirrorFuncs) }))
	}
	b.ReportMetric(median(ours).Seconds(), "seatrial-s")
	b.ReportMetric(median(shared).Seconds(), "shared-envtest-s")
	b.ReportMetric(median(fresh).Seconds(), "fresh-envtests-s")
	b.ReportMetric(median(fresh).Seconds()/median(ours).Seconds(), "x-faster-than-fresh")
	b.ReportMetric(median(shared).Seconds()/median(ours).Seconds(), "x-faster-than-shared")
}
