package kinds_test

import (
	"strings"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

func TestTheAPIServerAcceptsEveryKnownCRD(t *testing.T) {
	crds := apiextensions.NewForConfigOrDie(planetest.Plane(t).Config()).CustomResourceDefinitions()
	for _, group := range known.Groups() {
		taken := map[string]bool{}
		for _, kind := range known.Kinds(group) {
			if _, err := crds.Create(t.Context(), kinds.Define(kind), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
				t.Error(err)
			}
			for _, word := range kind.Words() {
				if taken[word] {
					t.Errorf("two kinds of %s are called %s", group, word)
				}
			}
			for _, word := range kind.Words() {
				taken[word] = true
			}
		}
	}
}

func TestAKnownKindThatIsNotDefinedNamesTheLineThatWould(t *testing.T) {
	catalog, err := kinds.New(planetest.Plane(t).Config())
	if err != nil {
		t.Fatal(err)
	}
	resolve := func(word string) error {
		_, err := catalog.Resolve(word)
		return err
	}
	write := func(apiVersion, kind string) error {
		_, _, err := catalog.Resource(schema.FromAPIVersionAndKind(apiVersion, kind))
		return err
	}
	for want, err := range map[string]error{
		"add `knownCRDs: [monitoring.coreos.com]` to":                                        resolve("servicemonitor"),
		"add `knownCRDs: [gateway.networking.k8s.io]` or `knownCRDs: [networking.istio.io]`": resolve("gateways"),
		"in networking.istio.io/v1; add `knownCRDs: [networking.istio.io]` to":               write("networking.istio.io/v1", "Gateway"),
		"in example.com/v1; if it is a custom resource":                                      write("example.com/v1", "ServiceMonitor"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
