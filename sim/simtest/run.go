package simtest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

// Run runs each scenario in the files and directories as a parallel subtest, so
// -run chooses among them and -parallel bounds them.
func Run(t *testing.T, options sim.Options, paths ...string) {
	t.Helper()
	scenarios, err := sim.Load(options, paths...)
	if err != nil {
		t.Fatalf("\n%v", report.Inert(err.Error()))
	}
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			result := scenario.Run(testContext(t))
			if result.Verdict != sim.Pass || len(result.Warnings) > 0 || testing.Verbose() {
				// Output adds no position of its own, so the scenario's is the one to follow.
				fmt.Fprintln(t.Output(), result)
			}
			if result.Verdict != sim.Pass {
				t.Fail()
			}
		})
	}
}

// testContext ends a little before -timeout does, so that a run that is stuck says where.
func testContext(t *testing.T) context.Context {
	deadline, limited := t.Deadline()
	if !limited {
		return t.Context()
	}
	margin := min(5*time.Second, time.Until(deadline)/10)
	ctx, cancel := context.WithDeadlineCause(t.Context(), deadline.Add(-margin), errTimeout)
	t.Cleanup(cancel)
	return ctx
}

var errTimeout = fmt.Errorf("the -timeout of go test is nearly up: %w", context.DeadlineExceeded)
