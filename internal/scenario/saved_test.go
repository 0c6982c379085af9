package scenario_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	cleanScenario = header + `description: Größe
steps:
  - apply: config.yaml
  - expect: cm/a
    labels:
      version: "8.10"
    changed: true
    within: 5s
  - run: |
      echo one
      echo two
    within: 5s
  - expect: pod/a
    match:
      status:
        conditions:
          - type: Ready
            status: "True"
`
	cleanManifest = `apiVersion: v1
kind: ConfigMap
metadata:
  name: a
immutable: true
data:
  version: "8.10"
  feature: "on"
  script: |
    größe
    two
`
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	around := func(before, after string) func(string) string {
		return func(text string) string { return before + text + after }
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
	}
	asJSON := func(text string) string {
		encoded, _ := yaml.YAMLToJSON([]byte(text))
		return string(encoded)
	}
	t.Chdir(t.TempDir())
	read := func(t *testing.T, save func(string) string) []any {
		write(t, "a.yaml", save(cleanScenario))
		write(t, "config.yaml", save(cleanManifest))
		return meaning(t, load(t, scenario.Options{}, ".")[0])
	}
	want := read(t, replace())
	for name, save := range map[string]func(string) string{
		"a byte order mark":       around("\ufeff", ""),
		"CRLF":                    replace("\n", "\r\n"),
		"CR":                      replace("\n", "\r"),
		"UTF-16, little-endian":   utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, big-endian":      utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 without a mark":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"tabs between and after":  replace("kind: ", "\t\n\t# note\nkind:\t", "5s\n", "5s\t\n"),
		"comments":                replace("apiVersion", "# kind: Other\napiVersion", "true\n", "true # note\n"),
		"a leading ---":           around("# note\n---\n", ""),
		"a directive":             around("%YAML 1.1\n---\n", "...\n"),
		"a directive of YAML 1.2": around("%YAML 1.2\n---\n", ""),
		"a trailing ---":          around("", "---\n"),
		"empty documents":         around("---\n---\n# nothing\n---\n", "---\n\n---"),
		"JSON":                    asJSON,
		"JSON with tabs":          func(text string) string { return replace(`{"`, "{\n\t\"", "/", `\/`)(asJSON(text)) },
		"no quotes":               replace(`"`, ""),
		"True":                    replace("true", "True"),
		"on":                      replace("true", "on"),
		"anchors and merge keys":  replace("true\n    within: 5s", "true\n    <<: &soon {within: 5s}", "two\n    within: 5s", "two\n    <<: *soon", "  name: a", "  <<: [{name: a}]"),
		"indented as a whole":     func(text string) string { return strings.ReplaceAll("\n"+text, "\n", "\n    ") },
		"kind: List": func(text string) string {
			if text != cleanManifest {
				return text
			}
			return "apiVersion: v1\nkind: List\nitems:\n- " + asJSON(text)
		},
	} {
		t.Run(name, func(t *testing.T) { same(t, want, read(t, save)) })
	}
}

func TestPathsHoldWhereverAFileIsReachedFrom(t *testing.T) {
	t.Chdir(t.TempDir())
	root := absolute(t, ".")
	write(t, "my tests/größe 試験/a.yml", cleanScenario)
	write(t, "my tests/größe 試験/config.yaml", cleanManifest)
	write(t, "elsewhere/notes.yaml", "steps: [{run: make}]")
	for link, target := range map[string]string{
		"elsewhere/a.yml": "../my tests/größe 試験/a.yml", "linked": "my tests/größe 試験", "my tests/loop": ".",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range [][2]string{
		{".", "."}, {".", "my tests/"}, {".", "linked/a.yml"}, {"elsewhere", "."}, {"elsewhere", root + "/linked"}, {"linked", "../größe 試験/a.yml"},
	} {
		t.Run(c[1]+" from "+c[0], func(t *testing.T) {
			t.Chdir(filepath.Join(root, c[0]))
			scenarios := load(t, scenario.Options{}, c[1])
			same(t, []any{1, "a", "apply configmap/a"}, []any{len(scenarios), scenarios[0].Name, actions(t, scenarios[0], scenarios[0].Steps)[0].String()})
		})
	}
}
