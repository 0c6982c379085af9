package controlplane

import (
	"context"
	"fmt"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/internal/history"
)

// ReplaceCRDs installs those that are new and updates the others, and returns once the API server goes by them.
// No other run may use the control plane.
func (p *Plane) ReplaceCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		crd = crd.DeepCopy()
		metav1.SetMetaDataLabel(&crd.ObjectMeta, history.HarnessLabel, "true")
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return p.replaceCRD(ctx, crd) }); err != nil {
			return &CRDError{Name: crd.Name, Cause: err}
		}
	}
	// Nothing shows that a new schema is in force. But the API server learns of CRDs in order, so it is once a later one is established.
	name := "canary" + rand.String(6)
	const group = "harness.seatrial.dev"
	canary := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: name + "s." + group, Labels: map[string]string{history.HarnessLabel: "true"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: name + "s", Kind: name},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
	if err := p.establish(ctx, canary); err != nil {
		return fmt.Errorf("wait for the API server to take up its CRDs: %w", err)
	}
	if err := p.crds.Delete(ctx, canary.Name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return p.awaitDiscovery(ctx)
}

func (p *Plane) replaceCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	stored, err := p.crds.Get(ctx, crd.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return p.establish(ctx, crd)
	} else if err != nil {
		return err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, stored.Annotations)
	maps.Copy(annotations, crd.Annotations)
	stored.Spec, stored.Labels, stored.Annotations = crd.Spec, crd.Labels, annotations
	_, err = p.crds.Update(ctx, stored, metav1.UpdateOptions{})
	return err
}
