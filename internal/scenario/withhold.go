package scenario

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seatrial/seatrial/internal/scenario/secret"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// withholder takes the values of Secrets out of a file that is being written. One that
// the user wrote is replaced by its place in that file, and any other is left to --set.
type withholder struct {
	*encoder
	scenario *Scenario
	secrets  secret.Set
	// places are where the scenario's files have each scalar.
	places map[scalar]place
	vars   *yamlfile.Node
	used   []*withheld
}

type scalar struct {
	kind yamlfile.Kind
	text string
}

type place struct{ file, at string }

// withhold returns the file without the secrets, and the --set with which it loads.
func (e *encoder) withhold(s *Scenario, file *yamlfile.Node, secrets secret.Set) (*yamlfile.Node, map[string]string) {
	// Steps may have been added since s was loaded.
	f := finder{vars: s.Vars, manifests: e.manifests, budgets: new(finderBudgets)}
	f.walk(file)
	w := &withholder{encoder: e, scenario: s, secrets: secrets.With(f.found()...), vars: &yamlfile.Node{Kind: yamlfile.Map}}
	if w.secrets.Empty() && len(s.withheld) == 0 {
		return file, nil
	}
	w.findPlaces()
	if vars := file.Get("vars"); vars != nil {
		for _, f := range vars.Fields {
			w.vars = w.vars.With(f.Key.Text, w.variable(f.Key.Text, f.Value))
		}
	}
	if file = rewritten(file, nil, w.scalar); len(w.used) == 0 {
		return file, nil
	}
	if len(w.vars.Fields) > 0 {
		file = file.With("vars", w.vars)
	}
	table, set := &yamlfile.Node{Kind: yamlfile.Map}, map[string]string{}
	for _, entry := range w.used {
		if table = table.With(entry.name, w.row(entry)); entry.file == "" {
			set[entry.name] = asJSON(entry.value)
		}
	}
	return file.With("withheld", table), set
}

func (w *withholder) findPlaces() {
	w.places = map[scalar]place{}
	files := set{}
	if w.scenario.secrecy != nil {
		eachScalar(&yamlfile.Node{Items: w.scenario.secrecy.written}, "", func(n *yamlfile.Node, _ string) { files[n.Position.File] = true })
	}
	for _, file := range files.sorted() {
		// Text in a Go file, and what kustomize builds, has no place to read it from.
		documents, _ := yamlfile.Read(file)
		eachScalar(&yamlfile.Node{Items: documents}, "", func(n *yamlfile.Node, at string) {
			if id := (scalar{n.Kind, n.Text}); w.places[id].file == "" {
				w.places[id] = place{file, at}
			}
		})
	}
}

func (w *withholder) row(entry *withheld) *yamlfile.Node {
	row := &yamlfile.Node{Kind: yamlfile.Map}
	if entry.file != "" {
		row = row.With("file", literal(w.relative(entry.file))).With("at", literal(entry.at))
	} else if entry.about != "" {
		row = row.With("about", literal(entry.about))
	}
	if entry.typed {
		row = row.With("typed", &yamlfile.Node{Kind: yamlfile.Bool, Text: "true", Scalar: true})
	}
	return row
}

// variable withholds the secret parts of a var if the files have them all, and otherwise the whole of it.
func (w *withholder) variable(name string, value *yamlfile.Node) *yamlfile.Node {
	if i := slices.IndexFunc(w.scenario.withheld, func(e *withheld) bool { return e.name == name }); i >= 0 {
		return w.use(w.scenario.withheld[i])
	}
	hidden, placed := false, true
	eachScalar(value, "", func(n *yamlfile.Node, _ string) {
		if w.secrets.In(n.Text) {
			hidden, placed = true, placed && (w.known(n) != nil || w.places[scalar{n.Kind, n.Text}].file != "")
		}
	})
	if hidden && (!placed || value.IsScalar()) {
		return w.use(w.entry(name, value, "what was given to --set"))
	}
	return rewritten(value, nil, func(n *yamlfile.Node, _ []string, isKey bool) *yamlfile.Node {
		if entry := w.known(n); entry != nil && !isKey {
			return w.use(entry)
		} else if isKey || !w.secrets.In(n.Text) {
			return n
		}
		return w.use(w.entry(w.freeName(), n, ""))
	})
}

