package suite

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Chainsaw is one operation of a Chainsaw test.
type Chainsaw struct {
	Outline
	// Name is its key, such as "apply".
	Name string
	ChainsawFields
	Options ChainsawOptions
	// Catch, Finally and Undo are those of a `begin`: what is to be done should the test fail.
	Catch, Finally, Undo []*Chainsaw

	// body is the value of Name.
	body *yamlfile.Node
}

// ChainsawFields are Chainsaw's own operations, and two for what it does between them.
type ChainsawFields struct {
	v1alpha1.Operation
	Begin   *Begin   `json:"begin"`
	Cleanup *Cleanup `json:"cleanup"`
	// Grace replaces the grace period of the pods that it writes.
	Grace *metav1.Duration `json:"forceTerminationGracePeriod"`
}

// Begin opens a test, or one of its steps.
type Begin struct {
	Metadata                  metav1.ObjectMeta    `json:"metadata"`
	ScenarioID                int                  `json:"scenarioId"`
	NamespaceTemplate         *v1alpha1.Projection `json:"namespaceTemplate"`
	NamespaceTemplateCompiler *v1alpha1.Compiler   `json:"namespaceTemplateCompiler"`
	Bindings                  []v1alpha1.Binding   `json:"bindings"`
	Catch                     []v1alpha1.Operation `json:"catch"`
	Finally                   []v1alpha1.Operation `json:"finally"`
	Cleanup                   []v1alpha1.Operation `json:"cleanup"`
}

// Cleanup deletes what a step has created.
type Cleanup struct {
	v1alpha1.ActionTimeout
	Propagation *metav1.DeletionPropagation `json:"deletionPropagationPolicy"`
}

// ChainsawOptions are the keys that several operations share.
type ChainsawOptions struct {
	v1alpha1.ActionBindings
	v1alpha1.ActionCheck
	v1alpha1.ActionDryRun
	v1alpha1.ActionEnv
	v1alpha1.ActionExpectations
	v1alpha1.ActionOutputs
	v1alpha1.ActionTimeout
	v1alpha1.FileRef
	Template    *bool                       `json:"template"`
	Propagation *metav1.DeletionPropagation `json:"deletionPropagationPolicy"`
	Subresource string                      `json:"subresource"`
	WorkDir     string                      `json:"workDir"`
	Shell       string                      `json:"shell"`
	ShellArgs   []string                    `json:"shellArgs"`
	For         struct {
		Creation *struct{} `json:"creation"`
	} `json:"for"`
}

// chainsawAction is a row of chainsawActions.
type chainsawAction struct {
	name, like string
	// timeout is its key in `timeouts`.
	timeout string
	// inline is the key that may stand for `file`, if it takes documents.
	inline string
}

var chainsawActions = []chainsawAction{
	{"apply", LikeApply, "apply", "resource"},
	{"create", LikeApply, "apply", "resource"},
	{"patch", LikeApply, "apply", "resource"},
	{"update", LikeApply, "apply", "resource"},
	{"delete", LikeDelete, "delete", "ref"},
	{"assert", LikeExpect, "assert", "resource"},
	{"error", LikeAbsent, "error", "resource"},
	{"wait", LikeExpect, "exec", ""},
	{"script", LikeRun, "exec", ""},
	{"command", LikeRun, "exec", ""},
	{"get", LikeLog, "exec", ""},
	{"describe", LikeLog, "exec", ""},
	{"events", LikeLog, "exec", ""},
	{"podLogs", LikeLog, "exec", ""},
	{"proxy", LikeLog, "exec", ""},
	{"sleep", LikeLog, "", ""},
	{"begin", LikeMark, "", ""},
	{"cleanup", LikeDelete, "cleanup", ""},
}

// chainsawTimeouts are Chainsaw's defaults.
var chainsawTimeouts = map[string]time.Duration{
	"apply": 5 * time.Second, "assert": 30 * time.Second, "cleanup": 30 * time.Second,
	"delete": 15 * time.Second, "error": 30 * time.Second, "exec": 5 * time.Second,
}

