package launcher

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// installConversions points the CRDs that convert by webhook at their controller.
// If no controller serves webhooks they stay as they are, and work at their storage version.
func (l *Launcher) installConversions(ctx context.Context) error {
	if !slices.ContainsFunc(l.controllers, func(c *controller) bool { return c.spec.Webhook != nil }) {
		return nil
	}
	for _, crd := range l.options.CRDs {
		if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
			if err := l.installConversion(ctx, crd.Name, conversion.DeepCopy()); err != nil {
				return fmt.Errorf("install the conversion webhook of %s: %w", crd.Name, err)
			}
		}
	}
	return nil
}

func (l *Launcher) installConversion(ctx context.Context, crd string, conversion *apiextensionsv1.CustomResourceConversion) error {
	hook := cmp.Or(conversion.Webhook, &apiextensionsv1.WebhookConversion{ConversionReviewVersions: []string{"v1"}})
	var written admissionv1.WebhookClientConfig
	if config := hook.ClientConfig; config != nil {
		written = admissionv1.WebhookClientConfig{URL: config.URL, Service: (*admissionv1.ServiceReference)(config.Service), CABundle: config.CABundle}
	}
	routed, err := l.route(ctx, written, l.controllers[0].position)
	if err != nil {
		return err
	}
	conversion.Webhook = hook
	hook.ClientConfig = &apiextensionsv1.WebhookClientConfig{
		URL: routed.URL, Service: (*apiextensionsv1.ServiceReference)(routed.Service), CABundle: routed.CABundle,
	}
	value, err := json.Marshal(conversion)
	if err != nil {
		return err
	}
	client, err := apiextensions.NewForConfig(l.options.Config)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op": "add", "path": "/spec/conversion", "value": %s}]`, value)
	_, err = client.CustomResourceDefinitions().Patch(ctx, crd, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}
