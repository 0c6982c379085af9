package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// Each run of `shared` writes down the control plane that it had.
const watchedProject = `
-- go.mod --
module example.com/operator

go 1.26
-- cmd/main.go --
package main

import (
	"os"
	"os/exec"

	"example.com/operator/names"
)

func main() {
	exec.Command("kubectl", "create", "configmap", names.Made).Run()
	exec.Command("kubectl", "get", "configmaps", "--watch").Run()
	os.Exit(1)
}
-- names/names.go --
package names

const Made = "right"
-- scenarios/controller.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
controllers: {operator: {go: ../cmd}}
steps:
  - {expect: configmap, cel: "self.metadata.name in ['right', 'wrong']", count: 1, as: made}
  - {check: made.metadata.name == 'right', within: 1ms}
-- scenarios/shared.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
before: ../object.yaml
steps:
  - run: kubectl get namespace default -o 'jsonpath={.metadata.uid}{"\n"}' >> ../planes.txt
  - {check: "object('configmap/a').data.word == 'right'", within: 1ms}
-- object.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {word: right}}
`

// watcher is `seatrial run --watch` in a project of its own.
type watcher struct {
	*cli.Running
	t *testing.T
}

func watching(t *testing.T, files string, flags ...string) watcher {
	command := cli.New(t, append([]string{"run", "scenarios", "--watch", "-v"}, flags...)...)
	command.Dir = cli.Files(t, files)
	return watcher{command.Launch(t), t}
}

// edit saves as many editors do, by renaming a new file over the old.
func (w watcher) edit(name, old, replacement string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, name)
	if err := os.WriteFile(path+".tmp", []byte(strings.Replace(read(w.t, path), old, replacement, 1)), 0o644); err != nil {
		w.t.Fatal(err)
	}
	if err := os.Rename(path+".tmp", path); err != nil {
		w.t.Fatal(err)
	}
}

// wantRound reads the output up to the next wait.
func (w watcher) wantRound(fragments ...string) {
	w.t.Helper()
	var round string
	for !strings.Contains(round, "watching for changes") {
		round += w.Await(w.t, ".*")[0] + "\n"
	}
	cli.Outcome{Output: round}.Want(w.t, 0, fragments...)
}

func (w watcher) interrupt() {
	w.t.Helper()
	if err := w.Process.Signal(os.Interrupt); err != nil {
		w.t.Fatal(err)
	}
	if outcome := w.End().Want(w.t, 130); strings.Contains(outcome.Output, "warning") {
		w.t.Error(outcome.Output)
	}
}

func (w watcher) planes() []string {
	return slices.Compact(strings.Fields(read(w.t, filepath.Join(w.Dir, "planes.txt"))))
}

func TestWatchRerunsWhatASavedFileAffectsOnOneControlPlane(t *testing.T) {
	t.Parallel()
	w := watching(t, watchedProject)
	w.wantRound("\n2 passed (")

	w.edit("object.yaml", "right", "wrong")
	w.wantRound("changed: object.yaml\n", "FAIL  shared", "\n0 passed, 1 failed (", "not passing: scenarios/shared.yaml\n")
	w.edit("names/names.go", "right", "wrong")
	w.wantRound("changed: names/names.go\n", "FAIL  controller", "\n0 passed, 1 failed (", "not passing: scenarios/controller.yaml and scenarios/shared.yaml\n")

	// What is saved while a mistake keeps everything from running is not forgotten.
	w.edit("scenarios/controller.yaml", "expect:", "expcet:")
	w.wantRound("scenarios/controller.yaml:5:", `did you mean "expect"?`)
	w.edit("object.yaml", "wrong", "right")
	w.wantRound("changed: object.yaml\n", `did you mean "expect"?`)
	w.edit("names/names.go", "wrong", "right")
	w.wantRound(`did you mean "expect"?`)
	w.edit("scenarios/controller.yaml", "expcet:", "expect:")
	w.wantRound("\n2 passed (", "index.html\nwatching")

	// A run is not waited for once it is outdated.
	w.edit("scenarios/shared.yaml", "steps:", "steps:\n  - sleep: 4m")
	w.Await(t, "sleep 4m")
	w.edit("scenarios/shared.yaml", "4m", "1ms")
	w.wantRound("interrupted", "changed: scenarios/shared.yaml\n", "\n1 passed (")

	w.interrupt()
	if planes := w.planes(); len(planes) != 1 {
		t.Errorf("the runs had the control planes %q, want one", planes)
	}
}