// actionOf finds the one action of an operation.
func actionOf(n *yamlfile.Node) (chainsawAction, error) {
	found := slices.DeleteFunc(slices.Clone(chainsawActions), func(a chainsawAction) bool { return n.Get(a.name) == nil })
	switch {
	case len(found) == 0:
		return chainsawAction{}, n.Position.Errorf("want an operation, such as apply, assert or script")
	case len(found) > 1:
		return chainsawAction{}, n.Position.Errorf("an operation has one action, and this has both %q and %q; begin another with \"- \"", found[0].name, found[1].name)
	case n.Get(found[0].name).IsNull():
		return chainsawAction{}, n.Position.Errorf("%s is empty; indent its keys further, or write {}", found[0].name)
	}
	return found[0], nil
}

// ReadChainsaw reads an operation. It opens no file.
func ReadChainsaw(n *yamlfile.Node) (*Chainsaw, error) {
	op := &Chainsaw{}
	if err := decode(n, &op.ChainsawFields); err != nil {
		return nil, err
	}
	action, err := actionOf(n)
	if err != nil {
		return nil, err
	}
	op.Name, op.body = action.name, n.Get(action.name)
	if err := errors.Join(unmarshal(op.body, &op.Options), refuseClusters(op.body), checkChoices(n), checkChoices(op.body), op.checkSubject(action)); err != nil {
		return nil, err
	}
	op.Outline = Outline{
		Position: n.Position, Like: action.like, Summary: op.summary(action), Timeout: chainsawTimeouts[action.timeout],
		Repeatable: op.Assert != nil || op.Error != nil,
	}
	if op.Script != nil || op.Command != nil {
		op.Commands = [][]string{op.CommandLine()}
	}
	if op.Options.Timeout != nil {
		op.Timeout = op.Options.Timeout.Duration
	}
	if op.Begin == nil {
		return op, nil
	}
	var errs [3]error
	op.Catch, errs[0] = readChainsaws(op.body.Get("catch"))
	op.Finally, errs[1] = readChainsaws(op.body.Get("finally"))
	op.Undo, errs[2] = readChainsaws(op.body.Get("cleanup"))
	return op, errors.Join(errs[:]...)
}

func readChainsaws(list *yamlfile.Node) ([]*Chainsaw, error) {
	return collect(itemsOf(list), func(n *yamlfile.Node) ([]*Chainsaw, error) {
		op, err := ReadChainsaw(n)
		return []*Chainsaw{op}, err
	})
}

// refuseClusters takes a configuration, a test, a step or an operation.
func refuseClusters(n *yamlfile.Node) error {
	for _, key := range []string{"cluster", "clusters"} {
		if written := n.Get(key); !written.IsNull() && (written.Text != "" || len(written.Fields) > 0) {
			return written.Position.Errorf("%s is not supported: a run has one cluster", key)
		}
	}
	return nil
}

// checkChoices checks the keys of n that take one of a few words.
func checkChoices(n *yamlfile.Node) error {
	var errs []error
	for key, words := range map[string][]string{"compiler": {"jp", "cel"}, "deletionPropagationPolicy": {"Background", "Foreground", "Orphan"}} {
		if written := n.Get(key); !written.IsNull() && !slices.Contains(words, written.Text) {
			errs = append(errs, written.Position.Errorf("%s: want %s, got %s", key, phrase.List(words, "or"), written.Describe()))
		}
	}
	return errors.Join(errs...)
}

// checkSubject reports an operation with nothing to act on, or with two things.
func (op *Chainsaw) checkSubject(action chainsawAction) error {
	switch at := op.body.Position; {
	case action.inline != "" && (op.Options.File == "") == op.body.Get(action.inline).IsNull():
		return at.Errorf("%s needs either file or %s", op.Name, action.inline)
	case op.Script != nil && strings.TrimSpace(op.Script.Content) == "":
		return at.Errorf("script needs content")
	case op.Command != nil && op.Command.Entrypoint == "":
		return at.Errorf("command needs entrypoint")
	case op.Sleep != nil && op.body.Get("duration").IsNull():
		return at.Errorf("sleep needs duration")
	case op.Wait != nil && (op.body.Get("for").IsNull() || len(op.body.Get("for").Fields) != 1):
		return at.Errorf("wait needs one of creation, deletion, condition and jsonPath under for")
	}
	return nil
}

func (op *Chainsaw) summary(action chainsawAction) string {
	switch {
	case op.Script != nil:
		return "run " + op.Script.Content
	case op.Command != nil:
		return "run " + strings.Join(op.CommandLine(), " ")
	case op.Options.File != "":
		return op.Name + " " + string(op.Options.File)
	}
	subject := cmp.Or(op.body.Get(action.inline), op.body)
	name := cmp.Or(subject.Get("metadata").GetText("name"), subject.GetText("name"))
	return strings.TrimSpace(op.Name + " " + strings.Trim(strings.ToLower(subject.GetText("kind"))+"/"+name, "/"))
}

