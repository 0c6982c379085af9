package scenario

import (
	"encoding/base64"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/secret"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// largestSecret is the API server's limit.
const largestSecret = 1 << 20

// finder collects the values that are bound for Secrets from what is written,
// whether or not a run would get that far, and whatever mistakes it has.
type finder struct {
	vars      map[string]any
	manifests *manifestCache
	budgets   *finderBudgets
	values    []string
	// opaque and kubectl sum up the scripts, as secret.Script has them.
	opaque, kubectl bool

	fed      []string
	indirect bool
	// programs are the expressions for which traced has put numbers in a text.
	programs []*expr.Program
}

// finderBudgets are apart from the reader's, so that the errors of a file which has spent
// that are still redacted. An expression is evaluated once to see if it can be, and once in its text.
type finderBudgets struct{ trying, expanding expr.Budget }

// found returns the values in the order in which they are written.
func (f *finder) found() []string {
	if fed := f.fed; f.indirect {
		f.fed = nil
		for _, text := range fed {
			f.addFile(text)
		}
	}
	return append(f.values, varsWithin(f.vars, f.values)...)
}

// walk finds the Secrets, and the steps that write or expect one, anywhere in n.
func (f *finder) walk(n *yamlfile.Node) {
	if pending(n) && strings.Contains(n.Text, "Secret") {
		if whole := f.evaluated(n); !whole.IsScalar() {
			f.walk(whole)
		} else if whole.Text == secret.Unknown && strings.Contains(strings.ToLower(n.Text), "data") {
			f.add(f.traced(n).Text)
		}
	}
	for _, item := range n.Items {
		f.walk(item)
	}
	for _, field := range n.Fields {
		switch key := field.Key.Text; {
		case key == "kind" && f.evaluated(field.Value).Text == "Secret":
			f.secret(n)
		case key == "kind" && field.Value.Text == "SecretList":
			f.secret(n.Get("items"))
		case key == "patch" && secret.Kind.MatchString(f.evaluated(field.Value).Text):
			f.secret(n.Get("merge"))
		case (key == "expect" || key == "absent") && secret.Kind.MatchString(f.evaluated(field.Value).Text):
			f.secret(n.Get("match"))
		case key == "run":
			dir := locate(field.Value.Position, ".")
			if written := n.Get("dir"); written.IsScalar() {
				dir = locate(written.Position, f.evaluated(written).Text)
			}
			f.command(field.Value, dir, f.evaluated)
			f.command(field.Value, dir, f.traced)
		}
		f.walk(field.Value)
	}
}

// secret takes the values of a Secret, of a patch for one, or of a list of either.
func (f *finder) secret(n *yamlfile.Node) {
	if n == nil {
		return
	}
	if pending(n) {
		f.add(f.traced(n).Text)
		n = f.evaluated(n)
	}
	if n.Kind == yamlfile.String {
		n = &yamlfile.Node{Items: slices.DeleteFunc(documentsIn(n.Text), (*yamlfile.Node).IsScalar)}
	}
	for _, item := range n.Items {
		f.secret(item)
	}
	f.data(n.Get("data"), true)
	f.data(n.Get("stringData"), false)
	// It may be an operation of a JSON patch.
	if path := n.GetText("path"); strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData") {
		f.data(n.Get("value"), strings.HasPrefix(path, "/data"))
	}
}

func (f *finder) data(n *yamlfile.Node, encoded bool) {
	if n == nil {
		return
	}
	if pending(n) {
		defer f.add(f.traced(n).Text)
		n = f.evaluated(n)
	}
	for _, item := range n.Items {
		f.data(item, encoded)
	}
	for _, field := range n.Fields {
		f.data(field.Value, encoded)
	}
	if !n.IsScalar() {
		return
	}
	if decoded, err := base64.StdEncoding.DecodeString(n.Text); encoded && err == nil {
		if f.add(string(decoded)); base64.StdEncoding.EncodeToString(decoded) == n.Text {
			return
		}
	}
	f.add(n.Text)
}

