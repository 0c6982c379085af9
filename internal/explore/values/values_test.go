package values_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/explore/values"
)

const text = "{type: string}"

func draw(t *testing.T, properties, spec string) (object []byte, drawn []values.Value) {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	var resource unstructured.Unstructured
	err := yaml.Unmarshal([]byte("spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {type: object, properties: {"+properties+"}}}}}}]}"), &crd)
	if err == nil {
		err = yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Widget, "+spec+"}"), &resource)
	}
	if err == nil {
		object, err = json.Marshal(resource.Object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object, values.Draw(&crd, &resource)
}

var cases = []struct {
	properties, spec string
	want             []string
}{
	{"size: {type: integer, minimum: 0}", "spec: {size: 3}", []string{"spec.size = 4", "spec.size = 2", "spec.size = 0", "spec.size removed"}},
	{"size: {type: integer, minimum: 1, maximum: 1, default: 1}", "spec: {}", nil},
	{"tls: {type: boolean, default: true}", "", []string{"spec.tls = false"}},
	{"mode: {type: string, enum: [a, b, c, d], default: b}", "spec: {}", []string{`spec.mode = "a"`, `spec.mode = "c"`}},
	{"image: " + text, "spec: {image: 'host:5000/db:1'}", []string{`spec.image = "host:5000/db:other"`, "spec.image removed"}},
	{"disk: {type: object, required: [size], properties: {size: {x-kubernetes-int-or-string: true}}}", "spec: {disk: {size: 10Gi}}", []string{"spec.disk removed", `spec.disk.size = "20Gi"`}},
	{"name: {type: string, pattern: '^[0-9]+$'}, paused: {type: boolean}, zone: {type: string, description: It is immutable.}", "spec: {}", nil},
	{"labels: {type: object, additionalProperties: " + text + "}", "spec: {labels: {p: a, q: b}}", []string{`spec.labels = {"seatrial.dev/explored":"yes"}`, `spec.labels = {"p":null}`, "spec.labels removed"}},
	{"exporter: {type: object, required: [image], properties: {enabled: {type: boolean}, image: " + text + "}}", "spec: {}", []string{"spec.exporter.enabled = true", `spec.exporter.image = "other"`}},
	{"storageClassName: " + text, "spec: {}", []string{`spec.storageClassName = "standard-other"`}},
	{"override: {type: object, properties: {deep: " + text + "}}", "spec: {}", nil},
}

func TestValuesFitTheirSchemaAndTheirNames(t *testing.T) {
	for _, c := range cases {
		var got []string
		_, drawn := draw(t, c.properties, c.spec)
		for _, v := range drawn {
			got = append(got, v.String())
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.properties, diff)
		}
	}
}

func TestEachValueChangesTheObjectAndItsUndoingRestoresThat(t *testing.T) {
	for _, c := range cases {
		object, drawn := draw(t, c.properties, c.spec)
		for _, v := range drawn {
			changed, err := jsonpatch.MergePatch(object, []byte(v.Do))
			if err != nil || jsonpatch.Equal(object, changed) {
				t.Fatalf("%s gives %s, %v", v, changed, err)
			}
			if restored, err := jsonpatch.MergePatch(changed, []byte(v.Undo)); err != nil || !jsonpatch.Equal(object, restored) {
				t.Errorf("undoing %s gives %s, %v", v, restored, err)
			}
		}
	}
}

func TestAnEffectIsPromisedOnlyWhereThePartIsInUse(t *testing.T) {
	const class = "priorityClassName: " + text
	const part = "{type: object, properties: {enabled: {type: boolean}, " + class + "}}"
	_, drawn := draw(t, class+", a: "+part+", b: "+part+", c: "+part, "spec: {a: {enabled: true}, b: {enabled: false}}")
	var promised []string
	for _, v := range drawn {
		if v.ShowsIn != "" {
			promised = append(promised, v.Field)
		}
	}
	if want := []string{"spec.a.priorityClassName", "spec.priorityClassName"}; !slices.Equal(promised, want) {
		t.Errorf("got %q", promised)
	}
}

func TestNoEffectIsPromisedOnAContainerThatTheUserMayHaveReplaced(t *testing.T) {
	const env = "env: {type: array, items: {type: object, properties: {value: " + text + "}}}"
	for spec, want := range map[string]string{"spec: {}": "pod", "spec: {extraContainers: [{name: main}]}": ""} {
		if _, drawn := draw(t, env, spec); len(drawn) != 1 || drawn[0].ShowsIn != want {
			t.Errorf("%s: got %+v", spec, drawn)
		}
	}
}

func TestAValueInAMapWithADefaultKeepsTheRestOfThat(t *testing.T) {
	_, drawn := draw(t, "limits: {type: object, default: {soft: 1, hard: 5}, properties: {soft: {type: integer}, hard: {type: integer}}}", "spec: {}")
	if want := `{"spec":{"limits":{"hard":6,"soft":1}}}`; len(drawn) != 2 || drawn[0].Do != want {
		t.Errorf("got %+v", drawn)
	}
}
