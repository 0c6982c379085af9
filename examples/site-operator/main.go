// The site operator is the subject of docs/tutorial.md, which finds and fixes
// the bug that it has.
package main

import (
	"flag"
	"log"

	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

//go:generate controller-gen object crd rbac:roleName=manager-role paths=. output:crd:dir=config/crd/bases output:rbac:dir=config/rbac

func main() {
	var options ctrl.Options
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics; 0 for nowhere")
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.ConsoleEncoder()))
	addToScheme(scheme.Scheme)

	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatalf("create the manager: %v", err)
	}
	if err := (&SiteReconciler{manager.GetClient()}).SetupWithManager(manager); err != nil {
		log.Fatalf("set up the controller: %v", err)
	}
	if err := manager.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