func TestWatchGivesEachIsolatedRunAFreshControlPlane(t *testing.T) {
	cli.Long(t)
	w := watching(t, strings.Replace(watchedProject, "before:", "isolation: cluster\nbefore:", 1))
	w.wantRound("\n2 passed (")
	for range 2 {
		w.edit("object.yaml", "right", "right")
		w.wantRound("\n1 passed (")
	}
	w.interrupt()
	if planes := w.planes(); len(planes) != 3 {
		t.Errorf("the runs had the control planes %q, want three", planes)
	}
}

func TestWatchRefusesWhatNoSaveCouldMend(t *testing.T) {
	t.Parallel()
	for message, args := range map[string][]string{
		"nowhere: no such file or directory": {"nowhere", "--watch"},
		"src: no such file or directory":     {"scenarios", "--watch", "--also-watch", "src"},
		"--also-watch needs --watch":         {"scenarios", "--also-watch", "cmd"},
		"--watch does not go with --shard":   {"scenarios", "--watch", "--shard", "0/2"},
		"--watch does not go with --cover":   {"scenarios", "--watch", "--cover"},
	} {
		cli.Run(t, append([]string{"run"}, args...)...).Want(t, 2, message)
	}
}

func TestWatchRendersASavedChartAgain(t *testing.T) {
	cli.Long(t)
	w := watching(t, `
-- scenarios/chart.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
install: [{chart: ../chart, values: [../values.yaml]}]
steps: [{run: "kubectl get configmap a -o 'jsonpath={.data.word}'", stdout: ^a-b-c$}]
-- values.yaml --
first: a
-- chart/Chart.yaml --
{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [{name: library, version: 1.0.0, repository: "file://../library"}]}
-- chart/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {word: {{ .Values.first }}-b-{{ include "last" . }} }}
-- library/Chart.yaml --
{apiVersion: v2, name: library, version: 1.0.0, type: library}
-- library/templates/_last.tpl --
{{ define "last" }}c{{ end }}
`)
	w.wantRound("\n1 passed (")
	w.edit("values.yaml", ": a", ": x")
	w.wantRound("x-b-c")
	w.edit("chart/templates/a.yaml", "-b-", "-y-")
	w.wantRound("x-y-c")
	w.edit("library/templates/_last.tpl", "}c", "}z")
	w.wantRound("x-y-z")
	w.interrupt()
}

func TestWatchRerunsAChainsawTestWhoseFileOrScriptIsSaved(t *testing.T) {
	cli.Long(t)
	test := "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, spec: {steps: [{try: [{apply: {file: map.yaml}}, {script: {content: sh ./check.sh}}]}]}}\n"
	files := "-- setup.yaml --\n{apiVersion: seatrial.dev/v1, kind: Setup, isolation: namespace}\n"
	for _, name := range []string{"a", "b"} {
		files += strings.ReplaceAll("-- scenarios/N/chainsaw-test.yaml --\n"+test+"-- scenarios/N/check.sh --\ndate > written.txt; true\n"+
			"-- scenarios/N/map.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: first}}\n", "/N/", "/"+name+"/")
	}
	w := watching(t, files, "--setup", "setup.yaml")
	w.wantRound("\n2 passed (")
	w.edit("scenarios/a/map.yaml", "first", "second")
	w.wantRound("PASS  a", "\n1 passed (")
	w.edit("scenarios/b/check.sh", "true", "false")
	w.wantRound("FAIL  b", "\n0 passed, 1 failed (")
	w.edit("setup.yaml", "}", ", tags: [saved]}")
	w.wantRound("\n1 passed, 1 failed (")
	w.interrupt()
}
