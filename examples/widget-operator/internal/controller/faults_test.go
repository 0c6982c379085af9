package controller_test

import (
	"context"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
	"github.com/seatrial/seatrial/examples/widget-operator/internal/controller"
	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

func init() {
	utilruntime.Must(examplev1.AddToScheme(scheme.Scheme))
	ctrl.SetLogger(logr.Discard())
}

func operator(ctx context.Context, replica sim.Replica) error {
	manager, err := ctrl.NewManager(replica.Config, ctrl.Options{
		Logger:     zap.New(zap.WriteTo(replica.Log)),
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	reconciler := &controller.WidgetReconciler{Client: manager.GetClient(), Live: manager.GetAPIReader()}
	if err := reconciler.SetupWithManager(manager); err != nil {
		return err
	}
	return manager.Start(ctx)
}

var options = sim.Options{
	CRDs:  []string{"../../config/crd/bases"},
	Funcs: map[string]sim.Func{"operator": operator},
}

func TestACrashMakesNoSecondPassword(t *testing.T) {
	t.Parallel()
	g, env := NewWithT(t), simtest.New(t, options)

	env.Inject(sim.Fault{Kind: "crash-after", When: sim.When{Verb: "create", Resource: "secrets"}})
	env.Apply(&examplev1.Widget{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: examplev1.WidgetSpec{Size: 1}})

	g.Eventually(env.Object("widget/a"), "30s").Should(simtest.HaveCondition("Ready"))
	env.Do(`
		- settle: 100ms
		- expect: secret
		  count: 1`)
}

func TestScenarios(t *testing.T) {
	simtest.Run(t, options, "testdata")
}
