package scenario

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/secret"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Options change what is loaded.
type Options struct {
	// Set overrides vars and matrix values. Each value is typed as a YAML scalar.
	Set map[string]string
	// Lint is for a load that no run follows. It is no error to find only Setups,
	// and mistyped kinds, which a run leaves to the API server, are reported.
	Lint bool
	// AllowMissing is for a load that only writes the file again. A withheld value that cannot be had stays a marker.
	AllowMissing bool
	// Tools says where Helm is, and for which Kubernetes it renders charts.
	Tools tools.Options
	// OnInput, if set, is told what the scenarios in each file need, even if they have mistakes.
	OnInput func(file string, input Input)
	// Suites, if set, has a path that holds no scenarios searched for Chainsaw and KUTTL tests.
	Suites *Suites
}

// Load reads the scenarios in files and directories, one for each combination of
// a matrix, and checks all that can be known without a cluster. It returns every
// mistake at once, joined; each is a *source.Error.
func Load(paths []string, options Options) ([]*Scenario, error) {
	l := newLoader(options)
	if l.refuseRedacted(); len(l.errs) > 0 {
		return nil, join(l.errs)
	}
	// ours says, of each file that has been read, whether it is a scenario or a Setup.
	ours, runnable := set{}, set{}
	tests := l.suiteLoader()
	for _, path := range paths {
		mistakes, found, hasScenarios := len(l.errs), false, false
		if tests.loadFile(path) {
			continue
		}
		for _, file := range l.discover(path) {
			id := yamlfile.Physical(file.path)
			if setups := len(l.setups); !ours[id] {
				ours[id] = l.file(file)
				runnable[id] = ours[id] && len(l.setups) == setups
			}
			found, hasScenarios = found || ours[id], hasScenarios || runnable[id]
		}
		found = tests.loadFolder(path, hasScenarios) || found
		// A run of nothing is not a pass.
		if !found && len(l.errs) == mistakes {
			l.report(source.Position{File: path}.Errorf("no scenarios found: no file here has `apiVersion: %s` and `kind: %s`", apiVersion, kindScenario))
		}
	}
	// A Setup that is extended has been checked in its context, which says more.
	for _, setup := range l.setups {
		if !l.extended[yamlfile.Physical(setup.Position.File)] {
			l.spending = new(spending)
			l.build(setup, "", true)
		}
	}
	switch {
	case len(l.errs) > 0:
	case len(paths) == 0:
		l.report(source.Position{}.Errorf("no scenario files or directories were given"))
	case tests.unmet() != nil:
		l.report(tests.unmet())
	case len(l.scenarios) == 0 && !options.Lint:
		l.report(source.Position{File: l.setups[0].Position.File}.Errorf("no scenarios found, only this Setup; run a scenario that extends it"))
	default:
		l.checkSet()
	}
	return l.result()
}

// Parse is Load for text that is written at the given place, such as in a Go
// file. The header may be left out, a Setup gives a Scenario too, there need be
// no steps, and Set may hold names that the text lacks.
func Parse(text []byte, at source.Position, options Options) ([]*Scenario, error) {
	l := newLoader(options)
	documents, err := yamlfile.Parse(text, at)
	if l.report(err); err == nil && len(documents) == 0 {
		documents = []*yamlfile.Node{{Position: at, Kind: yamlfile.Map}}
	}
	for i, n := range documents {
		for _, header := range [][2]string{{"apiVersion", apiVersion}, {"kind", kindScenario}} {
			if n.Kind == yamlfile.Map && n.Get(header[0]) == nil {
				n = n.With(header[0], yamlfile.Text(header[1], n.Position))
			}
		}
		if l.header(n) {
			l.scenarios = append(l.scenarios, l.build(n, defaultName(at.File, i), false)...)
		}
	}
	return l.result()
}

// ParseSteps reads one step or a list of them. The names, marks and controllers
// that they use are not checked, since they come from a run that is under way.
func ParseSteps(text []byte, at source.Position) ([]Step, error) {
	documents, err := yamlfile.Parse(text, at)
	r := newLoader(Options{}).reader(map[string]any{}, true)
	r.scope.World = notYet{}
	r.report(err)
	var steps []Step
	for _, n := range documents {
		steps = append(steps, stepList().of(r, n)...)
	}
	if len(steps) == 0 && len(r.errs) == 0 {
		r.report(at.Errorf("there are no steps"))
	}
	if len(r.errs) > 0 {
		f := finder{manifests: r.manifests, budgets: new(finderBudgets)}
		f.walk(&yamlfile.Node{Items: slices.Concat(documents, r.outline.manifests)})
		return nil, hideInErrors(join(r.errs), secret.Set{}.With(f.found()...))
	}
	return steps, nil
}

type loader struct {
	options   Options
	manifests *manifestCache
	// extended holds the identities of the Setups that some file extends.
	extended set
	// vars holds the names that some scenario declares or uses.
	vars      set
	scenarios []*Scenario
	setups    []*yamlfile.Node
	errs      []error
	secrets   *commonSecrets
	// spending is that of the file being read.
	spending *spending
}

// spending is what a file's documents have taken so far. They share the limits,
// or a file could multiply those by repeating a document.
type spending struct {
	budget  expr.Budget
	finding finderBudgets
	// written counts the values in the text of each run, and expanded those that manifests and ${{ }} add.
	written, expanded int
	exhausted         bool
}

func newLoader(options Options) *loader {
	return &loader{options: options, manifests: new(manifestCache), extended: set{}, vars: set{}, secrets: new(commonSecrets), spending: new(spending)}
}

