package launcher_test

import (
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

var hooks = "\n-- hooks.yaml --" + hook("Validating", "/validate") + "---" + hook("Mutating", "/mutate")

func hook(kind, path string) string {
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: configuration}
webhooks:
  - name: hook.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: op-webhooks, namespace: system, path: %s}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
`, kind, path)
}

// wantAdmission shows that this run's own webhooks are called, at the first try.
func (b *bench) wantAdmission(name string) {
	b.Helper()
	if _, err := b.ask("bad"); err == nil || !strings.Contains(err.Error(), "refused by "+b.options.Namespace) {
		b.Errorf("a bad object got %v", err)
	}
	good, err := b.ask(name)
	b.must(err)
	if good.Data["by"] != b.options.Namespace {
		b.Errorf("a good object was given %v", good.Data)
	}
}

func TestEachRunsWebhooksJudgeItsObjectsAlone(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		text := `webhooks: [hooks.yaml], controllers: {
			other: {func: operator, autostart: false},
			op: {` + program + `, args: ["-secure=127.0.0.1:${{ port('w') }}"], webhook: {port: "${{ port('w') }}"}}}` + hooks
		text = strings.ReplaceAll(text, "\t", " ")
		one := launch(t, text)
		one.wantAdmission("a")
		two := launch(t, text)
		two.wantAdmission("a")

		one.must(one.Kill(t.Context(), first, true))
		two.wantAdmission("b")
		if _, err := one.ask("b"); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			t.Errorf("with its controller down, a write got %v", err)
		}
		one.must(one.Start(t.Context(), first))
		one.wantAdmission("b")
	})
}

func TestWebhooksThatNobodyServesAreAnError(t *testing.T) {
	t.Parallel()
	b := newBench(t, `webhooks: [hooks.yaml], controllers: {a: {func: operator}, b: {func: operator}}`+hooks)
	b.wantText("the error", explain(b.failure()), "hooks.yaml:1", "set `webhook: true`")
}

func gadgets() *apiextensionsv1.CustomResourceDefinition {
	anything := &apiextensionsv1.CustomResourceValidation{
		OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "gadgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Gadget", Plural: "gadgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
				{Name: "v1", Served: true, Schema: anything},
				{Name: "v2", Served: true, Storage: true, Schema: anything},
			},
			Conversion: &apiextensionsv1.CustomResourceConversion{
				Strategy: apiextensionsv1.WebhookConverter,
				Webhook: &apiextensionsv1.WebhookConversion{
					ConversionReviewVersions: []string{"v1"},
					ClientConfig: &apiextensionsv1.WebhookClientConfig{
						Service: &apiextensionsv1.ServiceReference{Namespace: "system", Name: "webhook-service", Path: new("/convert")},
					},
				},
			},
		},
	}
}

func TestACRDConvertsThroughItsController(t *testing.T) {
	t.Parallel()
	b := newBench(t, `controllers: {op: {func: operator, args: ["-secure=127.0.0.1:${{ port('w') }}"], webhook: {port: "${{ port('w') }}"}}}`)
	b.options.CRDs = append(b.options.CRDs, gadgets())
	b.must(b.launch())
	old := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "gadgets"}
	gadget := &unstructured.Unstructured{}
	gadget.SetGroupVersionKind(old.GroupVersion().WithKind("Gadget"))
	gadget.SetName("a")
	gadget, err := dynamic.NewForConfigOrDie(b.options.Config).Resource(old).Namespace(b.options.Namespace).Create(t.Context(), gadget, metav1.CreateOptions{})
	b.must(err)
	if got := gadget.Object["convertedTo"]; got != "example.com/v1" {
		t.Errorf("the gadget was converted to %v", got)
	}
}
