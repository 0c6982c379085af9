package e2e_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// strangersProject copies an example operator out of the repository, as a module of its own.
func strangersProject(t *testing.T, example string) string {
	t.Helper()
	const module = "module github.com/seatrial/seatrial"
	dir := filepath.Join(t.TempDir(), example)
	requirements := strings.Replace(read(t, filepath.Join(cli.Root(), "go.mod")), module, module+"/examples/"+example, 1)
	err := os.CopyFS(dir, os.DirFS(filepath.Join(cli.Root(), "examples", example)))
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(requirements), 0o644),
		os.WriteFile(filepath.Join(dir, "go.sum"), []byte(read(t, filepath.Join(cli.Root(), "go.sum"))), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestInitGivesAnOperatorWithWebhooksAScenarioThatPasses(t *testing.T) {
	t.Parallel()
	project := strangersProject(t, "widget-operator")
	// Without its charts the project has only parts, of which init must find each.
	if err := os.RemoveAll(filepath.Join(project, "charts")); err != nil {
		t.Fatal(err)
	}
	cli.Run(t, "init", project).Want(t, 0, "main package: cmd\n", "webhooks:     config/webhook/manifests.yaml\n")
	cli.Run(t, "run", filepath.Join(project, "scenarios")).Want(t, 0, "PASS  lifecycle", "1 passed")
	cli.Run(t, "init", project).Want(t, 2, "setup.yaml exists, and init overwrites nothing")
}

func TestLintListsEveryMistakeAndStartsNothing(t *testing.T) {
	t.Parallel()
	lint := cli.New(t, "lint", ".")
	lint.Env = append(lint.Env, "PATH=", "SEATRIAL_TOOLS="+t.TempDir())
	lint.Dir = cli.Files(t, `
-- a.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
steps:
  - apply: missing.yaml
  - check: 1 +
  - expect: secrte/a
  - heal: cut
`)
	lint.Finish(t).Want(t, 2, "a.yaml:4:12: apply: missing.yaml does not exist", "a.yaml:5:12: check: invalid CEL",
		`a.yaml:6:13: expect: unknown kind "secrte"`, "a.yaml:7:11: heal: no earlier fault step")
	cli.Run(t, "lint", "scenarios").Want(t, 0, "scenarios, no mistakes")
}

func TestSchemaPrintsJSONWithHoverText(t *testing.T) {
	t.Parallel()
	var schema struct {
		Properties map[string]struct{ Description string }
	}
	if err := json.Unmarshal([]byte(cli.Run(t, "schema").Want(t, 0).Output), &schema); err != nil || schema.Properties["steps"].Description == "" {
		t.Errorf("got %+v, %v", schema, err)
	}
}
