package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// chainsawFile gives the tests in a file.
func chainsawFile(path string, config settings) []Test {
	documents, err := yamlfile.Read(path)
	if err == nil && len(documents) == 0 {
		err = source.Position{File: path}.Errorf("the file is empty")
	}
	if err != nil {
		return []Test{refused(filepath.Dir(path), source.Position{File: path}, err)}
	}
	var tests []Test
	for _, n := range documents {
		tests = append(tests, chainsawTests(n, filepath.Dir(path), config)...)
	}
	return tests
}

// chainsawTests gives a test once for each of its `scenarios`.
func chainsawTests(n *yamlfile.Node, dir string, config settings) []Test {
	spec := n.Get("spec")
	test := newTest(dir, n.Position)
	test.Name, test.Description = cmp.Or(n.Get("metadata").GetText("name"), test.Name), strings.TrimSpace(spec.GetText("description"))
	excluder, err := config.excluder(test.Name)
	var typed v1alpha1.Test
	switch {
	case isTrue(spec.Get("skip")):
		test.Skip = &Skip{spec.Get("skip").Position, "it says `skip: true`"}
	case excluder != nil:
		test.Skip = &Skip{excluder.Position, "the configuration leaves it out"}
	case err != nil:
		test.Err = err
	case n.GetText("apiVersion") != chainsawGroup+"v1alpha1" || n.GetText("kind") != "Test":
		test.Err = n.Position.Errorf("want `apiVersion: %sv1alpha1` and `kind: Test`", chainsawGroup)
	case len(itemsOf(spec.Get("steps"))) == 0:
		test.Err = cmp.Or(decode(n, &typed), n.Position.Errorf("the test has no steps"))
	default:
		test.Err = errors.Join(decode(n, &typed), refuseClusters(spec), checkChoices(spec))
	}
	if test.Skip != nil || test.Err != nil {
		return []Test{test}
	}
	for _, key := range slices.Sorted(maps.Keys(typed.Labels)) {
		test.Tags = append(test.Tags, key+"="+typed.Labels[key])
	}

	if len(typed.Spec.Scenarios) == 0 {
		test.addChainsaw(n, mapAt(n.Position), config.under(spec))
		return []Test{test}
	}
	var tests []Test
	for i, scenario := range spec.Get("scenarios").Items {
		one := test
		one.Name += "[" + cmp.Or(scenario.GetText("name"), fmt.Sprint(i+1)) + "]"
		one.addChainsaw(n, withDefault(mapAt(n.Position), "bindings", scenario.Get("bindings")).With("scenarioId", numberAt(n.Position, i+1)), config.under(spec))
		tests = append(tests, one)
	}
	return tests
}

// addChainsaw adds the steps of the test n. begin holds what its scenario, if any, brings.
func (t *Test) addChainsaw(n, begin *yamlfile.Node, s settings) {
	spec, template := n.Get("spec"), s.Get("namespaceTemplate")
	if t.Namespace = cmp.Or(template.Get("metadata").Get("name"), s.Get("namespace")); t.Namespace.IsNull() || t.Namespace.Text == "" {
		t.Namespace = nil
	} else if isExpression(t.Namespace.Text) {
		t.fail(t.Namespace.Position.Errorf("an expression for the namespace's name is not supported: the namespace is made before the test begins"))
		t.Namespace = nil
	}
	bindings := listAt(n.Position, slices.Concat(itemsOf(begin.Get("bindings")), itemsOf(spec.Get("bindings")))...)
	begin = withDefault(withDefault(begin.Without("bindings"), "metadata", n.Get("metadata")), "bindings", bindings)
	begin = withDefault(withDefault(begin, "namespaceTemplate", template), "namespaceTemplateCompiler", s.Get("namespaceTemplateCompiler"))
	t.addOperation(s.inherit(mapAt(n.Position).With("begin", begin)), mapAt(n.Position))

	var cleanups []func()
	for i, written := range spec.Get("steps").Items {
		step, err := t.withTemplate(written)
		if err = errors.Join(err, refuseClusters(written), checkChoices(written)); err == nil && len(itemsOf(step.Get("try"))) == 0 {
			err = written.Position.Errorf("the step has nothing under try")
		}
		if t.fail(err); err == nil {
			cleanups = append(cleanups, t.addChainsawStep(step, i+1, s.under(step)))
		}
	}
	for _, addCleanup := range slices.Backward(cleanups) {
		addCleanup()
	}
}

