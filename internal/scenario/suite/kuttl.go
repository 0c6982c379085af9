package suite

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var (
	// kuttlStepFile is a file or a folder that belongs to a step, and kuttlRole what it is there for.
	kuttlStepFile = regexp.MustCompile(`^(\d+)-[^-.]+(?:-[^.]+)?(?:(?:\.gotmpl)?\.yaml)?$`)
	kuttlRole     = regexp.MustCompile(`(?i)^(?:\d+-)?(assert|errors)(?:[-.]|$)`)
)

// noLimit stands for a negative timeout. The run's own still holds.
const noLimit = time.Hour

type kuttlTestStep struct {
	kuttlHeader
	Index             int               `json:"index"`
	Apply             []string          `json:"apply"`
	Assert            []string          `json:"assert"`
	Error             []string          `json:"error"`
	Delete            []ObjectReference `json:"delete"`
	Commands          []Command         `json:"commands"`
	UnitTest          bool              `json:"unitTest"`
	Kubeconfig        string            `json:"kubeconfig"`
	KubeconfigLoading string            `json:"kubeconfigLoading"`
	Context           string            `json:"context"`
}

type kuttlTestAssert struct {
	kuttlHeader
	Timeout int `json:"timeout"`
	Checks
}

type kuttlTestFile struct {
	kuttlHeader
	Selector *metav1.LabelSelector `json:"testRunSelector"`
}

// kuttlStep is what the files of one number hold.
type kuttlStep struct {
	// step and assert are the TestStep and the TestAssert, or nil.
	step, assert *yamlfile.Node
	// timeout is the TestAssert's.
	timeout time.Duration
	// files are by their role: "", "assert" or "errors". Each is placed at its first object.
	files map[string][]*yamlfile.Node
}

// kuttlBuilder adds to a test what KUTTL would do.
type kuttlBuilder struct {
	*Test
	suite *kuttlSuite
}

func kuttlTest(dir string, suite *kuttlSuite) Test {
	test := newTest(dir, source.Position{File: dir})
	test.Notes = slices.Clone(suite.notes)
	b := kuttlBuilder{&test, suite}
	b.addSuite()
	before, files := len(test.Steps), b.stepFiles()
	for _, number := range slices.Sorted(maps.Keys(files)) {
		step := kuttlStep{files: map[string][]*yamlfile.Node{}}
		for _, path := range files[number] {
			test.fail(b.readFile(&step, path))
		}
		b.addStep(step)
	}
	own := test.Steps[before:]
	if len(own) == 0 && test.Err == nil {
		test.Skip = &Skip{test.Position, "it has no steps"}
	}
	if first := slices.IndexFunc(own, func(n *yamlfile.Node) bool { return n.Get("kuttl").Get("apply") != nil }); first >= 0 && !suite.SkipDelete {
		at := own[first].Position
		b.addOperation(mapAt(at).With("cleanup", mapAt(at)), suite.timeout())
	}
	return test
}

// addSuite adds what KUTTL does once for all tests, since each has a cluster of its own here.
func (b kuttlBuilder) addSuite() {
	s := b.suite
	if s.Namespace != "" {
		b.Namespace = s.node.Get("namespace")
	}
	if s.CRDDir != "" {
		b.CRDs = listAt(s.node.Get("crdDir").Position)
		for _, file := range b.manifestsIn(s.node.Get("crdDir")) {
			if documents, _ := yamlfile.Read(file); slices.ContainsFunc(documents, func(n *yamlfile.Node) bool { return n.GetText("kind") == "CustomResourceDefinition" }) {
				b.CRDs.Items = append(b.CRDs.Items, pathNode(file))
			}
		}
	}
	ofSuite := &yamlfile.Node{Kind: yamlfile.Bool, Text: "true", Scalar: true}
	for _, dir := range itemsOf(s.node.Get("manifestDirs")) {
		for _, file := range b.manifestsIn(dir) {
			b.addOperation(mapAt(dir.Position).With("apply", relativeNode(s.root, file, dir.Position)).With("ofSuite", ofSuite), s.timeout())
		}
	}
	for i, command := range itemsOf(s.node.Get("commands")) {
		b.addOperation(mapAt(command.Position).With("command", command).With("ofSuite", ofSuite), seconds(cmp.Or(s.Commands[i].Timeout, s.Timeout, -1)))
	}
}

