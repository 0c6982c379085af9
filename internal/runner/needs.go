package runner

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// needs is what a scenario asks of its control plane.
type needs struct {
	*definitions
	webhooks []manifest.Object
	// installation is nil without `install`.
	installation *launcher.Installation
	isolated     bool
	network      string
	// certManager says that the harness stands in for it.
	certManager bool
	// upgrades are those of each version as an `upgrade` step installs it; nil in a run that has none.
	upgrades map[string]*needs
}

// NeedsOwnPlane reports whether a run of the scenario starts a control plane of its own.
func (p *Pool) NeedsOwnPlane(s *scenario.Scenario) bool {
	n, err := p.needsOf(s)
	return err == nil && n.isolated
}

// needsWith also chooses the network.
func (p *Pool) needsWith(s *scenario.Scenario, mysql *MySQL) (*needs, error) {
	n, err := p.needsOf(s)
	if err == nil {
		n.network, err = p.networkOf(s, mysql)
	}
	return n, err
}

// needsAt gives those of one version.
func (p *Pool) needsAt(s *scenario.Scenario) (*needs, error) {
	definitions, err := p.crds.read(s)
	if err != nil {
		return nil, err
	}
	n := &needs{definitions: definitions}
	n.addKnownCRDs(s)
	for _, path := range s.Webhooks {
		objects, err := path.Objects()
		if err != nil {
			return nil, err
		}
		n.webhooks = append(n.webhooks, objects...)
	}
	if n.installation, err = launcher.PlanInstallation(s, n.crds); err != nil {
		return nil, err
	}
	n.isolated = s.Isolated || n.installation != nil && n.installation.Unshareable != "" || slices.ContainsFunc(n.crds, convertsByWebhook) ||
		slices.ContainsFunc(s.Before, func(before scenario.Lazy[scenario.Manifests]) bool {
			return n.anyClusterScoped(before.Preview().Kinds())
		}) ||
		slices.ContainsFunc(s.Steps, n.reachesBeyondNamespace)
	return n, nil
}

// planeKey is equal for the runs that can share a control plane.
func (n *needs) planeKey() string {
	if n.installation == nil {
		return n.network + n.key
	}
	return n.network + n.key + n.installation.Key
}

func convertsByWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (n *needs) anyClusterScoped(written []string) bool {
	return slices.ContainsFunc(written, func(kind string) bool { return kinds.IsClusterScoped(kind, n.crds) })
}

// reachesBeyondNamespace is true of a step that other runs on the same control plane would feel.
func (n *needs) reachesBeyondNamespace(step scenario.Step) bool {
	traits := step.Traits()
	return traits.NeedsOwnPlane || n.anyClusterScoped(traits.Kinds)
}