// withTemplate joins a step with the StepTemplate that it uses, if any.
func (t *Test) withTemplate(step *yamlfile.Node) (*yamlfile.Node, error) {
	use := step.Get("use")
	if use.IsNull() {
		return step, nil
	}
	path, err := resolve(t.Dir, use.GetText("template"), use.Position)
	if err != nil {
		return nil, err
	}
	documents, err := yamlfile.Read(path)
	switch {
	case err != nil:
		return nil, use.Position.Errorf("use: %w", err)
	case len(documents) != 1 || documents[0].GetText("kind") != "StepTemplate":
		return nil, use.Position.Errorf("use: %s must hold one StepTemplate", path)
	}
	for _, key := range []string{"bindings", "try", "catch", "finally", "cleanup"} {
		items := slices.Concat(itemsOf(step.Get(key)), itemsOf(documents[0].Get("spec").Get(key)), itemsOf(use.Get("with").Get(key)))
		step = step.With(key, listAt(step.Position, items...))
	}
	return step, decode(documents[0], new(v1alpha1.StepTemplate))
}

// addChainsawStep returns what adds the step's cleanup, which comes after all steps.
func (t *Test) addChainsawStep(step *yamlfile.Node, number int, s settings) (addCleanup func()) {
	at := step.Position
	place := mapAt(at).With("step", numberAt(at, number))
	begin := withDefault(withDefault(mapAt(at), "bindings", step.Get("bindings")), "catch", s.inheritAll(s.Get("catch")))
	begin = withDefault(withDefault(begin, "finally", s.inheritAll(step.Get("finally"))), "cleanup", s.inheritAll(step.Get("cleanup")))
	if len(begin.Fields) > 0 {
		t.addOperation(s.inherit(mapAt(at).With("begin", begin)), place)
	}
	addBlock := func(block string) {
		for i, operation := range itemsOf(step.Get(block)) {
			options := place.With("operation", numberAt(at, i+1))
			if block != "try" {
				options = options.With("in", yamlfile.Text(block, at))
			}
			t.addOperation(s.inherit(operation), options)
		}
	}
	addBlock("try")
	addBlock("finally")

	return func() {
		creates := func(operation *yamlfile.Node) bool {
			return operation.Get("apply") != nil || operation.Get("create") != nil
		}
		if !isTrue(s.Get("skipDelete")) && slices.ContainsFunc(step.Get("try").Items, creates) {
			if delay := s.Get("delayBeforeCleanup"); delay != nil {
				t.addOperation(mapAt(delay.Position).With("sleep", mapAt(at).With("duration", delay)), place)
			}
			t.addOperation(s.inherit(mapAt(at).With("cleanup", mapAt(at))), place.With("in", yamlfile.Text("cleanup", at)))
		}
		addBlock("cleanup")
	}
}

func (t *Test) addOperation(n, options *yamlfile.Node) {
	switch op, err := ReadChainsaw(n); {
	case err != nil:
		t.fail(err)
	case op.Sleep != nil:
		t.Steps, t.Limit = append(t.Steps, mapAt(n.Position).With("sleep", durationAt(n.Position, op.Sleep.Duration.Duration))), t.Limit+op.Sleep.Duration.Duration
	default:
		t.add("chainsaw", n, op.Outline, options)
	}
}

var chainsawStepFile = regexp.MustCompile(`^(\d+)-(.*)\.ya?ml$`)

// chainsawFolder gives the test that Chainsaw makes of numbered files.
func chainsawFolder(dir string, files []string, config settings) []Test {
	byNumber := map[string][]*yamlfile.Node{}
	for _, action := range []string{"apply", "assert", "error"} {
		for _, file := range files {
			parts, at := chainsawStepFile.FindStringSubmatch(file), source.Position{File: filepath.Join(dir, file), Line: 1}
			if parts != nil && action == cmp.Or(map[string]string{"assert": "assert", "errors": "error"}[parts[2]], "apply") {
				byNumber[parts[1]] = append(byNumber[parts[1]], mapAt(at).With(action, mapAt(at).With("file", yamlfile.Text(file, at))))
			}
		}
	}
	at := source.Position{File: dir}
	steps := listAt(at)
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		first := byNumber[number][0].Position
		steps.Items = append(steps.Items, mapAt(first).With("try", listAt(first, byNumber[number]...)))
	}
	name := strings.ToLower(strings.ReplaceAll(newTest(dir, at).Name, "_", "-"))
	test := mapAt(at).With("apiVersion", yamlfile.Text(chainsawGroup+"v1alpha1", at)).With("kind", yamlfile.Text("Test", at)).
		With("metadata", mapAt(at).With("name", yamlfile.Text(name, at))).With("spec", mapAt(at).With("steps", steps))
	return chainsawTests(test, dir, config)
}
