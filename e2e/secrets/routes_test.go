package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/report"
)

const header = "apiVersion: seatrial.dev/v1\nkind: Scenario\n"

// quote makes a YAML string.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// value is a mark as a scenario writes it: as it is, in base64, in JSON and as a shell's word.
type value struct{ plain, base64, json, word string }

func written(m mark) value {
	return value{m.String(), base64.StdEncoding.EncodeToString([]byte(m.String())), quote(m.String()), report.ShellQuote(m.String())}
}

func computed(cel string) value {
	return value{
		"${{ " + cel + " }}", "${{ base64.encode(bytes(" + cel + ")) }}", "${{ strings.quote(" + cel + ") }}",
		`'${{ ` + cel + `.replace("'", "'\\''") }}'`,
	}
}

// project is a directory of scenarios that is being made up, with the flags that go with it.
type project struct {
	random *rand.Rand
	files  map[string]string
	set    map[string]string
}

func (p *project) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range p.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (p *project) flags() (flags []string) {
	for name, text := range p.set {
		flags = append(flags, "--set", name+"="+text)
	}
	return flags
}

// origin is a way to give a scenario its marks, of which it may use one or both. id is unique in the project.
type origin struct {
	name string
	give func(p *project, id string, a, b mark) (keys string, v value)
}

var origins = []origin{
	{"literal", func(_ *project, _ string, a, _ mark) (string, value) { return "", written(a) }},
	{"var", func(_ *project, id string, a, _ mark) (string, value) {
		return fmt.Sprintf("vars: {%s: %s}\n", id, quote(a.String())), computed("vars." + id)
	}},
	{"set", func(p *project, id string, a, _ mark) (string, value) {
		p.set[id] = a.String()
		return fmt.Sprintf("vars: {%s: unset}\nname: %[1]s-${{ vars.%[1]s }}\n", id), computed("vars." + id)
	}},
	{"matrix", func(_ *project, id string, a, b mark) (string, value) {
		return fmt.Sprintf("matrix: {%s: [%s, %s]}\n", id, quote(a.String()), quote(b.String())), computed("vars." + id)
	}},
	{"set-matrix", func(p *project, id string, a, _ mark) (string, value) {
		p.set[id] = a.String()
		return fmt.Sprintf("matrix: {%s: [first, second]}\n", id), computed(fmt.Sprintf("vars[%q]", id))
	}},
	{"matrix-of-maps", func(_ *project, id string, a, _ mark) (string, value) {
		return fmt.Sprintf("matrix: {%s: [{size: 3, login: {password: %s}}]}\n", id, quote(a.String())), computed("vars." + id + ".login.password")
	}},
	{"setup", func(p *project, id string, a, _ mark) (string, value) {
		p.files[id+"-setup.yaml"] = fmt.Sprintf("apiVersion: seatrial.dev/v1\nkind: Setup\nvars: {%s: %s}\n", id, quote(a.String()))
		return "extends: " + id + "-setup.yaml\n", computed("vars." + id)
	}},
}

// holder is the kind of object that a route fills: a Secret, or a ConfigMap to show that the search finds a mark.
type holder struct{ kind, create, text, binary, name string }

var (
	aSecret    = holder{"Secret", "secret generic", "stringData", "data", "held"}
	aConfigMap = holder{"ConfigMap", "configmap", "data", "binaryData", "held"}
)

func (h holder) object(field, text string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}, %s: {k: %s}}", h.kind, h.name, field, text)
}

func (h holder) empty() string { return "  - apply: " + h.object(h.text, "x") + "\n" }

func runs(format string, args ...any) string {
	return "  - run: " + quote(fmt.Sprintf(format, args...)) + "\n"
}

// route is a way from a scenario into a Secret.
type route struct {
	name string
	// unforeseen is set if only the run shows that the value is a Secret's.
	unforeseen bool
	take       func(p *project, id string, h holder, v value) (keys, steps string)
}

func bySteps(name string, steps func(h holder, v value) string) route {
	return route{name: name, take: func(_ *project, _ string, h holder, v value) (string, string) { return "", steps(h, v) }}
}

