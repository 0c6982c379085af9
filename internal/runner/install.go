package runner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
)

// chooseNamespace names the run's. Where the steps must work beside an installation, it is the one that that was written for, if it can be.
func (r *Run) chooseNamespace(needs *needs) (name string, exists bool) {
	switch n := needs.installation; {
	case r.options.Namespace != "":
		return r.options.Namespace, true
	case r.scenario.Namespace != "":
		name = r.scenario.Namespace
	case r.isolated && n != nil && n.Confined:
		name = n.Home
	default:
		name = history.RunNamespacePrefix + rand.String(6)
	}
	return name, slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}, name)
}

func (r *Run) install(needs *needs) (err error) {
	site := launcher.Site{Client: r.cluster.objects, Kinds: r.cluster.kinds, Namespace: r.namespace, Isolated: r.isolated, CertManager: r.certManager, Warn: r.warn, Previous: r.installed}
	r.installed, err = needs.installation.Install(r.ctx, site)
	return err
}
