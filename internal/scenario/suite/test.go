package suite

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Test is a test of either tool, in the terms of a scenario.
type Test struct {
	Name, Description string
	// Position is in the test's file, or is its folder if it has no one file.
	Position source.Position
	Dir      string
	// Tags are its labels, as KEY=VALUE.
	Tags []string
	// Namespace is nil unless the test needs one of a given name, and CRDs unless its suite installs some.
	Namespace, CRDs *yamlfile.Node
	Steps           []*yamlfile.Node
	// Limit is the sum of its steps' timeouts.
	Limit time.Duration
	// RunsCommands says that there is no telling what it does to the cluster.
	RunsCommands bool
	// EntersPods says that a command talks to the programs in pods, which stubs do not have.
	EntersPods bool
	// Config is the path of its configuration, if it has one. NamedConfig is the same if that was named to find the test.
	Config, NamedConfig string

	// Skip is set if its own tool would not run it, and Err if Seatrial cannot.
	Skip *Skip
	Err  error
	// Notes point at what its own tool passes over in silence, or does otherwise. Each is a *source.Error.
	Notes []error
}

// Skip says where a test is left out, and how.
type Skip struct {
	Position source.Position
	Reason   string
}

func newTest(dir string, at source.Position) Test {
	absolute, _ := filepath.Abs(dir) // Without it, the folder is named as it was given.
	return Test{Name: filepath.Base(absolute), Position: at, Dir: dir}
}

func refused(dir string, at source.Position, err error) Test {
	test := newTest(dir, at)
	test.Err = err
	return test
}

func (t *Test) fail(err error) { t.Err = errors.Join(t.Err, err) }

// add appends the step that holds an operation.
func (t *Test) add(verb string, operation *yamlfile.Node, outline Outline, options *yamlfile.Node) {
	step := withDefault(mapAt(operation.Position).With(verb, operation), "dir", options.Get("dir"))
	step = withDefault(step, "dir", pathNode(t.Dir))
	step.Fields = append(slices.Clip(step.Fields), options.Without("dir").Fields...)
	t.Steps, t.Limit = append(t.Steps, step), t.Limit+outline.Timeout
	for _, words := range outline.Commands {
		t.RunsCommands, t.EntersPods = true, t.EntersPods || entersPods.MatchString(strings.Join(words, " "))
	}
}

var entersPods = regexp.MustCompile(`\bkubectl\s(?:(?:[^|;&\n]|\\\n)*?\s)?(?:exec|run|attach|cp|port-forward)\s`)

// pathNode names a path as a file beside it would, so that a finding can lead there from wherever it is.
// No file of the test's will do, since it may be a link to one that several tests share.
func pathNode(path string) *yamlfile.Node {
	absolute, _ := filepath.Abs(path) // Without it, the path is relative to the same working directory.
	written := strings.ReplaceAll(filepath.Base(absolute), "${{", "$${{")
	return yamlfile.Text(written, source.Position{File: filepath.Join(filepath.Dir(absolute), "(suite)")})
}