var routes = []route{
	bySteps("apply", func(h holder, v value) string { return "  - apply: " + h.object(h.text, quote(v.plain)) + "\n" }),
	bySteps("base64", func(h holder, v value) string { return "  - apply: " + h.object(h.binary, quote(v.base64)) + "\n" }),
	bySteps("with-namespace", func(h holder, v value) string {
		return "  - apply: " + h.object(h.text, quote(v.plain+"${{ ns }}")) + "\n"
	}),
	bySteps("list", func(h holder, v value) string {
		return "  - apply: {apiVersion: v1, kind: List, items: [" + h.object(h.text, quote(v.plain)) + "]}\n"
	}),
	bySteps("patch", func(h holder, v value) string {
		return h.empty() + fmt.Sprintf("  - {patch: %s/held, merge: {%s: {k: %s}}}\n", strings.ToLower(h.kind), h.text, quote(v.plain))
	}),
	bySteps("patch-as-json", func(h holder, v value) string {
		return h.empty() + fmt.Sprintf("  - {patch: %ss/held, merge: %s}\n", strings.ToLower(h.kind), quote(fmt.Sprintf(`{"%s": {"b": "%s"}}`, h.binary, v.base64)))
	}),
	bySteps("from-literal", func(h holder, v value) string {
		return runs("kubectl create %s %s --from-literal=k=%s", h.create, h.name, v.word)
	}),
	bySteps("words", func(h holder, v value) string {
		return fmt.Sprintf("  - run: [kubectl, create, %s, %s, --from-literal, %s]\n", strings.ReplaceAll(h.create, " ", ", "), h.name, quote("k="+v.plain))
	}),
	bySteps("shell-variable", func(h holder, v value) string {
		return runs("PW=%s\nkubectl create %s %s \\\n  --from-literal=\"k=$PW\"", v.word, h.create, h.name)
	}),
	bySteps("file-of-an-earlier-step", func(h holder, v value) string {
		return runs(`printf %%s %s > "$SEATRIAL_NAMESPACE"`, v.word) + runs(`kubectl create %s %s --from-file=k="$SEATRIAL_NAMESPACE"`, h.create, h.name)
	}),
	bySteps("here-document", func(h holder, v value) string {
		return runs("kubectl create --validate=false -f - <<'END'\n%s\nEND", h.object(h.text, v.json))
	}),
	bySteps("kubectl-patch", func(h holder, v value) string {
		return h.empty() + runs(`kubectl patch %s held -p '{"%s": {"b": "%s"}}'`, strings.ToLower(h.kind), h.binary, v.base64)
	}),
	{name: "file", take: func(p *project, id string, h holder, v value) (string, string) {
		p.files[id+"-object.yaml"] = h.object(h.text, quote(v.plain))
		return "", "  - apply: " + id + "-object.yaml\n"
	}},
	{name: "before", take: func(_ *project, _ string, h holder, v value) (string, string) {
		return "before: [" + h.object(h.text, quote(v.plain)) + "]\n", ""
	}},
	{name: "script", unforeseen: true, take: func(p *project, id string, h holder, v value) (string, string) {
		p.files[id+".sh"] = fmt.Sprintf("kubectl create %s held --from-literal=\"k=$1\"\nexit 1\n", h.create)
		return "", runs("sh %s.sh %s", id, v.word)
	}},
	{name: "controller", unforeseen: true, take: func(p *project, id string, h holder, v value) (string, string) {
		p.files[id+".sh"] = fmt.Sprintf("printf '%%s\\n' \"$1\" \"$PW\"\nkubectl create %s held --from-literal=\"k=$PW\"\nexec sleep 600\n", h.create)
		return fmt.Sprintf("controllers: {c: {command: [sh, %s.sh, %s], env: {PW: %[2]s}}}\n", id, quote(v.plain)), runs("kubectl wait --for=create %s/held", strings.ToLower(h.kind))
	}},
}

// The fates of the step that would make the Secret.
const (
	made      = "made"
	refused   = "refused"
	unreached = "unreached"
)

// add writes a scenario that fails, and shows its value before and after it takes the route. It returns its file and marks.
func (p *project) add(o origin, r route, h holder, fate string) (file string, marks []mark) {
	id, marks := fmt.Sprint("v", len(p.files)), []mark{newMark(p.random), newMark(p.random)}
	if fate == refused {
		h.name = "Not_A_Name"
	}
	given, v := o.give(p, id, marks[0], marks[1])
	keys, steps := r.take(p, id, h, v)
	// The padding makes a step's summary end within the value.
	show := runs("printf '%%s\\n' %s %s", strings.Repeat("x", p.random.IntN(56)), v.word)
	fail := runs(`printf '%%s\n' %s %s; exit 1`, v.word, v.base64)
	if fate == unreached {
		show = fail
	}
	file = strings.Join([]string{o.name, r.name, fate, h.kind}, "-") + ".yaml"
	p.files[file] = header + given + keys + "description: " + quote("with "+v.plain) + "\nsteps:\n" + show + steps + fail
	return file, marks
}
