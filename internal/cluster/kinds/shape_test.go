package kinds

import (
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const widgetSchema = `
type: object
properties:
  spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
  status:
    type: object
    properties:
      size: {type: integer}
      ratio: {type: number}
      ready: {type: boolean}
      phase: {type: string, enum: [Up, Down]}
      port: {x-kubernetes-int-or-string: true}
`

// offline has some built-in kinds and a Widget, without a server.
type offline struct{}

func (offline) Resolve(word string) (check.Kind, error) {
	gvk := schema.GroupVersionKind{Version: "v1", Kind: word}
	if word == "Deployment" {
		gvk.Group = "apps"
	}
	if word != "Widget" {
		return check.Kind{GroupVersionKind: gvk, Shape: builtInShape(gvk)}, nil
	}
	var props apiextensionsv1.JSONSchemaProps
	err := yaml.Unmarshal([]byte(widgetSchema), &props)
	return check.Kind{GroupVersionKind: gvk, Shape: customShape(&props, true)}, err
}

func TestAConditionThatNoObjectCouldMeetIsRefused(t *testing.T) {
	for _, c := range []struct{ kind, option, want string }{
		{"Deployment", `match: {spec: {replicas: "3"}}`, `spec.replicas is an integer, and "3" is not; it takes no quotes`},
		{"Deployment", `match: {spec: {replicas: 1.5}}`, `spec.replicas is an integer, and 1.5 is not`},
		{"Deployment", `match: {spec: {paused: "true"}}`, `spec.paused is a boolean, and "true" is not`},
		{"Deployment", `match: {status: {readyReplicas: 0}}`, `status.readyReplicas is left out while it is 0; write null`},
		{"Deployment", `match: {spec: {replicas: 0}, status: {readyReplicas: null}}`, ""},
		{"Service", `match: {spec: {selector: {version: 1}}}`, `spec.selector.version is a string, and 1 is not; put quotes around it`},
		{"Service", `match: {spec: {ports: [{targetPort: "80"}, {targetPort: 81}]}}`, ""},
		{"Pod", `match: {metadata: {deletionTimestamp: true}}`, `metadata.deletionTimestamp is a string`},
		{"Pod", `match: {status: {phase: Faild}}`, `status.phase is never "Faild"; did you mean "Failed"?`},
		{"Pod", `match: {spec: {overhead: {memory: 1GB}}}`, `spec.overhead.memory is a quantity such as 500m or 1Gi, and "1GB" is not`},
		{"Pod", `match: {spec: {overhead: {memory: 1Gi, cpu: 0.5}}, status: {conditions: [{type: Ready, status: True}]}}`, ""},
		{"Secret", `match: {data: {password: hunter2}}`, `data.password is base64, and "hunter2" is not`},
		{"Secret", `match: {stringData: {password: a}}`, `there is no field stringData`},
		{"Widget", `match: {status: {size: "3"}}`, `status.size is an integer`},
		{"Widget", `match: {status: {phase: Sideways}}`, `status.phase is never "Sideways": it is Up or Down`},
		{"Widget", `match: {status: {size: 0, ratio: 1, ready: false, port: "80"}, spec: {any: "3"}}`, ""},

		{"Widget", `condition: Ready`, `condition on a Widget: there is no field status.conditions`},
		{"Pod", `condition: Ready`, ""},

		{"Widget", `cel: has(self.status.redy)`, `does not fit a Widget: there is no field status.redy; did you mean "ready"?`},
		{"Widget", `cel: self.?status.?sise.orValue(0) > 1`, `there is no field status.sise`},
		{"Widget", `cel: self.status.size == '3'`, `status.size is an integer, and "3" is not`},
		{"Widget", `cel: self.status.phase in ['Up', 'Dwon']`, `status.phase is never "Dwon"`},
		{"Widget", `cel: self.status.?phase.orValue('none') == 'none' || self.status.phase != '' || self.status.size == 3.0`, ""},
		{"Widget", `cel: has(self.spec.any.thing) || 'later' in self.status && self.status['later'].ok`, ""},
		{"Pod", `cel: self.spec.containers.exists(c, has(c.comand))`, `there is no field spec.containers[].comand`},
		{"Pod", `cel: cel.bind(first, self.spec.containers[0], first.name == 1)`, `spec.containers[].name is a string`},
		{"Pod", `cel: self.spec.containers.all(i, c, i == 0 && has(c.name)) && self.metadata.labels.all(key, key == 'a') && 'a' in self.metadata.labels`, ""},
		{"Pod", `cel: self.spec.containers.map(c, c.name).exists(self, has(self.other))`, ""},
		{"Pod", `cel: objects('Widget').filter(w, has(w.status)).exists(w, has(w.status.sise))`, `does not fit a Widget: there is no field status.sise`},
		{"Pod", `cel: object('Widget/a') != null && has(object('Widget/a').statsu)`, `there is no field statsu`},
		{"Deployment", `cel: self.status.readyReplicas == 0`, `status.readyReplicas is left out while it is 0; test that with !has()`},
		{"Deployment", `cel: self.status.?readyReplicas.orValue(1) == 0 || has(self.spec.paused) && self.spec.paused == false || self.status.replicas != 0`, ""},
	} {
		steps, err := scenario.ParseSteps(fmt.Appendf(nil, "absent: %s\n%s", c.kind, c.option), source.Position{})
		if err != nil {
			t.Fatal(err)
		}
		wait := steps[0].Action.Preview().(*scenario.Wait)
		_, err = check.NewProbe(check.NewState("ns", offline{}), wait.Condition, check.Context{Scope: expr.Scope{}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %s:\n got %v\nwant %s", c.kind, c.option, err, c.want)
		}
	}
}
