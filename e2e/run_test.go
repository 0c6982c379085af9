package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/report"
)

const threeVerdicts = `
-- a-passes.yaml --
` + header + `vars: {colour: red}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: "${{ vars.colour }}"}}
  - {expect: cm/a, match: {data: {colour: blue}}, within: 10ms}
-- b-errs.yaml --
` + header + `steps:
  - kill: pod
-- c-fails.yaml --
` + header + `steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2-hunter2}}
  - run: echo hunter2-hunter2; false
`

func verdicts(r report.Report) []string {
	var lines []string
	for _, run := range r.Runs {
		lines = append(lines, fmt.Sprintf("%s %s seed %d", run.Name, run.Verdict, run.Seed))
	}
	return lines
}

func TestTwoShardsAtOnceMergeIntoTheWhole(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, threeVerdicts)
	var shards [2]cli.Outcome
	var running sync.WaitGroup
	for i := range shards {
		command := cli.New(t, "run", dir, "-v", "--set", "colour=blue", "--repeat", "2", "--seed", "7", "--shard", fmt.Sprintf("%d/2", i))
		running.Go(func() { shards[i] = command.Finish(t) })
	}
	running.Wait()
	for _, shard := range shards {
		shard.Want(t, 1, "c-fails.yaml:5", "replay:", "--seed")
		if strings.Contains(shard.Output, "hunter2") {
			t.Errorf("a Secret's value was printed:\n%s", shard.Output)
		}
	}

	merged := cli.Run(t, "report", shards[0].Out, shards[1].Out, "--out", t.TempDir()).Want(t, 1)
	got := verdicts(merged.Report(t))
	slices.Sort(got)
	want := []string{
		"a-passes#1 pass seed 7", "a-passes#2 pass seed 8",
		"b-errs#1 error seed 7", "b-errs#2 error seed 8",
		"c-fails#1 fail seed 7", "c-fails#2 fail seed 8",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("runs (-want +got):\n%s", diff)
	}
	for _, name := range []string{"junit.xml", "index.html", filepath.Join(merged.Report(t).Runs[0].Dir, "history.jsonl")} {
		if _, err := os.Stat(filepath.Join(merged.Out, name)); err != nil {
			t.Error(err)
		}
	}
	cli.Run(t, "report", shards[0].Out, "--out", t.TempDir()).Want(t, 1, "1/2")
}

func TestFailFastStopsAtTheFirstRunThatDoesNotPass(t *testing.T) {
	t.Parallel()
	outcome := cli.Run(t, "run", cli.Files(t, threeVerdicts), "--set", "colour=blue", "--jobs", "1", "--seed", "1", "--fail-fast").Want(t, 3)
	result := outcome.Report(t)
	if diff := cmp.Diff([]string{"a-passes pass seed 1", "b-errs error seed 1"}, verdicts(result)); diff != "" || result.Skipped != 1 {
		t.Errorf("skipped %d, want 1; runs (-want +got):\n%s", result.Skipped, diff)
	}
}

// Each run waits in its first step until all sixteen are up, so they do overlap.
func TestSixteenCopiesOfAnOperatorNeverSeeEachOther(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, `
-- copies.yaml --
`+header+`extends: $ROOT/scenarios/examples/widgets.yaml
always:
  - check: objects('widget').size() <= 1
steps:
  - apply: $ROOT/scenarios/examples/widget.yaml
  - {expect: widget/a, condition: Ready}
  - run: touch "up-${{ ns }}"; until [ "$(ls up-* | wc -l)" -eq 16 ]; do sleep 0.1; done
    within: 3m
  - run: [kubectl, get, widgets, --all-namespaces, -o, "jsonpath={.items[*].metadata.namespace}"]
    stdout: ^${{ ns }}$
  - delete: widget/a
  - settle: 100ms
`)
	outcome := cli.Run(t, "run", filepath.Join(dir, "copies.yaml"), "--repeat", "16", "--jobs", "16").Want(t, 0)
	runs := outcome.Report(t).Runs
	if len(runs) != 16 {
		t.Fatalf("%d runs, want 16", len(runs))
	}
	for _, run := range runs {
		namespaces := map[string]bool{}
		for _, entry := range outcome.History(t, run) {
			if request := entry.Request; request != nil && request.Namespace != "" {
				namespaces[request.Namespace] = true
			}
		}
		if len(namespaces) != 1 {
			t.Errorf("the requests of %s went to %v, want one namespace", run.Name, namespaces)
		}
	}
}
