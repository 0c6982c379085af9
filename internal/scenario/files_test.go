package scenario_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func names(scenarios []*scenario.Scenario) (all []string) {
	for _, s := range scenarios {
		all = append(all, s.Name)
	}
	return all
}

func summaries(t *testing.T, s *scenario.Scenario) (all []string) {
	for _, action := range actions(t, s, s.Steps) {
		all = append(all, action.String())
	}
	return all
}

func TestASearchPassesOverWhatIsNotAScenario(t *testing.T) {
	const one = header + "steps: [{sleep: 1s}]\n"
	inProject(t, "-- deep/er/a.yaml --\n"+one+"---\n"+one+"-- seatrial-out/findings/b.yaml --\n"+one+"-- .git/c.yaml --\n"+one+`
-- cluster.yaml --
{apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: setup}}
-- chart/templates/setup.yaml --
{{- if .Values.setup }}
kind: {{ .Values.kind }}
-- workflow.yaml --
steps: [{run: seatrial run .}]
-- chainsaw-test.yaml --
{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, spec: {steps: [{try: [{apply: {file: a.yaml}}]}]}}
`)
	same(t, []string{"a", "a-2"}, names(load(t, scenario.Options{}, ".", "deep")))
}

func TestExtendsMergesMapsAppendsSomeListsAndReplacesOthers(t *testing.T) {
	inProject(t, `
-- base/common.yaml --
apiVersion: seatrial.dev/v1
kind: Setup
name: common
tags: [common]
timeout: 1m
vars: {a: 1, b: 1}
controllers:
  operator: {command: [./manager], args: [--one], env: {A: base, B: base}}
steps: [{apply: config.yaml}]
-- base/config.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: "c-${{ vars.b }}"}}
-- base/left.yaml --
{apiVersion: seatrial.dev/v1, kind: Setup, extends: common.yaml, steps: [{mark: left}]}
-- base/right.yaml --
{apiVersion: seatrial.dev/v1, kind: Setup, extends: common.yaml, steps: [{mark: right}]}
-- a.yaml --
`+header+`
extends: [base/left.yaml, base/right.yaml]
tags: [own]
vars: {b: 2}
controllers:
  operator: {args: [--two], env: {B: own}}
steps: [{mark: own}]
`)
	s := load(t, scenario.Options{}, "a.yaml")[0]
	operator := resolve(t, s, s.Controllers[0].Spec)[0]
	same(t, []any{"a", []string{"common", "own"}, time.Minute, map[string]any{"a": int64(1), "b": int64(2)}}, []any{s.Name, s.Tags, s.Timeout, s.Vars})
	same(t, []any{[]string{absolute(t, "base/manager")}, []string{"--two"}, map[string]string{"A": "base", "B": "own"}}, []any{operator.Command, operator.Args, operator.Env})
	same(t, []string{"apply configmap/c-2", "mark left", "mark right", "mark own"}, summaries(t, s))
}

func TestAMatrixMakesARunForEachCombinationAndSetNarrowsIt(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+`
vars: {version: "8.4", note: none}
matrix: {size: [3, 5], mode: [x, y]}
steps: [{run: "echo ${{ vars.size + 1 }} ${{ vars.version }} ${{ vars.note }}"}]
`)
	same(t, []string{"a[size=3,mode=x]", "a[size=3,mode=y]", "a[size=5,mode=x]", "a[size=5,mode=y]"}, names(load(t, scenario.Options{}, ".")))
	narrowed := load(t, scenario.Options{Set: map[string]string{"size": "7", "version": "8.10", "note": "${{ ns }}"}}, ".")
	same(t, []string{"a[size=7,mode=x]", "a[size=7,mode=y]"}, names(narrowed))
	same(t, []string{"run echo 8 8.10 ${{ ns }}"}, summaries(t, narrowed[0]))
}

func TestAPathMayNameADirectoryOrAKustomization(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+`
steps: [{apply: plain}, {apply: overlay}]
-- plain/2.yml --
{apiVersion: v1, kind: Secret, metadata: {name: b}}
-- plain/1.json --
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
-- plain/README.md --
-- overlay/kustomization.yaml --
{namePrefix: test-, resources: [pod.yaml]}
-- overlay/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: "${{ ns }}"}}
`)
	same(t, []string{"apply configmap/a, secret/b", "apply pod/test-run-1"}, summaries(t, load(t, scenario.Options{}, "a.yaml")[0]))
}

func TestStepsInAGoStringKeepTheLinesOfTheirFile(t *testing.T) {
	at := source.Position{File: "a_test.go", Line: 10}
	steps, err := scenario.ParseSteps([]byte("\n\t\t- kill: controller/elsewhere\n\t\t  down: 1s\n\t\t- heal: earlier\n\t"), at)
	same(t, []any{2, "a_test.go:13:5", nil}, []any{len(steps), steps[1].Position.String(), err})
	_, err = scenario.ParseSteps([]byte("# nothing"), at)
	same(t, "a_test.go:10: there are no steps", fmt.Sprint(err))
}