func (w *withholder) scalar(n *yamlfile.Node, path []string, isKey bool) *yamlfile.Node {
	under := func(keys ...string) bool {
		return slices.ContainsFunc(path, func(key string) bool { return slices.Contains(keys, key) })
	}
	switch {
	case len(path) == 0 || slices.Contains([]string{"apiVersion", "kind", "name", "tags", "vars"}, path[0]):
		return n
	case path[0] == "description":
		return yamlfile.Text(w.secrets.Hide(n.Text), n.Position)
	case isKey && !w.secrets.Except(secret.IsWord).In(n.Text):
		return n
	}
	isCEL, entry := under("cel", "check"), w.known(n)
	where := strings.Join(path, ".")
	switch {
	case entry != nil:
		return w.use(entry)
	case !w.secrets.In(n.Text):
		return n
	case w.places[scalar{n.Kind, n.Text}].file != "":
		return w.use(w.entry(w.freeName(), n, ""))
	// The rest was not written by the user: paths and references, which name things, and what exploration expects.
	case isCEL && !w.secrets.Except(secret.IsWord).In(n.Text), !isCEL && !n.Computed && !under("match", "entrypoint"):
		return n
	case !isCEL && n.Kind == yamlfile.String:
		if text, ok := w.template(n.Text, where); ok {
			return yamlfile.Text(text, n.Position)
		}
	}
	return w.use(w.entry(w.freeName(), n, fmt.Sprintf("the text of %s: %s", where, w.secrets.Hide(n.Text))))
}

// template rewrites text so that it takes each secret from a var.
func (w *withholder) template(text, where string) (string, bool) {
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil && w.secrets.Token(string(plain)) != "" && utf8.Valid(plain) {
		return "${{ base64.encode(bytes(" + w.varFor(string(plain), "that of "+where+", not in base64") + ")) }}", true
	}
	values := slices.DeleteFunc(w.secrets.Values(), func(value string) bool { return !strings.Contains(text, value) || !utf8.ValidString(value) })
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	patterns := make([]string, len(values))
	for i, value := range values {
		patterns[i] = regexp.QuoteMeta(value)
	}
	anyValue, err := regexp.Compile(strings.Join(patterns, "|"))
	if err != nil || len(values) == 0 || w.secrets.In(anyValue.ReplaceAllString(text, " ")) {
		return "", false
	}
	return anyValue.ReplaceAllStringFunc(text, func(value string) string { return "${{ " + w.varFor(value, "the one in "+where) + " }}" }), true
}

// varFor gives the expression for a var that has the value, and declares one if none has.
func (w *withholder) varFor(value, about string) string {
	n := yamlfile.Text(value, source.Position{})
	for _, entry := range w.used {
		if entry.value.Kind == n.Kind && entry.value.Text == value && w.isVar(entry.name) {
			return fmt.Sprintf("vars[%q]", entry.name)
		}
	}
	entry := w.entry(w.freeName(), n, about)
	w.vars = w.vars.With(entry.name, w.use(entry))
	return fmt.Sprintf("vars[%q]", entry.name)
}

func (w *withholder) isVar(name string) bool { return w.vars.Get(name) != nil }

// known returns the entry that already stands for the scalar, if any.
func (w *withholder) known(n *yamlfile.Node) *withheld {
	for _, entry := range slices.Concat(w.used, w.scenario.withheld) {
		// What --set gives for a var must not change the text that merely equals it.
		_, isVar := w.scenario.Vars[entry.name]
		if entry.value.Kind == n.Kind && entry.value.Text == n.Text && !isVar {
			return entry
		}
	}
	return nil
}

func (w *withholder) entry(name string, value *yamlfile.Node, about string) *withheld {
	at := w.places[scalar{value.Kind, value.Text}]
	if known := w.known(value); known != nil && value.IsScalar() {
		at = place{known.file, known.at}
	}
	return &withheld{name: name, file: at.file, at: at.at, about: about, typed: value.Kind != yamlfile.String, value: value}
}

func (w *withholder) use(entry *withheld) *yamlfile.Node {
	if !slices.Contains(w.used, entry) {
		w.used = append(w.used, entry)
	}
	return yamlfile.Text(entry.marker(), source.Position{})
}

func (w *withholder) freeName() string {
	taken := slices.Collect(maps.Keys(w.scenario.Vars))
	for _, entry := range slices.Concat(w.used, w.scenario.withheld) {
		taken = append(taken, entry.name)
	}
	for n := 1; ; n++ {
		if name := fmt.Sprint("secret", n); !slices.Contains(taken, name) {
			return name
		}
	}
}

// asJSON gives a value in a form that --set reads back as the same.
func asJSON(n *yamlfile.Node) string {
	text, _ := json.Marshal(new(reader).value(n)) // A node holds only what JSON can.
	return string(text)
}