func (f *finder) command(n *yamlfile.Node, dir string, expand func(*yamlfile.Node) *yamlfile.Node) {
	n = expand(n)
	words := []string{"sh", "-c", n.Text}
	if n.Kind == yamlfile.List {
		words = nil
		for _, item := range n.Items {
			words = append(words, expand(item).Text)
		}
	}
	script := secret.Read(words)
	f.opaque, f.kubectl = f.opaque || script.Opaque, f.kubectl || script.Kubectl
	f.fed, f.indirect = append(f.fed, script.Fed...), f.indirect || script.Indirect
	for _, value := range script.Values {
		f.add(value)
	}
	for _, patch := range script.Patches {
		f.secret(&yamlfile.Node{Kind: yamlfile.String, Text: patch, Computed: true})
	}
	var documents []*yamlfile.Node
	for _, text := range script.Documents {
		documents = append(documents, documentsIn(text)...)
	}
	in := source.Position{File: dir + "/."}
	for _, path := range script.Manifests {
		// It may be one that a step has yet to make. A kustomization is not built, since that may fetch its bases.
		if info, err := os.Stat(in.Path(path)); err == nil && (info.IsDir() || info.Mode().IsRegular()) && !manifest.Kustomizes(in.Path(path)) {
			read, _ := f.manifests.documents(in.Path(path))
			documents = append(documents, read...)
		}
	}
	for _, document := range documents {
		f.object(document)
	}
	for _, path := range script.Files {
		if info, err := os.Stat(in.Path(path)); err == nil && info.Mode().IsRegular() && info.Size() <= largestSecret && !strings.HasPrefix(path, "/dev/") {
			content, _ := os.ReadFile(in.Path(path))
			f.addFile(string(content))
		}
	}
}

// object is walk for a manifest, which has no steps, and may be long.
func (f *finder) object(n *yamlfile.Node) {
	if n == nil {
		return
	}
	if pending(n) {
		if whole := f.evaluated(n); !whole.IsScalar() {
			f.object(whole)
		}
	}
	for _, item := range n.Items {
		f.object(item)
	}
	if kind := n.Get("kind"); kind != nil {
		switch kind := f.evaluated(kind).Text; {
		case kind == "Secret":
			f.secret(n)
		case kind == "SecretList":
			f.secret(n.Get("items"))
		case strings.HasSuffix(kind, "List"):
			f.object(n.Get("items"))
		}
	}
}

func documentsIn(text string) []*yamlfile.Node {
	// What cannot be read makes no Secret.
	documents, _ := yamlfile.Parse([]byte(text), source.Position{})
	return documents
}

var assignment = regexp.MustCompile(`(?m)^\s*[\w.-]+=(.+)$`)

// addFile takes a text that is either one value or a list of NAME=VALUE.
func (f *finder) addFile(text string) {
	f.add(text)
	for _, pair := range assignment.FindAllStringSubmatch(text, -1) {
		f.add(pair[1])
	}
}

var tracedProgram = regexp.MustCompile(secret.Unknown + `#(\d+)#`)

// add takes a value or, if it has unknown parts, those that are known and what goes into the others.
func (f *finder) add(value string) {
	if len(value) > largestSecret {
		value = value[:largestSecret]
	}
	if !strings.Contains(value, secret.Unknown) {
		f.values = append(f.values, value)
		return
	}
	for _, number := range tracedProgram.FindAllStringSubmatch(value, -1) {
		if i, err := strconv.Atoi(number[1]); err == nil && i < len(f.programs) {
			f.addInputs(f.programs[i])
		}
	}
	for part := range strings.SplitSeq(tracedProgram.ReplaceAllString(value, secret.Unknown), secret.Unknown) {
		f.addPart(part)
	}
}

// label is what introduces a value, as "password=" and "mysql://" do.
var label = regexp.MustCompile(`^\W?[A-Za-z_]{1,10}[=:][ /]*$`)

func (f *finder) addPart(part string) {
	if secret.Distinctive(strings.TrimSpace(part)) && !label.MatchString(part) {
		f.values = append(f.values, part)
	}
}

