package scenario_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

const chartProject = `
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/a.yaml --
apiVersion: {{ .Values.api | default "v1" }}
kind: {{ .Values.kind | default "ConfigMap" }}
metadata:
  name: {{ .Release.Name }}-{{ .Values.file }}-{{ .Values.version }}-{{ .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}
  namespace: {{ .Values.namespace | default .Release.Namespace }}
-- values.yaml --
file: f
`

func TestAChartAndItsValuesSurviveEncoding(t *testing.T) {
	inProject(t, chartProject+"-- a.yaml --\n"+header+`
vars: {release: r}
knownCRDs: keda.sh
install: {chart: chart, release: "${{ vars.release }}", values: values.yaml, set: {version: 1.10}}
steps: [{helm: install, chart: chart, values: values.yaml}]
`)
	s := load(t, scenario.Options{}, absolute(t, "a.yaml"))[0]
	for _, s := range []*scenario.Scenario{s, reload(t, s)} {
		same(t, "configmap/r-f-1.10-true", s.Installed()[0].Ref())
		same(t, "helm install app", s.Steps[0].Action.Preview().String())
	}
}

func TestAHelmStepSaysWhatOtherRunsWouldFeel(t *testing.T) {
	inProject(t, chartProject+"-- a.yaml --\n"+header+`
steps:
  - {helm: install, chart: chart}
  - {helm: upgrade, chart: chart, set: {api: rbac.authorization.k8s.io/v1, kind: ClusterRole}}
  - {helm: upgrade, chart: chart, set: {namespace: other}}
  - {helm: upgrade, chart: chart, set: {file: "${{ ns }}"}}
  - {helm: uninstall, release: app, namespace: other}
`)
	var own []bool
	steps := load(t, scenario.Options{}, "a.yaml")[0].Steps
	for _, step := range steps {
		own = append(own, step.Traits().NeedsOwnPlane)
	}
	same(t, []bool{false, false, true, true, true}, own)
	same(t, []string{"ClusterRole.rbac.authorization.k8s.io"}, steps[1].Traits().Kinds)
}
