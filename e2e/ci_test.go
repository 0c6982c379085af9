package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/tools"
)

// The shards' scenarios are one that fails and one that passes, so the Job must go on after a failure.
const indexedJob = `
-- image/scenarios/a.yaml --
{apiVersion: seatrial.dev/v1, kind: Scenario, steps: [{run: "false"}]}
-- image/scenarios/b.yaml --
{apiVersion: seatrial.dev/v1, kind: Scenario, steps: [{run: "true"}]}
-- job.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
pods:
  - container: seatrial
    command: [env, %q, seatrial, $(SEATRIAL_ARGS)]
    dir: image
steps:
  - run: [sh, -ec, %q]
    dir: $ROOT
    stdout: '(?m)^1 passed, 1 failed \('
    within: 4m
  - expect: job/seatrial-shards
    match: {status: {succeeded: 3, failed: 1}}
  - expect: job/seatrial-report
    condition: Failed
  - absent: pod
    labels: {job-name: seatrial-shards}
    cel: self.status.containerStatuses[0].state.terminated.exitCode > 1
`

func TestTheIndexedJobRunsEveryShardAndItsReportMergesThem(t *testing.T) {
	cli.Long(t)
	if runtime.GOOS != "linux" {
		t.Skip("pods with processes need Linux")
	}
	server, err := tools.Find(t.Context(), tools.APIServer, tools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	page := blocks(read(t, filepath.Join(cli.Root(), "docs/ci.md")))
	commands := page[slices.IndexFunc(page, func(b block) bool { return b.testedBy == "e2e/ci_test.go" })].text
	dir := cli.Files(t, fmt.Sprintf(indexedJob, "SEATRIAL_TOOLS="+filepath.Dir(server), commands))
	cli.Run(t, "run", filepath.Join(dir, "job.yaml")).Want(t, 0, "1 passed")
}

// shell runs a script as a user would, with the commands on PATH.
func shell(t *testing.T, dir, script string, env ...string) cli.Outcome {
	t.Helper()
	command := cli.New(t)
	env = slices.Concat(command.Env, []string{"PATH=" + cli.Bin(t) + ":" + os.Getenv("PATH")}, env)
	command.Cmd = exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, env
	return command.Finish(t)
}

func TestTheCommandsOfTheUsersWorkflowFindABugAcrossShards(t *testing.T) {
	cli.Long(t)
	project := strangersProject(t, "site-operator")
	shell(t, project, "seatrial init").Want(t, 0)
	lines := regexp.MustCompile(`run: (seatrial .*)`).FindAllStringSubmatch(read(t, filepath.Join(cli.Root(), "examples/ci/github-workflow.yaml")), -1)
	run, explore, report := lines[0][1], lines[1][1], lines[2][1]
	for index := range 2 {
		shard := []string{"INDEX=" + strconv.Itoa(index), "COUNT=2"}
		shell(t, project, run, shard...).Want(t, 0)
		if explored := shell(t, project, explore, shard...); explored.Status > 1 {
			t.Fatal(explored.Output)
		}
	}
	shell(t, project, report, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+project, "GITHUB_STEP_SUMMARY=").
		Want(t, 1, "::error file=scenarios/lifecycle.yaml", "secret/blog")
}

// A condition without a status function is joined with success(), as is no condition.
func TestNoStepOfTheUsersWorkflowIsSkippedBecauseAScenarioFailed(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct {
			Needs, If string
			Steps     []struct{ Run, Uses, If string }
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, filepath.Join(cli.Root(), "examples/ci/github-workflow.yaml"))), &workflow); err != nil {
		t.Fatal(err)
	}
	for name, job := range workflow.Jobs {
		if job.Needs != "" && !strings.Contains(job.If, "!cancelled()") {
			t.Errorf("job %s is skipped if %s fails", name, job.Needs)
		}
		mayHaveFailed := false
		for _, step := range job.Steps {
			if mayHaveFailed && !strings.Contains(step.If, "!cancelled()") {
				t.Errorf("job %s skips %s%s after a failure", name, step.Run, step.Uses)
			}
			mayHaveFailed = mayHaveFailed || strings.HasPrefix(step.Run, "seatrial ")
		}
		if !mayHaveFailed {
			t.Errorf("job %s does not run seatrial", name)
		}
	}
}