var (
	// varPath is a var, with the fields that are taken of it and any comparison that follows.
	varPath  = regexp.MustCompile(`\bvars((?:\.\??\w+|\[\??(?:'[^']*'|"[^"]*"|\d+)\])+)(\s*[=!]=)?`)
	pathStep = regexp.MustCompile(`'[^']*'|"[^"]*"|\w+`)
	// celLiteral is a string, with what shows it to be an index, a key or a side of a comparison.
	celLiteral = regexp.MustCompile(`(\w\[\??|[=!]=\s*)?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(:|\s*[=!]=)?`)
)

// addInputs takes the vars and the strings from which an expression makes a value.
func (f *finder) addInputs(program *expr.Program) {
	for _, use := range varPath.FindAllStringSubmatch(program.String(), -1) {
		var value any = f.vars
		for _, step := range pathStep.FindAllString(use[1], -1) {
			fields, isMap := value.(map[string]any)
			inner, has := fields[strings.Trim(step, `'"`)]
			if !isMap || !has {
				break
			}
			value = inner
		}
		first := strings.Trim(pathStep.FindString(use[1]), `'"`)
		if _, declared := f.vars[first]; declared && use[2] == "" {
			f.values = append(f.values, slices.DeleteFunc(leaves(value), func(leaf string) bool { return !secret.Recognisable(leaf) })...)
		}
	}
	for _, literal := range celLiteral.FindAllStringSubmatch(program.String(), -1) {
		if text := literal[2][1 : len(literal[2])-1]; literal[1] == "" && literal[3] == "" && !slices.Contains(program.Refs(), text) {
			f.addPart(text)
		}
	}
}

// evaluated expands a string as far as vars allow, with secret.Unknown for the rest.
func (f *finder) evaluated(n *yamlfile.Node) *yamlfile.Node {
	scope := expr.Scope{Names: map[string]any{"vars": f.vars, "ns": secret.Unknown}}
	trial := expr.Scope{Names: scope.Names, Budget: &f.budgets.trying}
	return f.substituted(n, scope, func(program *expr.Program) string {
		if _, err := program.Eval(trial); err != nil {
			return secret.Unknown
		}
		return ""
	})
}

// traced puts a number in the place of each expression, so that add can tell which of them end up in a value.
func (f *finder) traced(n *yamlfile.Node) *yamlfile.Node {
	return f.substituted(n, expr.Scope{}, func(program *expr.Program) string {
		f.programs = append(f.programs, program)
		return secret.Unknown + "#" + strconv.Itoa(len(f.programs)-1) + "#"
	})
}

// substituted expands a string, with the text that instead gives, if it gives any, for an expression's value.
func (f *finder) substituted(n *yamlfile.Node, scope expr.Scope, instead func(*expr.Program) string) *yamlfile.Node {
	if !pending(n) {
		return n
	}
	text := n.Text
	// A template that cannot be read is taken as text.
	programs, _ := f.budgets.trying.Template(text)
	done := map[*expr.Program]bool{}
	for _, program := range programs {
		if done[program] {
			continue
		}
		done[program] = true
		if stand := instead(program); stand != "" {
			if written, err := regexp.Compile(`\$\{\{\s*` + regexp.QuoteMeta(program.String()) + `\s*\}\}`); err == nil {
				text = written.ReplaceAllLiteralString(text, stand)
			}
		}
	}
	scope.Budget = &f.budgets.expanding
	if value, err := expr.Expand(text, scope); err == nil {
		if expanded, err := yamlfile.From(value, n.Position); err == nil {
			return expanded
		}
	}
	return &yamlfile.Node{Position: n.Position, Kind: yamlfile.String, Text: text, Computed: true}
}

// leaves gives the text of each scalar in a JSON value.
func leaves(value any) (texts []string) {
	switch v := value.(type) {
	case nil:
	case []any:
		for _, item := range v {
			texts = append(texts, leaves(item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			texts = append(texts, leaves(v[name])...)
		}
	default:
		texts = []string{expr.Text(v)}
	}
	return texts
}

// varsWithin gives the vars that are a part of one of the values, as a password is of a URL.
func varsWithin(vars map[string]any, values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return slices.DeleteFunc(leaves(vars), func(leaf string) bool {
		return !secret.Distinctive(leaf) || !slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, leaf) })
	})
}
