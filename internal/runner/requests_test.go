package runner_test

import (
	"slices"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestARequestThatIsUnderWayAtAMarkCameBeforeIt(t *testing.T) {
	t.Parallel()
	scenarios, err := scenario.Parse([]byte(`
extends: copier.yaml
timeout: 1m
steps:
  - mark: before
  - {inject: delay, when: {verb: patch, resource: secrets}, by: 1m}
  - apply: source.yaml
  - mark: meanwhile
  - heal: all
  - {log: controller/copier, matches: copied a}
  - {requests: controller/copier, when: {resource: secrets}, since: before, min: 1}
  - {requests: controller/copier, when: {resource: secrets}, since: meanwhile, max: 0}
`), source.Position{File: "testdata/s.yaml"}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := pool.Open(t.Context(), scenarios[0], runner.RunOptions{Funcs: map[string]launcher.Func{"copier": copier}})
	for _, step := range scenarios[0].Steps {
		if r.Do(step) == nil && step.Verb == "apply" {
			awaitFiring(r)
		}
	}
	if result := r.Finish(); result.Verdict != verdict.Pass {
		t.Errorf("\n%s", report.RunText(result.Run, ""))
	}
}

// awaitFiring returns once a fault has fired, or the run has ended.
func awaitFiring(r *runner.Run) {
	for r.Err() == nil {
		entries, grown := r.Since(0)
		if slices.ContainsFunc(entries, func(e history.Entry) bool { return e.Fault != nil && e.Fault.Phase == history.Fired }) {
			return
		}
		select {
		case <-grown:
		case <-time.After(time.Second):
		}
	}
}
