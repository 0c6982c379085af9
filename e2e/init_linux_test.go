package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/sandbox"
)

// queueProject writes the operator of testdata/init, after making the replacements in its text.
func queueProject(t *testing.T, oldAndNew ...string) string {
	t.Helper()
	if err := sandbox.Check(); err != nil {
		t.Skip("the operator needs its pod's files:", err)
	}
	return cli.Files(t, strings.NewReplacer(oldAndNew...).Replace(read(t, filepath.Join(cli.Root(), "e2e/testdata/init/project.txtar"))))
}

func TestInitDoesWhatItsPageShows(t *testing.T) {
	t.Parallel()
	follow(t, "docs/init.md", queueProject(t))
}

func TestInitsScenarioPassesOnlyIfTheSampleIsAlive(t *testing.T) {
	t.Parallel()
	cli.Long(t)
	for name, test := range map[string]struct {
		edit, flags []string
		// said is in init's output, and ran in that of the run.
		said, ran string
		status    int
	}{
		"lost": {
			edit: []string{"spec: {}", "spec: {broker: lost}"},
			said: "add `pods: [{runtime: container}]` to setup.yaml", ran: "condition Ready: want True, got False (Lost", status: 1,
		},
		"unschedulable, though the operator says that it is ready": {
			edit: []string{"spec: {}", "spec: {broker: unchecked, memory: 900Ti}", "default: plain", "default: unchecked", "default: 1Mi", "default: 900Ti"},
			said: "does not run (Unschedulable", ran: "Insufficient memory", status: 1,
		},
		"unschedulable, and not tried": {
			edit: []string{"spec: {}", "spec: {broker: unchecked, memory: 900Ti}"}, flags: []string{"--no-trial"},
			said: "has not been tried", ran: "Insufficient memory", status: 1,
		},
		"its workload is refused, though the operator says that it is ready": {
			edit: []string{"default: plain", "default: unchecked", "default: 1Mi", "default: -1Mi"},
			said: "deployments/orders is refused", ran: "expect deployments/orders", status: 1,
		},
		"the operator exits": {
			edit: []string{"args: [--all]", "args: []"},
			said: "the operator does not start. Supply in setup.yaml", ran: "usage: BROKER_IMAGE", status: 1,
		},
		"a dead sample beside a live one": {
			edit: []string{"spec: {}", "spec: {memory: 9Ti}\n-- examples/small.yaml --\n{apiVersion: example.com/v1, kind: Queue, metadata: {name: the-small-one}, spec: {memory: 1Mi}}"},
			said: "examples/orders.yaml is passed over: pod/orders-", ran: "PASS  lifecycle (",
		},
		"ready once a command succeeds": {
			edit: []string{"spec: {}", "spec: {broker: commanded}"},
			said: "stubs on which every command succeeds", ran: "PASS  lifecycle (",
		},
		"ready only with its application": {
			edit: []string{"spec: {}", "spec: {broker: real}"},
			said: "this scenario does not show that it works", ran: "PASS  creation without readiness (",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := queueProject(t, test.edit...)
			cli.Run(t, append([]string{"init", project}, test.flags...)...).Want(t, 0, test.said)
			cli.Run(t, "run", filepath.Join(project, "scenarios")).Want(t, test.status, test.ran)
		})
	}
}

func TestInitsScenarioFailsOnceTheWorkloadDies(t *testing.T) {
	t.Parallel()
	cli.Long(t)
	project := queueProject(t, "default: plain", "default: unchecked")
	cli.Run(t, "init", project).Want(t, 0, "PASS  lifecycle (")
	sample := filepath.Join(project, "examples/orders.yaml")
	if err := os.WriteFile(sample, []byte(strings.Replace(read(t, sample), "spec: {}", "spec: {memory: 900Ti}", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	cli.Run(t, "run", filepath.Join(project, "scenarios")).Want(t, 1, "Insufficient memory")
}
