package runner

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// needs is what a scenario asks of its control plane.
type needs struct {
	*definitions
	webhooks []manifest.Object
	isolated bool
	network  string
	// certManager says that the harness stands in for it.
	certManager bool
}

// NeedsOwnPlane reports whether a run of the scenario starts a control plane of its own.
func (p *Pool) NeedsOwnPlane(s *scenario.Scenario) bool {
	n, err := p.needsOf(s)
	return err == nil && n.isolated
}

func (p *Pool) needsOf(s *scenario.Scenario) (*needs, error) {
	definitions, err := p.crds.read(s.CRDs)
	if err != nil {
		return nil, err
	}
	n := &needs{definitions: definitions}
	n.addKnownCRDs(s)
	for _, path := range s.Webhooks {
		objects, err := manifest.Read(path.Path)
		if err != nil {
			return nil, path.Position.Errorf("%w", err)
		}
		n.webhooks = append(n.webhooks, objects...)
	}
	n.isolated = s.Isolated || slices.ContainsFunc(n.crds, convertsByWebhook) ||
		slices.ContainsFunc(s.Before, func(before scenario.Lazy[scenario.Manifests]) bool {
			return n.anyClusterScoped(before.Preview().Kinds())
		}) ||
		slices.ContainsFunc(s.Steps, n.reachesBeyondNamespace)
	return n, nil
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
