package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/timeline"
)

func TestTheTimelineNamesTheWriterOfEveryChange(t *testing.T) {
	t.Parallel()
	result := run(t, load(t, "testdata/writers.yaml")[0], 1)
	if result.Verdict != verdict.Pass {
		t.Fatalf("\n%s", report.RunText(result.Run, ""))
	}
	// The release did not record what a step wrote.
	released := slices.Clone(result.History)
	for i, entry := range released {
		if entry.Step != nil {
			step := *entry.Step
			step.Wrote, released[i].Step = history.Writes{}, &step
		}
	}
	for stepMark, entries := range map[string][]history.Entry{"": result.History, "?": released} {
		var got []string
		for _, event := range timeline.Build(entries, result.Logs, nil).Events {
			switch writer := event.Writer; {
			case event.Change == nil || event.Change.Type == history.Existing:
			case writer == nil:
				t.Errorf("%s was %s by nobody at entry %d", event.Lane, event.Change.Type, event.Seq)
			case writer.Inference != "":
				got = append(got, fmt.Sprintf("%s %s by %s?", event.Lane, event.Change.Type, writer.Name))
			default:
				got = append(got, fmt.Sprintf("%s %s by %s", event.Lane, event.Change.Type, writer.Name))
			}
		}
		for _, want := range []string{
			"configmap/owner updated by the step patch configmap/owner" + stepMark,
			"configmap/owner deleted by the step delete cm/owner" + stepMark,
			"secret/owned deleted by the garbage collector?",
			"pod/db-0 created by the StatefulSet controller?",
			"pod/db-0 updated by the node's scheduler?",
			"pod/db-0 updated by the node's kubelet?",
			"pod/db-0 updated by the step delete pod/db-0" + stepMark,
			"pod/db-0 deleted by the node's kubelet?",
			"pod/db-1 updated by the StatefulSet controller?",
			"pod/db-0 updated by the garbage collector?",
			"statefulset/db updated by the StatefulSet controller?",
			"statefulset/db updated by the step delete statefulset/db" + stepMark,
			"statefulset/db deleted by the garbage collector?",
			"endpoints/db updated by the node's endpoints controller?",
			"persistentvolumeclaim/data-db-0 created by the StatefulSet controller?",
			"persistentvolumeclaim/data-db-0 updated by the node's volume binder?",
			"persistentvolumeclaim/data-db-0 deleted by the claim protection controller?",
		} {
			if !slices.Contains(got, want) {
				t.Errorf("want %q among:\n%s", want, strings.Join(got, "\n"))
			}
		}
	}
}
