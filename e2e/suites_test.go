package e2e_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
)

// runSuite runs the tests of an archive in testdata/suites on its Setup, and returns where they are.
func runSuite(t *testing.T, name, path string) (cli.Outcome, string) {
	t.Helper()
	dir := cli.Files(t, read(t, filepath.Join("testdata", "suites", name+".txtar")))
	command := cli.New(t, "run", path, "--setup", "setup.yaml")
	command.Dir = dir
	return command.Finish(t), dir
}

func wantFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Errorf("a command did not run: %v", err)
		}
	}
}

func TestChainsawAndKUTTLTestsPassAsTheyAre(t *testing.T) {
	t.Parallel()
	outcome, dir := runSuite(t, "pass", "tests")
	outcome.Want(t, 0, "6 passed", "commands[second]", "skipped/chainsaw-test.yaml:4:14: skipped is skipped")
	wantFiles(t, dir, "tests/chainsaw/commands/cleaned-one", "tests/chainsaw/commands/cleaned-two")
}

func TestChainsawAndKUTTLTestsFailAtTheirOwnLines(t *testing.T) {
	t.Parallel()
	outcome, dir := runSuite(t, "fail", "tests")
	outcome.Want(t, 1, "0 passed, 11 failed, 1 invalid", "seatrial run tests/kuttl/lists --setup setup.yaml --seed",
		"chainsaw-test.yaml:10: assert configmap/a: not met", `chainsaw-test.yaml:12: configmap/a: data.colour: Invalid value: "red"`,
		"chainsaw-test.yaml:19: error map.yaml", "map.yaml:1: configmap/a matches, and must not",
		"chainsaw-test.yaml:24: apply map.yaml", "it was accepted",
		"chainsaw-test.yaml:29: create map.yaml", "configmap/a exists already",
		"chainsaw-test.yaml:39: run echo", "its check does not hold",
		"chainsaw-test.yaml:44: run sleep 600: did not end within 100ms",
		"chainsaw-test.yaml:51: cleanup", "[example.com/hold]",
		"chainsaw-test.yaml:56: cluster is not supported",
		"00-run.yaml:1: run echo why; exit 4: exit status 4", "stdout: why",
		"00-errors.yaml:1: configmap/a matches, and must not", "1 == 2: got false",
		"invalid/00-map.yaml:1: apply 00-map.yaml", "RFC 1123",
		"00-assert.yaml:3: configmap/a: metadata.finalizers: want a list of 1 item, got a list of 2 items",
	)
	if strings.Contains(outcome.Output, "hunter2") {
		t.Errorf("a Secret's value was printed:\n%s", outcome.Output)
	}
	wantFiles(t, dir, "tests/chainsaw/caught", "tests/chainsaw/finished", "tests/chainsaw/cleaned", "tests/kuttl/lists/collected")
}

func TestASuitesCommandsEnterItsPods(t *testing.T) {
	t.Parallel()
	outcome, _ := runSuite(t, "cluster", "kuttl-test.yaml")
	outcome.Want(t, 0, "1 passed")
}

func TestFindingsOfChainsawAndKUTTLTestsReplay(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	sideBySide(t, []string{"chainsaw", "kuttl"}, strings.Clone, func(t *testing.T, tool string) {
		found := cli.Run(t, "explore", "examples/suites/"+tool, "--setup", "scenarios/examples/widgets.yaml",
			"--set", "bug=one-check", "--faults", "error", "--fail-fast", "--patience", "5s").Want(t, 1, "is missing")
		findings := filepath.Join(found.Out, "findings")
		for _, run := range cli.Run(t, "run", findings).Want(t, 1).Report(t).Runs {
			if run.Verdict != verdict.Fail {
				t.Errorf("%s: with the bug, its verdict is %s", run.Name, run.Verdict)
			}
		}
		cli.Run(t, "run", findings, "--set", "bug=none").Want(t, 0)
	})
}

func TestTestsWithNoSetupRunOnTheirProjects(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(cli.Files(t, "-- outside/a/00-assert.yaml --\n{apiVersion: v1, kind: ConfigMap}\n"), "project")
	examples := filepath.Join(cli.Root(), "examples")
	err := errors.Join(os.CopyFS(dir, os.DirFS(filepath.Join(examples, "widget-operator"))), os.CopyFS(filepath.Join(dir, "test"), os.DirFS(filepath.Join(examples, "suites"))),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/widget\n"), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	cli.Run(t, "lint", filepath.Join(dir, "test")).Want(t, 0, "as the project deploys it", "2 scenarios")
	cli.Run(t, "lint", filepath.Join(dir, "../outside")).Want(t, 2, "--setup", "is in no project")

	if err := os.CopyFS(filepath.Join(dir, "scenarios"), os.DirFS(cli.Files(t, "-- setup.yaml --\n{apiVersion: seatrial.dev/v1, kind: Setup, crds: lost}\n"))); err != nil {
		t.Fatal(err)
	}
	cli.Run(t, "lint", filepath.Join(dir, "test")).Want(t, 2, "scenarios/setup.yaml:1", "lost does not exist")
}
