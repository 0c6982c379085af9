package kinds_test

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
)

// A Deployment of another group, as Knative has a Service.
var namesake = &apiextensionsv1.CustomResourceDefinition{
	ObjectMeta: metav1.ObjectMeta{Name: "deployments.example.com"},
	Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "example.com", Scope: apiextensionsv1.ClusterScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Deployment", Plural: "deployments", ShortNames: []string{"dx"}},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1", Served: true, Storage: true,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
		}},
	},
}

func TestMain(m *testing.M) { planetest.Main(m, namesake) }

func TestKindsResolveAsForKubectl(t *testing.T) {
	catalog, err := kinds.New(planetest.Plane(t).Config())
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]string{
		"pod": "Pod", "Pods": "Pod", "po": "Pod", "sts": "StatefulSet.apps", "event": "Event",
		"deployment": "Deployment.apps", "deployments.apps": "Deployment.apps", "deployments.v1.apps": "Deployment.apps",
		"dx": "Deployment.example.com", "deployments.example.com": "Deployment.example.com", "deployment.example.com": "Deployment.example.com",
		"secert": `did you mean "secret"`,
	} {
		kind, err := catalog.Resolve(word)
		if got := kind.GroupKind().String(); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", word, got, err, want)
		}
	}
}

func TestScopeIsKnownWithoutAServer(t *testing.T) {
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(planetest.Plane(t).Config()).ServerPreferredResources()
	if err != nil {
		t.Fatal(err)
	}
	crds, checked := []*apiextensionsv1.CustomResourceDefinition{namesake}, 0
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Verbs.String(), "watch") {
				continue
			}
			words := append([]string{resource.Name, resource.Kind}, resource.ShortNames...)
			if list.GroupVersion == "example.com/v1" {
				words = []string{"dx", "deployments.example.com"}
			}
			for _, word := range words {
				if checked++; kinds.IsClusterScoped(word, crds) == resource.Namespaced {
					t.Errorf("%s of %s: namespaced is %t", word, list.GroupVersion, resource.Namespaced)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d names were checked", checked)
	}
}