func seconds(timeout int) time.Duration {
	if timeout < 0 {
		return noLimit
	}
	return time.Duration(timeout) * time.Second
}

func relativeNode(dir, path string, at source.Position) *yamlfile.Node {
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); errors.Join(fromErr, toErr, err) == nil {
		path = relative
	}
	return yamlfile.Text(path, at)
}

// manifestsIn lists the files in and below the folder that the TestSuite names at n.
func (b kuttlBuilder) manifestsIn(n *yamlfile.Node) (files []string) {
	root, err := resolve(b.suite.root, n.Text, n.Position)
	if b.fail(err); err != nil {
		return nil
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && yamlfile.HasExtension(path) {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		b.fail(n.Position.Errorf("%w", err))
	}
	return files
}

// stepFiles gives the test's files by the number of their step.
func (b kuttlBuilder) stepFiles() map[int][]string {
	entries, err := os.ReadDir(b.Dir)
	if err != nil {
		b.fail(yamlfile.FileError(b.Dir, err))
	}
	files := map[int][]string{}
	for _, entry := range entries {
		path, parts := filepath.Join(b.Dir, entry.Name()), kuttlStepFile.FindStringSubmatch(entry.Name())
		if slices.ContainsFunc(b.suite.IgnoreFiles, func(glob string) bool { ignored, _ := filepath.Match(glob, entry.Name()); return ignored }) {
			continue
		}
		if parts == nil {
			if chainsawStepFile.MatchString(entry.Name()) {
				b.Notes = append(b.Notes, source.Position{File: path}.Errorf("this is no step to KUTTL, which wants NUMBER-NAME.yaml with no other dot; it is not run"))
			}
			continue
		}
		number, _ := strconv.Atoi(parts[1]) // One that is too large comes last.
		inner, err := os.ReadDir(path)
		if err != nil {
			files[number] = append(files[number], path)
		}
		for _, file := range inner {
			files[number] = append(files[number], filepath.Join(path, file.Name()))
		}
	}
	return files
}

func (b kuttlBuilder) readFile(step *kuttlStep, path string) error {
	if strings.HasSuffix(path, ".gotmpl.yaml") {
		return source.Position{File: path, Line: 1}.Errorf("a Go template is not supported: a test's steps must be known before its run")
	}
	documents, err := readDocuments(path, true)
	if err != nil {
		return err
	}
	if selected, err := b.isSelected(documents); !selected {
		return err
	}
	var role string
	if parts := kuttlRole.FindStringSubmatch(filepath.Base(path)); parts != nil {
		role = strings.ToLower(parts[1])
	}
	var errs []error
	listed := false
	for _, document := range documents {
		switch n, kind := document.Node, document.GetKind(); {
		case !isKUTTL(n) && !listed:
			step.files[role], listed = append(step.files[role], relativeNode(b.Dir, path, n.Position)), true
		case !isKUTTL(n) || kind == "TestFile":
		case kind == "TestStep" && role == "" && step.step == nil:
			var typed kuttlTestStep
			errs, step.step = append(errs, b.decode(n, &typed)), n
			if key := cmp.Or(typed.Kubeconfig, typed.Context); key != "" {
				errs = append(errs, cmp.Or(n.Get("kubeconfig"), n.Get("context")).Position.Errorf("another kubeconfig or context is not supported: a run has one cluster"))
			}
		case kind == "TestAssert" && role == "assert":
			if step.assert != nil {
				b.Notes = append(b.Notes, step.assert.Position.Errorf("a later TestAssert of the same step replaces this one, as in KUTTL"))
			}
			var typed kuttlTestAssert
			errs = append(errs, b.decode(n, &typed))
			step.assert, step.timeout = n, seconds(typed.Timeout)
		default:
			errs = append(errs, n.Position.Errorf("a %s cannot be here: a step has one TestStep, in a file that is applied, and its TestAssert in NUMBER-assert.yaml", kind))
		}
	}
	return errors.Join(errs...)
}

// isSelected reports whether a file counts in a run of KUTTL that has no --test-run-labels.
func (b kuttlBuilder) isSelected(documents []Document) (bool, error) {
	at := slices.IndexFunc(documents, func(d Document) bool { return isKUTTL(d.Node) && d.GetKind() == "TestFile" })
	if at < 0 {
		return true, nil
	}
	n, file := documents[at].Node, kuttlTestFile{}
	if err := b.decode(n, &file); err != nil {
		return false, err
	}
	selector, err := metav1.LabelSelectorAsSelector(file.Selector)
	if err != nil {
		return false, n.Position.Errorf("testRunSelector: %w", err)
	}
	selected := selector.Matches(labels.Set{})
	if !selected {
		b.Notes = append(b.Notes, n.Position.Errorf("this file is left out, as by KUTTL without --test-run-labels"))
	}
	return selected, nil
}

func (b kuttlBuilder) decode(n *yamlfile.Node, into any) error {
	unknown, err := decodeKnown(n, into)
	b.Notes = append(b.Notes, ignoredByKUTTL(unknown)...)
	return err
}

func ignoredByKUTTL(unknown []error) (notes []error) {
	for _, err := range unknown {
		if placed, ok := errors.AsType[*source.Error](err); ok {
			notes = append(notes, placed.Position.Errorf("ignored, as by KUTTL: %w", placed.Cause))
		}
	}
	return notes
}

// addStep keeps KUTTL's order: deletions, commands, objects, and then all assertions together.
func (b kuttlBuilder) addStep(s kuttlStep) {
	timeout := cmp.Or(s.timeout, b.suite.timeout())
	if deletions := s.step.Get("delete"); len(itemsOf(deletions)) > 0 {
		b.addOperation(mapAt(deletions.Position).With("delete", deletions), timeout)
	}
	for _, command := range itemsOf(s.step.Get("commands")) {
		own, _ := value(command.Get("timeout")).(int64)
		b.addOperation(mapAt(command.Position).With("command", command), cmp.Or(seconds(int(own)), b.suite.timeout()))
	}
	paths := func(role, key string) []*yamlfile.Node {
		all := s.files[role]
		for _, n := range itemsOf(s.step.Get(key)) {
			path := yamlfile.Text(Expand(n.Text, nil), n.Position)
			documents, _ := kuttlDocuments(b.Dir, path) // It is reported with the operation.
			if i := slices.IndexFunc(documents, func(d Document) bool { return isKUTTL(d.Node) }); i >= 0 {
				b.fail(documents[i].Node.Position.Errorf("a %s counts only in a step's own numbered file, and not in one that it names", documents[i].GetKind()))
			}
			all = append(all, path)
		}
		return all
	}
	for _, file := range paths("", "apply") {
		b.addOperation(mapAt(file.Position).With("apply", file), b.suite.timeout())
	}

	wanted, unwanted := paths("assert", "assert"), paths("errors", "error")
	first := cmp.Or(slices.Concat(wanted, unwanted, []*yamlfile.Node{s.assert})...)
	if first == nil {
		return
	}
	at := first.Position
	assertions := withDefault(withDefault(mapAt(at), "files", listAt(at, wanted...)), "errors", listAt(at, unwanted...))
	for _, key := range []string{"commands", "resourceRefs", "assertAny", "assertAll"} {
		assertions = withDefault(assertions, key, s.assert.Get(key))
	}
	if len(assertions.Fields) > 0 {
		b.addOperation(mapAt(at).With("assert", withDefault(assertions, "collectors", s.assert.Get("collectors"))), timeout)
	}
}

func (b kuttlBuilder) addOperation(n *yamlfile.Node, timeout time.Duration) {
	op, err := ReadKUTTL(n)
	if b.fail(err); err != nil {
		return
	}
	options := mapAt(n.Position).With("within", durationAt(n.Position, timeout))
	if op.OfSuite {
		options = options.With("dir", pathNode(b.suite.root))
	}
	if len(op.Commands) > 0 {
		options = options.With("bin", pathNode(filepath.Join(b.suite.root, "bin")))
	}
	op.Timeout = timeout
	b.add("kuttl", n, op.Outline, options)
}

// Expand replaces $NAME as KUTTL does: by the given variables, then by the environment, and else by nothing.
func Expand(text string, variables map[string]string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return "$"
		}
		return cmp.Or(variables[name], os.Getenv(name))
	})
}
