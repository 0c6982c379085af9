package scenario_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/scenario"
)

// validator checks a text as an editor would.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(scenario.Schema()))
	if err == nil {
		err = compiler.AddResource("schema.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

func TestTheSchemaAcceptsEveryScenarioOfThisRepository(t *testing.T) {
	validate, seen := validator(t), 0
	err := filepath.WalkDir("../../scenarios", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		text, err := os.ReadFile(path)
		if bytes.Contains(text, []byte("\nkind: Scenario\n")) || bytes.Contains(text, []byte("\nkind: Setup\n")) {
			seen++
			if err := validate(string(text)); err != nil {
				t.Errorf("%s: %.2000v", path, err)
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("saw %d scenarios: %v", seen, err)
	}
}

func TestTheSchemaAcceptsContainers(t *testing.T) {
	for _, file := range txtar.Parse([]byte(containerProject)).Files {
		if bytes.HasPrefix(file.Data, []byte("apiVersion: seatrial.dev/v1")) {
			if err := validator(t)(string(file.Data)); err != nil {
				t.Errorf("%s: %.2000v", file.Name, err)
			}
		}
	}
}

func TestTheSchemaRefusesWhatTheLoaderDoes(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		"timeot: 1m", "isolation: node", "steps: [{sleep: 1}]", "steps: [{expect: pod, witin: 1s}]", "steps: [{patch: pod/a}]",
		"steps: [{kill: pod, stop: pod}]", "steps: [{inject: lag, code: 500}]", "steps: [{chaos: [{sleep: 1s}]}]",
		"always: [{expect: pod, within: 1s}]", "controllers: {a: {command: [a], replicas: 0}}",
		"network: bridge", "egress: [example.com]", "images: {a: b}", "images: {a: {tar: b}}", "steps: [{traffic: svc/a, login: {user: a}}]",
	} {
		if validate(header+text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}
