package manifest_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

func TestMovingRewritesWhatCanOnlyMeanTheNamespace(t *testing.T) {
	parse := func(text string) manifest.Object {
		object := manifest.Object{Unstructured: &unstructured.Unstructured{}}
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, "+text+"}"), &object.Object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	// NS is the namespace, before and after. "app" stays as it is.
	for text, doubtful := range map[string]bool{
		`kind: Namespace, metadata: {name: NS}`:                                                 false,
		`kind: Service, metadata: {name: app, namespace: NS, labels: {name: app}}`:              false,
		`kind: X, subjects: [{name: app, namespace: NS}, {name: "system:serviceaccount:NS:a"}]`: false,
		`kind: X, spec: {dnsNames: [web.NS, web.NS.svc, "*.NS.svc.cluster.local"]}`:             false,
		`kind: X, metadata: {annotations: {cert-manager.io/inject-ca-from: NS/app}}`:            false,
		`kind: X, args: [--lease-namespace=NS, --namespace, NS, --name=app-1], command: [/app]`: false,
		`kind: X, env: [{name: POD_NAMESPACE, value: NS}]`:                                      false,
		`kind: ConfigMap, data: {a.yaml: "leaseNamespace: NS\nlevel: 1"}`:                       false,
		`kind: X, args: [--lease=app/lock]`:                                                     true,
		`kind: X, env: [{name: HOME, value: app}]`:                                              true,
		`kind: X, namespaceSelector: {matchExpressions: [{values: [app]}]}`:                     true,
		`kind: Secret, data: {a: YXBw}`:                                                         true,
		`kind: X, args: [--exclude-namespace=NS]`:                                               true,
		`kind: X, args: [--skip-namespace, NS]`:                                                 true,
		`kind: X, env: [{name: IGNORED_NAMESPACE, value: NS}]`:                                  true,
	} {
		written := strings.ReplaceAll(text, "NS", "app")
		object := parse(written)
		moved, gotDoubtful := manifest.NewMover("app", "run").Move(object)
		want := parse(strings.ReplaceAll(text, "NS", "run"))
		if !reflect.DeepEqual(moved.Object, want.Object) || gotDoubtful != doubtful {
			t.Errorf("%s: got %v, doubtful: %t", text, moved.Object, gotDoubtful)
		}
		if !reflect.DeepEqual(object.Object, parse(written).Object) {
			t.Errorf("%s: the original was changed", text)
		}
	}
}
