package manifest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// inChart enters a directory that has the files of an archive, and chart/Chart.yaml with further lines.
func inChart(t *testing.T, metadata, archive string) {
	t.Helper()
	t.Chdir(t.TempDir())
	archive += "\n-- chart/Chart.yaml --\napiVersion: v2\nname: app\nversion: 1.0.0\n" + metadata
	if err := txtar.Write(txtar.Parse([]byte(archive)), "."); err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, chart manifest.Chart) []manifest.Object {
	t.Helper()
	objects, err := chart.Render()
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func dataOf(objects []manifest.Object) map[string]string {
	data, _, _ := unstructured.NestedStringMap(objects[len(objects)-1].Object, "data")
	return data
}

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: "

func TestATemplateSeesTheValuesAndTheCluster(t *testing.T) {
	inChart(t, "", `
-- chart/values.yaml --
{a: chart, b: chart, c: chart, gone: chart, labels: {kept: chart}}
-- first, second.yaml --
{b: first, c: first}
-- last.yaml --
c: last
-- chart/crds/gizmos.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.example.com}
spec: {group: example.com, names: {kind: Gizmo}, versions: [{name: v1}]}
-- chart/templates/a.yaml --
`+configMap+`a
data:
  release: {{ .Release.Namespace }}/{{ .Release.Name }}
  files: {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}
  set: {{ printf "%v|%v|%v|%v" .Values.big .Values.text .Values.gone (index .Values.env 0).name | quote }}
  labels: {{ toJson .Values.labels | quote }}
  kinds: "{{ range list "apps/v1/Deployment" "example.com/v1/Gizmo" "other.io/v1" "absent.io/v1" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
`)
	got := dataOf(render(t, manifest.Chart{
		Path: "chart", Values: []string{"first, second.yaml", "last.yaml"}, APIVersions: []string{"other.io/v1"},
		Set: map[string]any{"big": int64(1000000), "text": "1,2=3", "gone": nil, "env[0].name": "A", "labels": map[string]any{"example.com/x": "true"}},
	}))
	if diff := cmp.Diff(map[string]string{
		"release": "app-system/app", "files": "chart first last", "set": "1000000|1,2=3|<nil>|A",
		"labels": `{"example.com/x":"true","kept":"chart"}`, "kinds": "true true true false ",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatAnInstallCreatesIsRendered(t *testing.T) {
	inChart(t, `dependencies:
  - {name: beside, version: 1.0.0, repository: "file://../beside"}
  - {name: remote, version: ^2.x, repository: "https://charts.invalid", condition: remote.enabled}
`, `
-- chart/values.yaml --
remote: {enabled: false}
-- chart/templates/hooks.yaml --
{{- range list "post-install, post-upgrade" "pre-delete" "test" }}
---
`+configMap+`{{ splitList "," . | first }}
  annotations: {helm.sh/hook: "{{ . }}"}
{{- end }}
-- beside/Chart.yaml --
{apiVersion: v2, name: beside, version: 1.0.0}
-- beside/templates/a.yaml --
`+configMap+"beside\n  namespace: elsewhere")
	var got []string
	for _, object := range render(t, manifest.Chart{Path: "chart", Namespace: "home"}) {
		got = append(got, object.GetNamespace()+"/"+object.GetName()+" "+object.Position.File)
	}
	if diff := cmp.Diff([]string{"elsewhere/beside chart/charts/beside/templates/a.yaml", "home/post-install chart/templates/hooks.yaml"}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := os.Stat("chart/charts"); err == nil {
		t.Error("the chart's directory was written to")
	}
	_, err := manifest.Chart{Path: "chart", Set: map[string]any{"remote.enabled": true}}.Render()
	if want := "chart/Chart.yaml: the chart depends on remote, which its charts directory lacks; run `helm dependency build chart`"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAChartKeepsItsRandomValuesUntilAFileChanges(t *testing.T) {
	inChart(t, "", "-- chart/templates/a.yaml --\n"+configMap+"a\ndata: {key: k{{ randAlpha 20 }}}")
	key := func() string { return dataOf(render(t, manifest.Chart{Path: "chart"}))["key"] }
	first := key()
	if again := key(); again != first {
		t.Errorf("got %s, and then %s", first, again)
	}
	if err := os.WriteFile("chart/values.yaml", []byte("a: b"), 0o644); err != nil {
		t.Fatal(err)
	}
	if key() == first {
		t.Error("the chart was not rendered again")
	}
}

func TestAMistakeInAChartIsNamedWithItsFile(t *testing.T) {
	for name, c := range map[string]struct{ template, place, cause string }{
		"syntax":    {"\n{{ nonesuch }}", "chart/templates/a.yaml:2", `"nonesuch" not defined`},
		"required":  {"\n\n{{ required \"give a name\" .Values.name }}", "chart/templates/a.yaml:3", "give a name"},
		"not YAML":  {"a: b: c", "chart/templates/a.yaml", "YAML parse error"},
		"no object": {"kind: Pod", "chart/templates/a.yaml", "has no apiVersion"},
		"nothing":   {"# off", "chart", "renders no objects"},
	} {
		t.Run(name, func(t *testing.T) {
			inChart(t, "", "-- chart/templates/a.yaml --\n"+c.template)
			_, err := manifest.Read("chart")
			if err == nil || !strings.HasPrefix(err.Error(), c.place+":") || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %s: ... %s", err, c.place, c.cause)
			}
		})
	}
}
