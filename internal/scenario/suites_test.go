package scenario_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	emptySetup   = "{apiVersion: seatrial.dev/v1, kind: Setup}\n"
	chainsawTest = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\n"
	aConfigMap   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
)

// suitesOn takes tests on a Setup with the given text, and collects the notes.
func suitesOn(setup string, notes *[]string) scenario.Options {
	return scenario.Options{Suites: &scenario.Suites{
		Project: func(string) (scenario.ProjectSetup, error) {
			return scenario.ProjectSetup{Path: "derived", Derive: func() ([]byte, error) { return []byte(setup), nil }}, nil
		},
		Note: func(note string) { *notes = append(*notes, note) },
	}}
}

func TestAChainsawTestKeepsItsOrderAndInheritsItsTimeouts(t *testing.T) {
	inProject(t, `
-- .chainsaw.yaml --
{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Configuration, metadata: {name: c}, spec: {timeouts: {apply: 1s, assert: 2s, cleanup: 3s}}}
-- a/chainsaw-test.yaml --
`+chainsawTest+`metadata: {name: first, labels: {speed: quick}}
spec:
  timeouts: {assert: 4s}
  steps:
    - try: [{apply: {file: map.yaml}}, {assert: {file: map.yaml}}]
      finally: [{delete: {file: map.yaml, timeout: 5s}}]
    - timeouts: {cleanup: 6s}
      try: [{create: {file: map.yaml}}]
-- a/map.yaml --
`+aConfigMap)
	s := load(t, suitesOn(emptySetup, nil), ".")[0]
	same(t, []any{"first", []string{"speed=quick"}, false}, []any{s.Name, s.Tags, s.Isolated})
	var limits []time.Duration
	for _, step := range s.Steps {
		limits = append(limits, step.Operation().Limit()/time.Second)
	}
	same(t, []string{"begin first", "begin", "apply map.yaml", "assert map.yaml", "delete map.yaml", "create map.yaml", "cleanup", "cleanup"}, summaries(t, s))
	same(t, []time.Duration{0, 0, 1, 4, 5, 1, 6, 3}, limits)
}

func TestAKUTTLStepDeletesThenRunsThenAppliesThenAsserts(t *testing.T) {
	inProject(t, `
-- a/10-last.yaml --
`+aConfigMap+`
-- a/9-assert.yaml --
`+aConfigMap+`
-- a/9-errors.yaml --
`+aConfigMap+`
-- a/9-step.yaml --
`+aConfigMap+`
---
{apiVersion: kuttl.dev/v1beta1, kind: TestStep, commands: [{command: "true"}], delete: [{apiVersion: v1, kind: Pod}], tiemout: 1}
-- a/9-other.yml --
`+aConfigMap)
	var notes []string
	s := load(t, suitesOn(emptySetup, &notes), "a")[0]
	same(t, []string{"delete pod", "run true", "apply 9-step.yaml", "assert 9-assert.yaml, 9-errors.yaml", "apply 10-last.yaml", "cleanup"}, summaries(t, s))
	if len(notes) != 2 || !strings.HasPrefix(notes[0], "a/9-other.yml: ") || !strings.Contains(notes[1], `unknown key "tiemout"`) {
		t.Errorf("want notes of the file and the key that KUTTL passes over, got %q", notes)
	}
}

func TestCommandsDecideIsolationAndPodsUnlessTheSetupHas(t *testing.T) {
	const settled = "{apiVersion: seatrial.dev/v1, kind: Setup, isolation: namespace, pods: [{image: a, runtime: stub}]}"
	for _, c := range []struct {
		script, setup string
		isolated      bool
		runtimes      []string
	}{
		{"kubectl get pods | xargs echo run a", emptySetup, true, nil},
		{"kubectl get rolebinding dry-run -o yaml", emptySetup, true, nil},
		{"kubectl exec a -- true", emptySetup, true, []string{"container"}},
		{`x=$(kubectl -n $NAMESPACE \\\n run a -i)`, emptySetup, true, []string{"container"}},
		{"kubectl exec a -- true", settled, false, []string{"stub"}},
	} {
		inProject(t, "-- chainsaw-test.yaml --\n"+chainsawTest+`spec: {steps: [{try: [{script: {content: "`+c.script+`"}}]}]}`)
		s := load(t, suitesOn(c.setup, nil), ".")[0]
		var runtimes []string
		for _, rule := range s.Pods {
			runtimes = append(runtimes, rule.Preview().Runtime)
		}
		same(t, []any{c.script, c.isolated, c.runtimes}, []any{c.script, s.Isolated, runtimes})
	}
}

func TestARefusedTestLeavesTheOthersToRun(t *testing.T) {
	inProject(t, `
-- a/chainsaw-test.yaml --
`+chainsawTest+`spec: {steps: [{try: [{apply: {file: lost.yaml}}]}]}
-- b/chainsaw-test.yaml --
`+chainsawTest+`spec: {steps: [{try: [{script: {content: ./write.sh}}, {apply: {file: written.yaml}}]}]}
`)
	loaded := load(t, suitesOn(emptySetup, nil), ".", "b")
	same(t, []string{"a", "b"}, names(loaded))
	if loaded[1].Refused != nil || loaded[0].Refused == nil || len(loaded[0].Steps) > 0 {
		t.Errorf("want only a refused, got %v and %v", loaded[0].Refused, loaded[1].Refused)
	}
}

func TestAFolderOfScenariosRunsOnlyThoseAndSaysSo(t *testing.T) {
	inProject(t, "-- own.yaml --\n"+header+"steps: [{sleep: 1s}]\n-- e2e/a/00-assert.yaml --\n"+aConfigMap)
	var notes []string
	same(t, []string{"own"}, names(load(t, suitesOn(emptySetup, &notes), ".")))
	same(t, 1, len(notes))
	same(t, []string{"a"}, names(load(t, suitesOn(emptySetup, nil), "e2e")))
}

func TestATestIsWrittenAsAScenarioThatStandsAloneWithoutItsSecrets(t *testing.T) {
	inProject(t, `
-- tests/a/chainsaw-test.yaml --
`+chainsawTest+`spec:
  namespace: fixed
  steps:
    - try:
        - apply: {resource: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2-hunter2, note: "${{ as is }}"}}}
        - assert: {file: map.yaml}
        - script: {content: "echo hunter2-hunter2 ${{"}
-- tests/a/map.yaml --
`+aConfigMap+`
-- tests/b/00-assert.yaml --
`+aConfigMap+`
-- out/.keep --
`)
	for _, s := range load(t, suitesOn(emptySetup, nil), "tests") {
		text, err := s.Encode("out")
		if err = errors.Join(err, os.WriteFile("out/finding.yaml", text, 0o644)); err != nil || strings.Contains(string(text), "hunter2") {
			t.Fatalf("%v\n%s", err, text)
		}
		again := load(t, scenario.Options{}, "out/finding.yaml")[0]
		same(t, []any{s.Namespace, summaries(t, s), s.Steps[0].Operation().Dir}, []any{again.Namespace, summaries(t, again), again.Steps[0].Operation().Dir})
	}
}
