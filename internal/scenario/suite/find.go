package suite

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Finder finds tests, each once.
type Finder struct {
	// Config names a Chainsaw Configuration or a KUTTL TestSuite. Without it, a test has
	// the nearest .chainsaw.yaml or kuttl-test.yaml in its folder or above.
	Config string
	// PassOver reports a folder that is not searched unless it is named.
	PassOver func(dir string) bool

	visited map[string][]Test
	configs map[string]config
}

// config is a configuration file. Its zero value stands for none.
type config struct {
	*yamlfile.Node
	path string
	err  error
	// settings are those of a Chainsaw Configuration, and invalid its mistakes.
	settings settings
	invalid  error
}

// Find returns the tests in a folder and below it, in a Chainsaw test's file, or of a KUTTL TestSuite.
// It returns none for any other path. seen counts those that it has returned before, and now leaves out.
func (f *Finder) Find(path string) (tests []Test, seen int, err error) {
	if f.visited == nil {
		f.visited, f.configs = map[string][]Test{}, map[string]config{}
	}
	if f.Config != "" {
		if given := f.read(f.Config); given.err != nil {
			return nil, 0, given.err
		}
	}
	s := search{Finder: f, entered: map[string]bool{}}
	switch info, err := os.Stat(path); {
	case err != nil:
		// Whoever looks for scenarios there says so.
	case info.IsDir():
		s.folder(path)
	case info.Mode().IsRegular():
		return s.file(path)
	}
	return s.tests, s.seen, nil
}

type search struct {
	*Finder
	entered map[string]bool
	tests   []Test
	seen    int
}

func (s *search) once(path string, read func() []Test) {
	id := yamlfile.Physical(filepath.Dir(path)) + "/" + filepath.Base(path)
	if earlier, visited := s.visited[id]; visited {
		s.seen += len(earlier)
		return
	}
	s.visited[id] = read()
	s.tests = append(s.tests, s.visited[id]...)
}

func (s *search) file(path string) ([]Test, int, error) {
	documents, _ := yamlfile.Read(path) // A file that does not parse is known by its name.
	first := cmp.Or(append(documents, nil)...)
	switch version, kind := first.GetText("apiVersion"), first.GetText("kind"); {
	case strings.HasPrefix(version, chainsawGroup) && kind == "Test", first == nil && strings.HasPrefix(filepath.Base(path), "chainsaw-test."):
		s.chainsaw(path, func(c settings) []Test { return chainsawFile(path, c) })
	case isKUTTL(first) && kind == "TestSuite":
		suite, err := readKUTTLSuite(first)
		if err != nil {
			return nil, 0, err
		}
		dirs, err := suite.testFolders()
		for _, dir := range dirs {
			s.kuttl(dir, config{Node: first, path: path})
		}
		for i := range s.tests {
			s.tests[i].NamedConfig = path
		}
		return s.tests, s.seen, err
	}
	return s.tests, s.seen, nil
}

func (s *search) folder(dir string) {
	entries, _ := os.ReadDir(dir) // Whoever looks for scenarios there reports it.
	if s.entered[yamlfile.Physical(dir)] {
		return
	}
	s.entered[yamlfile.Physical(dir)] = true
	var files, folders []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, path)
		} else {
			files = append(files, entry.Name())
		}
	}

	chainsaw, kuttl := s.configFor(dir, "Configuration", ".chainsaw.yaml", ".chainsaw.yml"), s.configFor(dir, "TestSuite", "kuttl-test.yaml")
	name := cmp.Or(chainsaw.settings.GetText("testFile"), "chainsaw-test")
	own := slices.IndexFunc(files, func(file string) bool { return slices.Contains([]string{name, name + ".yaml", name + ".yml"}, file) })
	switch asserts, usesKUTTL, isOurs := survey(dir, files); {
	case own >= 0:
		path := filepath.Join(dir, files[own])
		s.chainsaw(path, func(c settings) []Test { return chainsawFile(path, c) })
	case isOurs:
	case asserts && !usesKUTTL && chainsaw.path != "" && !kuttl.lists(dir):
		s.chainsaw(filepath.Join(dir, name), func(c settings) []Test { return chainsawFolder(dir, files, c) })
	case asserts || usesKUTTL || kuttl.lists(dir) && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return kuttlStepFile.MatchString(e.Name()) }):
		s.kuttl(dir, kuttl)
		return
	}
	for _, folder := range folders {
		if !s.PassOver(folder) {
			s.folder(folder)
		}
	}
}

