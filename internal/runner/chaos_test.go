package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// How many pods there are at the moment of a pick is a matter of timing, which a seed does not fix.
func TestWhatOnePickFindsDoesNotChangeLaterChoices(t *testing.T) {
	t.Parallel()
	steadyPicks := func(passing int) (picked []string) {
		text := "steps:\n"
		for app, count := range map[string]int{"steady": 3, "passing": passing} {
			for i := range count {
				text += fmt.Sprintf("- apply: {apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: {app: %[1]s}}, spec: {containers: [{name: main, image: nginx}]}}\n", app, i)
			}
		}
		text += fmt.Sprintf("- {expect: pod, condition: Ready, count: %d}\n", 3+passing) +
			"- {chaos: [{unready: pod, labels: app=passing, pick: 1}, {unready: pod, labels: app=steady, pick: 1}], for: 20ms, every: 1ms}\n" +
			"- {unready: pod, labels: app=steady, pick: 1}\n"
		scenarios, err := scenario.Parse([]byte(text), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result := run(t, scenarios[0], 1)
		if result.Verdict != verdict.Pass {
			t.Fatalf("\n%s", report.RunText(result.Run, ""))
		}
		for _, entry := range result.History {
			if fault := entry.Fault; fault != nil && fault.Phase == history.Began && strings.HasPrefix(fault.Parties[0].String(), "pod/steady") {
				picked = append(picked, fault.Parties[0].String())
			}
		}
		return picked
	}
	want := steadyPicks(0)
	if hit := slices.Compact(slices.Sorted(slices.Values(want))); len(hit) != 3 {
		t.Errorf("the picks %q do not vary", want)
	}
	for _, passing := range []int{1, 4} {
		if got := steadyPicks(passing); !slices.Equal(got, want) {
			t.Errorf("beside %d other pods the picks are\n%q, and beside none\n%q", passing, got, want)
		}
	}
}
