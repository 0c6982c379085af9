package timeline_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report/timeline"
)

func failover(t *testing.T, failure *verdict.Failure) *timeline.Timeline {
	t.Helper()
	entries, err := history.ReadFile("../testdata/version1/runs/failover/history.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return timeline.Build(entries, new(logbook.Book), failure)
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func told(title string, spans []timeline.Span) (lines []string) {
	for _, span := range spans {
		lines = append(lines, fmt.Sprintf("%s, row %d: %s %q %d-%dms", title, span.Row, span.Tone, span.Label, span.From/1000, span.To/1000))
	}
	return lines
}

func TestAFailoverShowsWhoHeldWhatAndTheOutage(t *testing.T) {
	built := failover(t, nil)
	var got []string
	for _, track := range built.Tracks {
		got = append(got, told(track.Title, track.Spans)...)
	}
	for _, lane := range built.Lanes {
		got = append(got, told(string(lane.Group)+" "+lane.Name, lane.Spans)...)
	}
	same(t, []string{
		`steps, row 0: step "kill pod/db-0" 1000-1011ms`,
		`steps, row 0: failed "expect pod/db-1" 1012-3500ms`,
		`faults, row 0: fault "kill pod/db-0" 1001-3000ms`,
		`leader, row 0: holder "controller/operator/0" 100-4000ms`,
		`labelled primary, row 0: holder "pod/db-0" 200-4000ms`,
		`labelled primary, row 1: holder "pod/db-1" 2000-4000ms`,
		`took writes, row 0: holder "pod/db-0" 900-950ms`,
		`took writes, row 0: holder "pod/db-1" 2450-2500ms`,
		`controllers controller/operator/0, row 0: up "" 0-4000ms`,
		`members pod/db-0, row 0: up "primary" 200-1010ms`,
		`members pod/db-0, row 0: down "not ready" 1010-4000ms`,
		`members pod/db-1, row 0: up "replica" 200-2000ms`,
		`members pod/db-1, row 0: up "primary" 2000-4000ms`,
		`objects lease/operator, row 0: plain "" 100-4000ms`,
		`outage, row 0: failed "" 950-2450ms`,
	}, append(got, told("outage", built.Traffic.Outages)...))
}

func TestTheFailingMomentIsTheNamedEntryOrElseTheFailedStep(t *testing.T) {
	same(t, &timeline.Failure{At: 2_000_000, Event: 16}, failover(t, &verdict.Failure{Seq: 16}).Failure)
	same(t, &timeline.Failure{At: 3_500_000, Event: 21}, failover(t, &verdict.Failure{}).Failure)
	same(t, nil, failover(t, nil).Failure)
}

func TestAChangeIsPutDownToTheRequestThatMadeIt(t *testing.T) {
	ms := func(n int) time.Time { return time.UnixMilli(int64(n)) }
	change := func(at int, kind history.ChangeType) history.Entry {
		return history.Entry{At: ms(at), Change: &history.Change{Revision: 5, Type: kind, Resource: "pods", Key: history.Key{Kind: "Pod", Name: "a"}}}
	}
	request := func(from, to int, verb string, revision int64) history.Entry {
		return history.Entry{At: ms(to), Request: &history.Request{
			Verb: verb, Resource: "pods", Name: "a", Code: 200, Revision: revision, Took: ms(to).Sub(ms(from)),
		}}
	}
	for name, c := range map[string]struct {
		entries []history.Entry
		cause   *int
	}{
		"by its revision":                        {[]history.Entry{change(10, history.Updated), request(8, 11, "patch", 5)}, new(1)},
		"not a later write that changed nothing": {[]history.Entry{change(10, history.Updated), request(20, 21, "patch", 5)}, nil},
		"the first of two":                       {[]history.Entry{change(10, history.Updated), request(9, 11, "patch", 5), request(8, 12, "patch", 5)}, new(2)},
		"not a read":                             {[]history.Entry{change(10, history.Updated), request(8, 11, "get", 5)}, nil},
		"a deletion is not put down to a patch":  {[]history.Entry{request(2, 3, "patch", 4), change(10, history.Deleted)}, nil},
		"a deletion without a revision":          {[]history.Entry{change(10, history.Deleted), request(8, 11, "delete", 0)}, new(1)},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range c.entries {
				c.entries[i].Seq = i
			}
			changed := slices.IndexFunc(c.entries, func(entry history.Entry) bool { return entry.Change != nil })
			same(t, c.cause, timeline.Build(c.entries, new(logbook.Book), nil).Events[changed].Cause)
		})
	}
}

func TestEveryChangeInAHistoryOfTheReleaseHasAWriter(t *testing.T) {
	entries, err := history.ReadFile("../../../e2e/testdata/release/out/runs/lifecycle-lose-reply-create-secrets-a-key/history.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string][]string{}
	for _, event := range timeline.Build(entries, new(logbook.Book), nil).Events {
		if event.Change == nil {
			continue
		}
		if event.Writer == nil {
			t.Fatalf("entry %d has no writer", event.Seq)
		}
		same(t, event.Cause == nil, event.Writer.Inference != "")
		got[event.Lane] = slices.Compact(append(got[event.Lane], event.Writer.Name))
	}
	same(t, []string{"the step apply widget/a", "controller/operator/0"}, got["widget/a"])
	same(t, []string{"controller/operator/0", "the StatefulSet controller"}, got["statefulset/a"])
	same(t, []string{"the StatefulSet controller", "the node's scheduler", "the node's kubelet"}, got["pod/a-0"])
}

func TestThePrimaryIsReadFromAnyOperatorsLabels(t *testing.T) {
	for label, primary := range map[[2]string]bool{
		{"spilo-role", "master"}: true, {"cnpg.io/instanceRole", "primary"}: true, {"vault-active", "true"}: true,
		{"role", "replica"}: false, {"vault-active", "false"}: false, {"app", "primary"}: false,
	} {
		pod := &history.Change{Type: history.Created, Key: history.Key{Kind: "Pod"}, Labels: map[string]string{label[0]: label[1]}}
		if tracks := timeline.Build([]history.Entry{{Change: pod}}, new(logbook.Book), nil).Tracks; (len(tracks) == 1) != primary {
			t.Errorf("%s gives the tracks %v", label, tracks)
		}
	}
}

func TestWhatWasAlreadyThereHasALaneOnlyIfItChanges(t *testing.T) {
	change := func(seq int, kind history.ChangeType, name string) history.Entry {
		return history.Entry{Seq: seq, Change: &history.Change{Type: kind, Key: history.Key{Kind: "Node", Name: name}}}
	}
	built := timeline.Build([]history.Entry{
		change(0, history.Existing, "idle"), change(1, history.Existing, "drained"), change(2, history.Updated, "drained"),
	}, new(logbook.Book), nil)
	same(t, []int{1, 2, 2}, []int{len(built.Lanes), len(built.Events), len(built.Objects)})
	same(t, "node/drained", built.Lanes[0].Name)
}