func (s *search) chainsaw(path string, read func(settings) []Test) {
	s.once(path, func() []Test {
		config := s.configFor(filepath.Dir(path), "Configuration", ".chainsaw.yaml", ".chainsaw.yml")
		tests := read(settings{cmp.Or(config.settings.Node, mapAt(source.Position{}))})
		for i := range tests {
			tests[i].Config, tests[i].Err = config.path, cmp.Or(config.err, config.invalid, tests[i].Err)
		}
		return tests
	})
}

func (s *search) kuttl(dir string, c config) {
	s.once(filepath.Join(dir, "(steps)"), func() []Test {
		suite, err := readKUTTLSuite(c.Node)
		test := refused(dir, source.Position{File: dir}, cmp.Or(c.err, err))
		if test.Err == nil {
			test = kuttlTest(dir, suite)
		}
		test.Config = c.path
		return []Test{test}
	})
}

var (
	assertFile = regexp.MustCompile(`(?i)^\d+-(assert|errors)[-.]`)
	ourHeader  = regexp.MustCompile(`(?m)(^|[{,])\s*"?kind"?\s*:\s*["']?Scenario\b`)
)

// survey tells from a folder's numbered files whether it is a test: manifests and scenarios are often numbered too.
func survey(dir string, files []string) (asserts, usesKUTTL, isOurs bool) {
	for _, file := range files {
		if !chainsawStepFile.MatchString(file) {
			continue
		}
		data, _ := yamlfile.ReadBytes(filepath.Join(dir, file)) // It is reported if the folder is a test.
		text := []byte(yamlfile.Decode(data))
		asserts, isOurs = asserts || assertFile.MatchString(file), isOurs || ourHeader.Match(text)
		usesKUTTL = usesKUTTL || bytes.Contains(text, []byte("kuttl.dev/")) || bytes.Contains(text, []byte("kudo.dev/v1beta1")) && bytes.Contains(text, []byte("TestStep"))
	}
	return asserts, usesKUTTL, isOurs
}

// configFor gives the configuration of one kind that holds in a folder.
func (f *Finder) configFor(dir, kind string, names ...string) config {
	if f.Config != "" && f.read(f.Config).GetText("kind") == kind {
		return f.read(f.Config)
	}
	for _, above := range Ancestors(dir) {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(above, name)); err == nil {
				return f.read(filepath.Join(above, name))
			}
		}
	}
	return config{}
}

func (f *Finder) read(path string) config {
	if c, known := f.configs[path]; known {
		return c
	}
	documents, err := yamlfile.Read(path)
	c := config{path: path, err: err}
	switch {
	case err != nil:
	case len(documents) != 1 || !slices.Contains([]string{"Configuration", "TestSuite"}, documents[0].GetText("kind")):
		c.err = source.Position{File: path}.Errorf("want one Chainsaw Configuration or one KUTTL TestSuite")
	default:
		if c.Node = documents[0]; c.GetText("kind") == "Configuration" {
			c.settings, c.invalid = readSettings(c.Node)
		}
	}
	f.configs[path] = c
	return c
}

// Ancestors lists a folder and those above it, up to the root of its repository.
func Ancestors(dir string) []string {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	var all []string
	for ; ; dir = filepath.Dir(dir) {
		all = append(all, Shorten(dir))
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return all
		}
	}
}