// CommandLine is what a script or a command runs, with its variables not yet expanded.
func (op *Chainsaw) CommandLine() []string {
	if op.Command != nil {
		return append([]string{op.Command.Entrypoint}, op.Command.Args...)
	}
	args := op.Options.ShellArgs
	if len(args) == 0 {
		args = []string{"-c"}
	}
	return slices.Concat([]string{cmp.Or(op.Options.Shell, "sh")}, args, []string{op.Script.Content})
}

// Compilers evaluate its expressions.
func (op *Chainsaw) Compilers() compilers.Compilers { return CompilersOf(op.Compiler) }

// CompilersOf gives Chainsaw's own, with the default that is named, if any.
func CompilersOf(name *v1alpha1.Compiler) compilers.Compilers {
	if name == nil {
		return apis.DefaultCompilers
	}
	return apis.DefaultCompilers.WithDefaultCompiler(string(*name))
}

// Documents reads afresh what it writes or looks for. file is its own, evaluated.
func (op *Chainsaw) Documents(dir, file string) ([]Document, error) {
	if ref := op.body.Get("ref"); !ref.IsNull() {
		return referenced(ref)
	}
	if inline := op.body.Get("resource"); !inline.IsNull() {
		return documentsOf(inline, !op.Repeatable)
	}
	at := op.body.Get("file").Position
	pattern, err := resolve(dir, file, at)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return nil, at.Errorf("%s %w", pattern, cmp.Or(err, ErrNoFile))
	}
	documents, err := collect(paths, func(path string) ([]Document, error) { return readDocuments(path, !op.Repeatable) })
	if err == nil && len(documents) == 0 {
		return nil, at.Errorf("%s holds no objects", pattern)
	}
	return documents, err
}

// referenced makes a document of a reference, in which both tools write the metadata beside the kind.
func referenced(ref *yamlfile.Node) ([]Document, error) {
	return documentsOf(ref.Without("name", "namespace", "labels").With("metadata", ref.Without("apiVersion", "kind")), true)
}

// Preview reads its files, and compiles its assertions.
func (op *Chainsaw) Preview(dir string) (Preview, error) {
	var errs []error
	if op.Options.Check != nil {
		errs = append(errs, op.compile(op.body.Get("check")))
	}
	for _, expectation := range itemsOf(op.body.Get("expect")) {
		if expectation.Get("check").IsNull() {
			errs = append(errs, expectation.Position.Errorf("an expectation needs check"))
		}
		errs = append(errs, op.compile(expectation.Get("check")), op.compile(expectation.Get("match")))
	}
	file := string(op.Options.File)
	if file == "" && op.body.Get("resource").IsNull() && op.body.Get("ref").IsNull() || isExpression(file) {
		namespace := op.body.GetText("namespace")
		return Preview{ReachesOut: file != "" || namespace != "" && namespace != "($namespace)"}, errors.Join(errs...)
	}
	documents, err := op.Documents(dir, file)
	for _, document := range documents {
		if op.Repeatable {
			errs = append(errs, op.compile(document.Node))
		}
	}
	return previewOf(documents), errors.Join(append(errs, err)...)
}

// compile reports a mistake in an assertion tree at the line of the innermost key that has it.
func (op *Chainsaw) compile(tree *yamlfile.Node) error {
	check := v1alpha1.NewCheck(value(tree))
	_, mistake := check.Compile(nil, op.Compilers())
	if mistake == nil {
		return nil
	}
	inner := slices.Clone(tree.Items)
	for _, f := range tree.Fields {
		inner = append(inner, f.Value)
	}
	for _, n := range inner {
		if err := op.compile(n); err != nil {
			return err
		}
	}
	// Of several mistakes in one map, Chainsaw reports any.
	at := tree.Position
	for _, f := range tree.Fields {
		alone := v1alpha1.NewCheck(value(&yamlfile.Node{Kind: yamlfile.Map, Fields: []yamlfile.Field{f}}))
		if _, first := alone.Compile(nil, op.Compilers()); first != nil {
			at, mistake = f.Key.Position, first
			break
		}
	}
	return at.Errorf("(%s): %s", fmt.Sprint(mistake.BadValue), mistake.Detail)
}