func (l *loader) reader(vars map[string]any, open bool) *reader {
	r := &reader{manifests: l.manifests, charts: chartSettings{tools: l.options.Tools}, scope: expr.Scope{Names: map[string]any{"vars": vars}, Budget: &l.spending.budget}, outline: newOutline(open)}
	if l.options.Lint {
		r.outline.kinds = set{}
	}
	return r
}

func (l *loader) report(errs ...error) {
	for _, err := range errs {
		if err != nil {
			l.errs = append(l.errs, err)
		}
	}
}

func (l *loader) result() ([]*Scenario, error) {
	secrets := l.hideSecrets()
	if len(l.errs) > 0 {
		return nil, hideInErrors(join(l.errs), secrets)
	}
	return l.scenarios, nil
}

func (l *loader) header(n *yamlfile.Node) bool {
	var r reader
	defer func() { l.report(r.errs...) }()
	return r.checkHeader(n)
}

// file loads the scenarios in a file, and reports whether it is one of ours.
func (l *loader) file(file discovered) bool {
	data, err := yamlfile.ReadBytes(file.path)
	if err != nil {
		l.report(err)
		return true
	}
	text := yamlfile.Decode(data)
	if !file.named && !mentionsUs.MatchString(text) {
		return false
	}
	at := source.Position{File: file.path}
	documents, err := yamlfile.Parse(data, at)
	if !file.named && !slices.ContainsFunc(documents, plainlyOurs) && (len(documents) > 0 || !seemsOurs(text)) {
		return false
	}
	l.needs(file.path, Input{Path: file.path})
	if l.report(err); err == nil && len(documents) == 0 {
		l.report(at.Errorf("the file is empty"))
	}
	names := map[string]source.Position{}
	l.spending = new(spending)
	for i, n := range documents {
		switch {
		case i > 0 && n.Kind == yamlfile.Map && headerValue(n, "apiVersion") == "" && headerValue(n, "kind") == "":
			l.report(n.Position.Errorf(`the "---" above begins a new document, which has no header; remove it, or add apiVersion and kind`))
		case !l.header(n):
		case isSetup(n) && len(documents) > 1:
			l.report(n.Position.Errorf("a Setup needs a file of its own, for `extends` to name"))
		case isSetup(n):
			l.setups = append(l.setups, n)
		default:
			l.scenario(n, defaultName(file.path, i), names)
		}
	}
	return true
}

// scenario adds the runs of a document. names holds those of its file so far.
func (l *loader) scenario(n *yamlfile.Node, name string, names map[string]source.Position) {
	mistakes := len(l.errs)
	for _, s := range l.build(n, name, false) {
		if first, taken := names[s.Name]; taken {
			l.report(n.Position.Errorf("the scenario on line %d is also named %q", first.Line, s.Name))
		}
		if len(s.Steps) == 0 && len(l.errs) == mistakes {
			l.report(n.Position.Errorf("the scenario has no steps; a file that is only extended has `kind: Setup`"))
		}
		names[s.Name] = n.Position
		l.scenarios = append(l.scenarios, s)
	}
}

// defaultName numbers a file's documents from the second.
func defaultName(path string, index int) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if index > 0 {
		return fmt.Sprintf("%s-%d", name, index+1)
	}
	return name
}

// build gives a document's runs. If it is open, it may use what only a file that
// extends it declares.
func (l *loader) build(n *yamlfile.Node, name string, open bool) []*Scenario {
	if l.spending.exhausted {
		return nil
	}
	n, withheld := l.restore(n)
	if n == nil {
		return nil
	}
	merged, whole := l.flatten(n)
	var matrix reader
	combinations := matrix.combinations(merged, l.options.Set)
	l.report(matrix.errs...)
	// Names that a broken part may have declared are not worth an error each.
	open = open || !whole || len(matrix.errs) > 0 || l.options.AllowMissing && len(withheld) > 0
	if len(combinations) == 0 {
		combinations = []combination{{vars: map[string]any{}}}
	}
	earlier := l.spending.written
	if l.spending.written += len(combinations) * weigh(merged); earlier > 0 && l.spending.written > maxValues {
		l.report(n.Position.Errorf("with their matrices and Setups, the file's scenarios hold more than the limit of %d values", maxValues))
		l.spending.exhausted = true
		return nil
	}
	var scenarios []*Scenario
	for _, c := range combinations {
		s := &Scenario{File: n.Position.File, Name: name, Vars: c.vars, matrix: c.matrix, withheld: withheld}
		r := l.reader(c.vars, open)
		r.weight = l.spending.expanded
		s.read(r, merged)
		l.needs(s.File, r.outline.inputs...)
		l.spending.expanded, l.spending.exhausted = r.weight, r.exhausted()
		if merged.Get("name") != nil {
			s.title = s.Name
		}
		s.Name += suffix(s.matrix, isHidden)
		for name := range c.vars {
			if merged.Get("vars").Get(name) != nil || merged.Get("matrix").Get(name) != nil || r.outline.mentioned[name] {
				l.vars[name] = true
			} else {
				delete(c.vars, name)
			}
		}
		l.findSecrets(s, merged, r.outline)
		scenarios = append(scenarios, s)
		if l.report(r.errs...); r.exhausted() {
			break
		}
	}
	return scenarios
}

func (l *loader) checkSet() {
	for _, name := range slices.Sorted(maps.Keys(l.options.Set)) {
		if !l.vars[name] && len(l.errs) <= maxErrors {
			l.report(source.Position{}.Errorf("--set %s: no scenario has such a var%s", name, suggest(name, l.vars.sorted())))
		}
	}
}
