package scenario_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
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
	for sound, texts := range map[bool][]string{
		false: {
			"timeot: 1m", "isolation: node", "steps: [{sleep: 1}]", "steps: [{expect: pod, witin: 1s}]", "steps: [{patch: pod/a}]",
			"steps: [{kill: pod, stop: pod}]", "steps: [{inject: lag, code: 500}]", "steps: [{chaos: [{sleep: 1s}]}]",
			"always: [{expect: pod, within: 1s}]", "controllers: {a: {command: [a], replicas: 0}}",
			"network: bridge", "egress: [example.com]", "images: {a: b}", "images: {a: {tar: b}}", "steps: [{traffic: svc/a, login: {name: a}}]",
			"timeout: -1s", "steps: [{delete: pod, wait: maybe}]", "steps: [{expect: pod, count: two}]", "matrix: {a: 1}",
		},
		true: {
			"timeout: ' +1m'", "steps: [{delete: pod, wait: no}]", "steps: [{expect: ' pod/a', count: '2'}]", "steps: [{traffic: SVC/a}]",
			"controllers: {a: {command: [a], dir: 2024, webhook: 'on'}}",
			"steps: [{apply: [[{kind: List, items: [{apiVersion: v1, kind: Pod, metadata: {name: a}}]}]]}]",
		},
	} {
		for _, text := range texts {
			_, err := scenario.Parse([]byte(header+text), source.Position{File: "a.yaml"}, scenario.Options{})
			if refusal := validate(header + text); (err == nil) != sound || (refusal == nil) != sound {
				t.Errorf("%s\nthe loader: %v\nthe schema: %.300v", text, err, refusal)
			}
		}
	}
}

// wrongShape finds the loader's complaints that a schema can make too. The others
// are about what a text says, files, names, and keys that exclude one another.
var wrongShape = regexp.MustCompile(`unknown key|unknown value|needs a verb|want .*, got (a map|a list|nothing)`)

// Each place that the repository's scenarios use is given each of these values,
// is taken out, and is given a key that nothing knows.
func TestTheSchemaAndTheLoaderAgreeOnChangedScenarios(t *testing.T) {
	var values []any
	if err := yaml.Unmarshal([]byte(`[null, true, "no", 0, 2, -1, 1.5, "2", "", word, 1s, pod/a, "${{ ns }}", [], [word], [[word]], [null], {}, {word: word}]`), &values); err != nil {
		t.Fatal(err)
	}
	validate, taken, refused := validator(t), 0, 0
	for _, s := range sites(t) {
		compare := func(change string) {
			text, err := json.Marshal(map[string]any{"apiVersion": "seatrial.dev/v1", "kind": "Setup", s.section: s.root[s.section], "vars": s.root["vars"]})
			if err != nil {
				t.Fatal(err)
			}
			refusal := validate(string(text))
			if at := (source.Position{File: s.file}); s.section == "steps" {
				// By themselves, steps may use what the rest of their scenario declares.
				steps, _ := json.Marshal(s.root["steps"])
				_, err = scenario.ParseSteps(steps, at)
			} else {
				_, err = scenario.Parse(text, at, scenario.Options{})
			}
			switch {
			case err == nil && refusal != nil:
				t.Errorf("only the schema refuses %s %s", s.path, change)
			case err == nil:
				taken++
			case refusal != nil:
				refused++
			case strings.HasSuffix(s.path, ".*") && s.owner[s.key] == nil:
				// In a file that extends another, this takes the entry away.
			case wrongShape.MatchString(err.Error()):
				t.Errorf("only the loader refuses %s %s: %v", s.path, change, err)
			}
		}
		original := s.owner[s.key]
		for _, value := range values {
			s.owner[s.key] = value
			compare(fmt.Sprintf("as %#v", value))
		}
		delete(s.owner, s.key)
		compare("taken out")
		s.owner[s.key], s.owner["unheardOf"] = original, 1
		compare("beside an unknown key")
		delete(s.owner, "unheardOf")
	}
	if taken < 500 || refused < 500 {
		t.Errorf("both took only %d, and both refused only %d", taken, refused)
	}
}

// site is a key somewhere in one section of a file, or in one of its steps.
type site struct {
	file, section, path, key string
	root, owner              map[string]any
}

// sites chooses, by a fixed seed, one use of each key that the repository's scenarios have.
func sites(t *testing.T) []site {
	uses := map[string][]site{}
	// What is inside these is not the language's.
	foreign := []string{"vars", "match", "merge", "status", "json", "apply", "before", "body", "env", "labels"}
	var walk func(s site, value any)
	walk = func(s site, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(s, item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if _, isVerb := scenario.Actions()[key]; isVerb {
					s.path += "(" + key + ")"
				}
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				inner := s
				inner.owner, inner.key, inner.path = value, key, s.path+"."+key
				if slices.Contains([]string{"controllers", "images", "matrix"}, s.key) {
					inner.path = s.path + ".*"
				}
				if uses[inner.path] = append(uses[inner.path], inner); !slices.Contains(foreign, key) {
					walk(inner, value[key])
				}
			}
		}
	}
	for _, dir := range []string{"testdata/every", "../../scenarios", "../../e2e/testdata/containers"} {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			var file map[string]any
			if text, _ := os.ReadFile(path); yaml.Unmarshal(text, &file) != nil || file["apiVersion"] != "seatrial.dev/v1" {
				return err
			}
			for _, section := range slices.Sorted(maps.Keys(file)) {
				s := site{file: path, section: section, path: section, key: section}
				if steps, ok := file[section].([]any); ok && section == "steps" {
					for _, step := range steps {
						s.root = map[string]any{section: []any{step}}
						walk(s, step)
					}
				} else if section != "apiVersion" && section != "kind" {
					s.root = map[string]any{section: file[section], "vars": file["vars"]}
					s.owner = s.root
					if uses[section] = append(uses[section], s); !slices.Contains(foreign, section) {
						walk(s, file[section])
					}
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	var chosen []site
	for _, path := range slices.Sorted(maps.Keys(uses)) {
		chosen = append(chosen, uses[path][random.IntN(len(uses[path]))])
	}
	return chosen
}
