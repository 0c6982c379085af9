package explore

import (
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
)

func TestWhetherRunsAreCostlyGoesByTheBaselinesAndNotByNames(t *testing.T) {
	const namedMySQL = "apply: {apiVersion: example.com/v1, kind: MySQLUser, metadata: {name: a}}"
	for name, c := range map[string]struct {
		step, mysql string
		jobs        int
		want        bool
	}{
		"a kind that only has the name": {step: namedMySQL},
		"MySQL pods behind another":     {step: apply, mysql: "local", want: true},
		"one run at a time":             {step: apply, jobs: 1, want: true},
	} {
		e := &explorer{Batch: &batch.Batch{Pool: &runner.Pool{}, Jobs: c.jobs}}
		e.scenarios = []*exploredScenario{newExploredScenario(e.Batch, batch.Job{Scenario: load(t, c.step)}, DefaultPatience)}
		e.report.Runs = []verdict.Run{{}, {MySQL: c.mysql}}
		if got := e.runsAreCostly(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
