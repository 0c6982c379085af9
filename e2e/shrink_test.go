package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
)

// Each of these faults has something to hit whenever it is picked.
const chaos = `
-- chaos.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/examples/widgets.yaml
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 2}}
  - expect: widget/a
    condition: Ready
  - chaos:
      - kill: pod
        pick: 1
      - unready: pod
        pick: 1
      - partition: controller/operator
        from: [apiserver]
    for: 2s
    every: 250ms
  - expect: widget/a
    condition: Ready
`

// Of all that the chaos may pick, only the killing of one pod matters.
const restarts = chaos + `  - settle: 200ms
  - expect: pod/a-1
    cel: self.status.containerStatuses[0].restartCount == 0 && self.status.containerStatuses[0].ready
    within: 200ms
`

func TestChaosPicksByTheSeed(t *testing.T) {
	t.Parallel()
	picks := func(seed string) (each [][]string) {
		outcome := cli.Run(t, "run", cli.Files(t, chaos), "--seed", seed, "--repeat", "2").Want(t, report.ExitPassed)
		for _, run := range outcome.Report(t).Runs {
			var picked []string
			for _, entry := range outcome.History(t, run) {
				if entry.Fault != nil && entry.Fault.Phase == history.Began {
					picked = append(picked, entry.Fault.Summary)
				}
			}
			each = append(each, picked)
		}
		return each
	}
	// Each repetition has the next seed.
	from6, from7 := picks("6"), picks("7")
	if !slices.Equal(from6[1], from7[0]) || slices.Equal(from7[0], from7[1]) {
		t.Errorf("the seeds 7, 7 and 8 picked\n%q\n%q\n%q", from6[1], from7[0], from7[1])
	}
}

func TestShrinkKeepsOnlyTheFaultThatMatters(t *testing.T) {
	t.Parallel()
	outcome := cli.Run(t, "shrink", filepath.Join(cli.Files(t, restarts), "chaos.yaml"), "--seed", "7").Want(t, report.ExitFailed, "kept 1 of 8 faults", "kill pod/a-1 (line 9)")
	file := outcome.Report(t).Runs[0].File
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if _, steps, _ := strings.Cut(string(text), "\nsteps:"); strings.Contains(steps, "chaos") || strings.Contains(steps, "pick") || strings.Count(steps, "kill:") != 1 {
		t.Errorf("the file has more than its one fault:\n%s", text)
	}
	cli.Run(t, "run", file).Want(t, report.ExitFailed, "expect pod/a-1")
}

func TestShrinkSaysWhenThereIsNothingToShrink(t *testing.T) {
	t.Parallel()
	cli.Run(t, "shrink", "scenarios/examples/error.yaml", "--seed", "3").Want(t, report.ExitInconclusive, "it did not fail with --seed 3")
}
