// The widget operator is a small, ordinary operator to try Seatrial on. It is
// correct unless --bug asks for one of the classic mistakes.
package main

import (
	"flag"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
	"github.com/seatrial/seatrial/examples/widget-operator/internal/controller"
	"github.com/seatrial/seatrial/examples/widget-operator/internal/webhook"
)

//go:generate controller-gen object crd rbac:roleName=manager-role webhook paths=../... output:crd:dir=../config/crd/bases output:rbac:dir=../config/rbac output:webhook:dir=../config/webhook
//go:generate controller-gen crd paths=../... output:crd:dir=../charts/widget-operator/crds

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "widget-operator:", err)
		os.Exit(1)
	}
}

func run() error {
	var (
		options  = ctrl.Options{Scheme: runtime.NewScheme(), LeaderElectionID: "widgets.example.com", LeaderElectionReleaseOnCancel: true}
		webhooks ctrlwebhook.Options
		bug      controller.Bug
	)
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics; 0 for nowhere")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "work only while holding a lease")
	flag.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "", "where the lease is; by default, beside the operator's pod")
	lease := flag.Duration("lease-duration", 15*time.Second, "how long the others wait for a silent leader")
	flag.StringVar(&webhooks.CertDir, "webhook-cert-path", "", "the directory of tls.crt and tls.key; without it no webhooks are served")
	flag.StringVar(&webhooks.Host, "webhook-host", "", "the address to serve webhooks on; by default, all")
	flag.IntVar(&webhooks.Port, "webhook-port", 9443, "the port to serve webhooks on")
	flag.Var(&bug, "bug", "a mistake to make on purpose")
	flag.Parse()
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = lease, new(*lease*2/3), new(*lease/8)
	options.WebhookServer = ctrlwebhook.NewServer(webhooks)
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder()))

	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, examplev1.AddToScheme)
	if err := builder.AddToScheme(options.Scheme); err != nil {
		return fmt.Errorf("register the kinds: %w", err)
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster: %w", err)
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return fmt.Errorf("create the manager: %w", err)
	}
	reconciler := &controller.WidgetReconciler{Client: manager.GetClient(), Live: manager.GetAPIReader(), Bug: bug}
	if err := reconciler.SetupWithManager(manager); err != nil {
		return fmt.Errorf("set up the controller: %w", err)
	}
	if webhooks.CertDir != "" {
		if err := webhook.SetupWithManager(manager); err != nil {
			return fmt.Errorf("set up the webhooks: %w", err)
		}
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
