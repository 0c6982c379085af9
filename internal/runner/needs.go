package runner

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/kinds"
	"github.com/seatrial/seatrial/internal/manifest"
	"github.com/seatrial/seatrial/internal/scenario"
)

// needs is what a scenario asks of its control plane.
type needs struct {
	crds []*apiextensionsv1.CustomResourceDefinition
	// key is equal for scenarios whose CRDs are identical.
	key      string
	webhooks []manifest.Object
	isolated bool
}

// NeedsOwnPlane reports whether a run of the scenario starts a control plane of its own.
func NeedsOwnPlane(s *scenario.Scenario) bool {
	n, err := needsOf(s)
	return err == nil && n.isolated
}

func needsOf(s *scenario.Scenario) (*needs, error) {
	n := &needs{}
	if err := n.readCRDs(s.CRDs); err != nil {
		return nil, err
	}
	for _, path := range s.Webhooks {
		objects, err := manifest.Read(path.Path)
		if err != nil {
			return nil, path.Position.Errorf("%w", err)
		}
		n.webhooks = append(n.webhooks, objects...)
	}
	n.isolated = s.Isolated || slices.ContainsFunc(n.crds, convertsByWebhook) ||
		slices.ContainsFunc(s.Before, func(before scenario.Lazy[scenario.Manifests]) bool { return n.anyClusterScoped(before.Preview()) }) ||
		slices.ContainsFunc(s.Steps, n.reachesBeyondNamespace)
	return n, nil
}

func (n *needs) readCRDs(paths []scenario.Path) error {
	// As with kubectl, the last definition of a name is the one that stays.
	byName := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, path := range paths {
		objects, err := manifest.Read(path.Path)
		if err != nil {
			return path.Position.Errorf("%w", err)
		}
		objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return o.GetKind() != "CustomResourceDefinition" })
		if len(objects) == 0 {
			return path.Position.Errorf("%s holds no CustomResourceDefinition", path.Path)
		}
		for _, object := range objects {
			if version := apiextensionsv1.SchemeGroupVersion.String(); object.GetAPIVersion() != version {
				return object.Position.Errorf("a CustomResourceDefinition must be %s, not %s", version, object.GetAPIVersion())
			}
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
				return object.Position.Errorf("invalid CustomResourceDefinition: %w", err)
			}
			byName[crd.Name] = crd
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		n.crds = append(n.crds, byName[name])
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(n.crds); err != nil {
		return err
	}
	n.key = string(hash.Sum(nil))
	return nil
}

func convertsByWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (n *needs) anyClusterScoped(objects scenario.Manifests) bool {
	return slices.ContainsFunc(objects, func(o manifest.Object) bool {
		return kinds.IsClusterScoped(o.GroupVersionKind().GroupKind().String(), n.crds)
	})
}

// reachesBeyondNamespace is true of a step that other runs on the same control plane would feel.
func (n *needs) reachesBeyondNamespace(step scenario.Step) bool {
	switch action := step.Action.Preview().(type) {
	case *scenario.Apply:
		return n.anyClusterScoped(action.Objects)
	case *scenario.Patch:
		return kinds.IsClusterScoped(action.Ref.Kind, n.crds)
	case *scenario.Delete:
		return kinds.IsClusterScoped(action.Ref.Kind, n.crds)
	case *scenario.Kill:
		return action.Ref.Kind == scenario.KindAPIServer
	case *scenario.Stop:
		return action.Ref.Kind == scenario.KindAPIServer
	case *scenario.Freeze:
		return action.Ref.Kind == scenario.KindAPIServer
	case *scenario.Chaos:
		return slices.ContainsFunc(action.Faults, n.reachesBeyondNamespace)
	}
	return false
}
