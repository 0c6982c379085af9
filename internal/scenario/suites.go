package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/suite"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Suites say how Chainsaw and KUTTL tests become scenarios.
type Suites struct {
	// Setup is the file that every test extends. Without one, Project gives that of the tests in a folder.
	Setup   string
	Project func(dir string) (ProjectSetup, error)
	// Config names a Chainsaw Configuration or a KUTTL TestSuite, in place of the nearest.
	Config string
	// Note is told, once each, of what is left out or has no effect.
	Note func(string)
}

// ProjectSetup is the Setup at Path.
type ProjectSetup struct {
	Path string
	// Derive, if set, gives the text that stands for that file.
	Derive func() ([]byte, error)
}

// suiteSlack is how much longer a test may take than the sum of its timeouts, for its Setup's own steps.
const suiteSlack = 5 * time.Minute

// suiteLoader adds tests to what a loader has. It does nothing without Suites.
type suiteLoader struct {
	*loader
	*Suites
	finder suite.Finder
	// bases holds the Setups by their paths, merged with what they extend. One that has mistakes is nil.
	bases map[string]*yamlfile.Node
	noted set
	// first is the first path that had tests.
	first string
}

func (l *loader) suiteLoader() *suiteLoader {
	s := &suiteLoader{loader: l, Suites: l.options.Suites, bases: map[string]*yamlfile.Node{}, noted: set{}}
	if s.Suites != nil {
		s.finder = suite.Finder{Config: s.Config, PassOver: PassedOver}
	}
	return s
}

// loadFile reports whether path is a test's file or a TestSuite.
func (l *suiteLoader) loadFile(path string) bool {
	info, err := os.Stat(path)
	return l.Suites != nil && err == nil && info.Mode().IsRegular() && l.load(path)
}

// loadFolder reports whether it took tests from path. It takes none from among scenarios,
// so that `seatrial run .` means the same whether or not a project has such tests too.
func (l *suiteLoader) loadFolder(path string, hasScenarios bool) bool {
	if info, err := os.Stat(path); l.Suites == nil || err != nil || !info.IsDir() {
		return false
	}
	if !hasScenarios {
		return l.load(path)
	}
	if tests, _, _ := (&suite.Finder{PassOver: PassedOver}).Find(path); len(tests) > 0 {
		l.note(fmt.Sprintf("%s holds scenarios, so %s in it, such as %s, are left out; name their own folder to run them",
			path, phrase.Count(len(tests), "Chainsaw or KUTTL test"), tests[0].Dir))
	}
	return false
}

func (l *suiteLoader) load(path string) (found bool) {
	tests, seen, err := l.finder.Find(path)
	l.report(err)
	for _, test := range tests {
		l.first = cmp.Or(l.first, path)
		l.add(test)
	}
	return err != nil || len(tests)+seen > 0
}

// unmet reports a load that was meant to run tests, and would not.
func (l *suiteLoader) unmet() error {
	switch {
	case l.first != "" && len(l.scenarios) == 0:
		return source.Position{File: l.first}.Errorf("every test here is skipped")
	case l.first == "" && l.Suites != nil && l.Setup+l.Config != "":
		return errors.New("--setup and --config are for Chainsaw and KUTTL tests, and there are none here; a scenario names its Setup with `extends`")
	}
	return nil
}

func (l *suiteLoader) note(text string) {
	if !l.noted[text] {
		l.noted[text] = true
		l.Note(text)
	}
}

