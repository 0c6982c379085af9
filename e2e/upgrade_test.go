package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

const resize = "../scenarios/examples/resize.yaml"

func TestTheManualsUpgradesGoAsItSays(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	manual, err := os.ReadFile("../docs/upgrades.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```sh\nseatrial ([^\n]*) # exits 1\n```\n\n```text\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(examples) != 2 {
		t.Fatalf("the manual has the examples %q", examples)
	}
	for _, example := range examples {
		// A line with "..." stands for what differs from run to run.
		lines := regexp.MustCompile(`(?m)^ *([^. ].*)$`).FindAllStringSubmatch(example[2], -1)
		outcome := cli.Run(t, strings.Fields(example[1])...)
		for _, line := range lines {
			outcome.Want(t, report.ExitFailed, line[1])
		}
	}
}

func TestABugThatOnlyAnUpgradeShowsIsFound(t *testing.T) {
	cli.Long(t)
	bug := classicBug{"new-order", sim.Search{Faults: []string{"upgrade"}, Patience: 5 * time.Second}, "configmap/a-data is missing"}
	wantFound(t, resize, bug, 3)
	simtest.Explore(t, sim.Options{}, bug.search, resize)
	simtest.Explore(t, sim.Options{Set: map[string]string{"bug": bug.name}}, sim.Search{Faults: []string{"crash"}}, resize)
}

func TestUpgradesOfChartsAndWebhooksAndAmongFaults(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	cli.Run(t, "run", "e2e/testdata/upgrades").Want(t, report.ExitPassed, "6 passed")
}

func TestThereIsNoUpgradeToExploreWithoutVersions(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	cli.Run(t, "explore", "scenarios/examples/lifecycle.yaml", "--faults", "upgrade").Want(t, report.ExitInconclusive, "there is nothing to upgrade from")
}

// released is a project whose controller makes one ConfigMap.
const released = `-- go.mod --
module example.com/released

go 1.22
-- main.go --
package main

import (
	"os/exec"
	"time"
)

func main() {
	exec.Command("kubectl", "create", "configmap", "first").Run()
	time.Sleep(time.Hour)
}
-- role.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: released}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]
-- test/upgrade.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
controllers:
  operator: {go: .., rbac: ../role.yaml}
versions:
  previous: {git: HEAD}
startAt: previous
steps:
  - expect: configmap/first
  - absent: configmap/second
  - upgrade: current
  - expect: configmap/second
`

func TestAGitRevisionIsBuiltAndHasItsOwnRights(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	dir := cli.Files(t, released)
	shell := func(script string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		// Every run makes the same commit, so the cache does not grow.
		command.Dir, command.Env = dir, append(os.Environ(), "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	shell("git init -q; git add go.mod main.go role.yaml; git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm first; " +
		"sed s/first/second/ main.go >next; mv next main.go")
	cli.Run(t, "run", filepath.Join(dir, "test")).Want(t, report.ExitPassed)
	shell("sed s/create/get/ role.yaml >next; mv next role.yaml")
	cli.Run(t, "run", filepath.Join(dir, "test")).Want(t, report.ExitFailed, "do not allow it to create configmaps")
}
