package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// How many pods there are at the moment of a pick, and how many picks there is time for, are matters of timing, which a seed does not fix.
func TestTimingDoesNotChangeWhatASeedChooses(t *testing.T) {
	t.Parallel()
	steadyPicks := func(passing int, every time.Duration) (during, after []string) {
		text := "steps:\n"
		for app, count := range map[string]int{"steady": 3, "passing": passing} {
			for i := range count {
				text += fmt.Sprintf("- apply: {apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: {app: %[1]s}}, spec: {containers: [{name: main, image: nginx}]}}\n", app, i)
			}
		}
		text += fmt.Sprintf("- {expect: pod, condition: Ready, count: %d}\n", 3+passing) +
			"- {chaos: [{unready: pod, labels: app=passing, pick: 1}, {unready: pod, labels: app=steady, pick: 1}], " +
			fmt.Sprintf("for: %s, every: %s}\n- mark: after\n", 20*every, every) +
			strings.Repeat("- {unready: pod, labels: app=steady, pick: 1}\n", 12)
		scenarios, err := scenario.Parse([]byte(text), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result := run(t, scenarios[0], 1)
		if result.Verdict != verdict.Pass {
			t.Fatalf("\n%s", report.RunText(result.Run, ""))
		}
		picked := &during
		for _, entry := range result.History {
			if fault := entry.Fault; fault != nil && fault.Phase == history.Began && strings.HasPrefix(fault.Parties[0].String(), "pod/steady") {
				*picked = append(*picked, fault.Parties[0].String())
			} else if entry.Mark != nil && entry.Mark.Name == "after" {
				picked = &after
			}
		}
		return during, after
	}
	wantDuring, wantAfter := steadyPicks(0, 50*time.Millisecond)
	if hit := slices.Compact(slices.Sorted(slices.Values(wantAfter))); len(hit) != 3 {
		t.Errorf("the picks %q do not vary", wantAfter)
	}
	for passing, every := range map[int]time.Duration{1: time.Nanosecond, 4: 50 * time.Millisecond} {
		during, after := steadyPicks(passing, every)
		both := min(len(during), len(wantDuring))
		if !slices.Equal(during[:both], wantDuring[:both]) || !slices.Equal(after, wantAfter) {
			t.Errorf("beside %d other pods, every %s, the picks are\n%q and %q, and beside none\n%q and %q", passing, every, during, after, wantDuring, wantAfter)
		}
	}
}