// add makes a scenario of a test. Unless this is a lint, one that is refused does not keep the others from running.
func (l *suiteLoader) add(test suite.Test) {
	for _, note := range test.Notes {
		l.note(note.Error())
	}
	if test.Skip != nil {
		l.note(fmt.Sprintf("%s: %s is skipped: %s", test.Skip.Position, test.Name, test.Skip.Reason))
		return
	}
	base := l.base(test)
	if base == nil {
		l.report(test.Err)
		return
	}
	mistakes := len(l.errs)
	l.report(test.Err)
	l.spending = new(spending)
	for _, s := range l.build(merge(base, scenarioOf(test, base), ""), test.Name, false) {
		if len(l.errs) > mistakes {
			s = &Scenario{File: s.File, Name: s.Name, Tags: s.Tags, Vars: s.Vars, matrix: s.matrix, secrecy: s.secrecy, Refused: join(l.errs[mistakes:])}
		}
		for _, flag := range [][]string{{"--setup", l.Setup}, {"--config", cmp.Or(test.NamedConfig, l.Config)}} {
			if flag[1] != "" {
				s.Flags = append(s.Flags, flag...)
			}
		}
		l.scenarios = append(l.scenarios, s)
	}
	if !l.options.Lint {
		l.errs = l.errs[:mistakes]
	}
}

// base gives a test's Setup, or reports why there is none.
func (l *suiteLoader) base(test suite.Test) *yamlfile.Node {
	setup := ProjectSetup{Path: l.Setup}
	if l.Setup == "" {
		var err error
		if setup, err = l.Project(test.Dir); err != nil {
			l.report(noSetup(err))
			return nil
		}
	}
	if _, known := l.bases[setup.Path]; !known {
		l.bases[setup.Path] = l.readBase(setup)
	}
	base, files := l.bases[setup.Path], set{test.Dir: true, setup.Path: true, cmp.Or(test.Config, test.Dir): true}
	if base != nil {
		eachScalar(base, "", func(n *yamlfile.Node, _ string) { files[n.Position.File] = true })
	}
	for file := range files {
		l.needs(test.Position.File, Input{Path: file})
	}
	return base
}

func (l *suiteLoader) readBase(setup ProjectSetup) *yamlfile.Node {
	at, mistakes := source.Position{File: setup.Path}, len(l.errs)
	documents, err := setup.read()
	if err == nil && (len(documents) != 1 || !isSetup(documents[0])) {
		err = at.Errorf("want one document, with `kind: %s`", kindSetup)
	}
	if l.report(err); err != nil || !l.header(documents[0]) {
		return nil
	}
	l.spending, l.extended[yamlfile.Physical(setup.Path)] = new(spending), true
	// Its own mistakes are the command's, and not each test's.
	l.build(documents[0], "", false)
	if merged, _ := l.flatten(documents[0]); len(l.errs) == mistakes {
		return merged.Without("name", "description", "extends")
	}
	return nil
}

func (s ProjectSetup) read() ([]*yamlfile.Node, error) {
	if s.Derive == nil {
		return yamlfile.Read(s.Path)
	}
	text, err := s.Derive()
	if err != nil {
		return nil, noSetup(err)
	}
	return yamlfile.Parse(text, source.Position{File: s.Path})
}

func noSetup(cause error) error {
	return source.Position{}.Errorf("the tests need a Setup that says how to run the operator, and none can be derived; name one with --setup: %s", cause.Error())
}

// scenarioOf writes a test as a file that extends base would be. What base has settled, it leaves alone.
func scenarioOf(test suite.Test, base *yamlfile.Node) *yamlfile.Node {
	n := &yamlfile.Node{Position: test.Position, Kind: yamlfile.Map}
	put := func(key string, value *yamlfile.Node) {
		if value != nil && (slices.Contains(appended, key) || base.Get(key).IsNull()) {
			n = n.With(key, value)
		}
	}
	text := func(text string) *yamlfile.Node { return yamlfile.Text(literal(text).Text, test.Position) }
	put("description", text(test.Description))
	put("tags", listNode(test.Tags, text))
	put("crds", test.CRDs)
	put("timeout", text((test.Limit + suiteSlack).String()))
	put("steps", &yamlfile.Node{Position: test.Position, Kind: yamlfile.List, Items: test.Steps})
	if test.Namespace != nil {
		n = n.With("namespace", test.Namespace)
	}
	if test.RunsCommands {
		put("isolation", text("cluster"))
	}
	if test.EntersPods && base.Get("pods").IsNull() {
		rule := &yamlfile.Node{Position: test.Position, Kind: yamlfile.Map}
		put("pods", rule.With("image", text("*")).With("runtime", text("container")))
	}
	return n
}
