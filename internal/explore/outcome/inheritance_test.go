package outcome_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/explore/outcome"
)

func TestANewVersionNeedNotMakeOverWhatItInherits(t *testing.T) {
	const made = "Deployment/a {spec: {style: new, size: 1}}\nSecret/a {}\n--\n"
	const madeBefore = "Deployment/a {spec: {style: old, size: 1}}\nSecret/a {}\n--\n"
	for _, c := range []struct {
		name, clean, upgraded string
		// after is the checkpoint before the upgrade. The upgraded run has a further one where that came.
		after int
		want  []string
	}{
		{"an older style", made, madeBefore, 1, nil},
		{"an older style, and a change that is made", made + "Deployment/a {spec: {style: new, size: 2}}", madeBefore + "Deployment/a {spec: {style: old, size: 2}}", 1, nil},
		{"a change that is not made", made + "Deployment/a {spec: {style: new, size: 2}}", madeBefore, 1, []string{"deployment/a spec.size: want 2, got 1"}},
		{"a style of neither version", made, madeBefore + "Deployment/a {spec: {style: odd, size: 1}}", 1, []string{`deployment/a spec.style: want "new", got "odd"`}},
		{"a workload that is replaced", made, madeBefore + "-Deployment/a\nDeployment/a {spec: {style: new, size: 1}}", 1, nil},
		{"a Secret that is replaced", made, madeBefore + "-Secret/a\nSecret/a {data: {key: $B}}", 1, []string{"secret/a was deleted and made again", "secret/a data.key: want nothing, got another"}},
		{"a relic that has an owner", made, "ConfigMap/old {" + owned + "}\n" + madeBefore, 1, nil},
		{"a relic that has none", made, "ConfigMap/old {}\n" + madeBefore, 1, []string{"configmap/old is left over"}},
		{"what both versions remove", "Pod/a {" + owned + "}\n--\n-Pod/a", "Pod/a {" + owned + "}\n--", 1, []string{"pod/a is left over"}},
		{"an older style in what was half made", "Widget/a {spec: {style: new}, status: {up: true}}", "Widget/a {spec: {style: old}}\n--\nWidget/a {spec: {style: old}, status: {up: true}}", 0, nil},
		{"what is never completed", "Widget/a {status: {up: true}}\nSecret/a {}", "Widget/a {}\n--", 0, []string{"secret/a is missing", "widget/a status.up: want true, got nothing"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var baselines [][]*outcome.Snapshot
			for i := range 3 {
				baselines = append(baselines, play(t, i, c.clean).snapshots)
			}
			run := play(t, 3, c.upgraded).snapshots
			span := outcome.Span{From: c.after, To: strings.Count(c.clean, "--") + 1, Restarted: true, Upgrade: &outcome.Upgrade{After: c.after, Inherited: run[1]}}
			if got := texts(outcome.Learn(baselines, nil).Compare(span, run[c.after], run[2])); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
