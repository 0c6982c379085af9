package explore

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/history"
)

func TestALoopIsToldFromATimerWhateverTheLoad(t *testing.T) {
	const ms = time.Millisecond
	loop := slices.Repeat([]time.Duration{3 * ms}, 10)
	for name, c := range map[string]struct {
		// gaps come before the writes, each of which takes took, and silence after the last.
		gaps          []time.Duration
		took, silence time.Duration
		want          bool
	}{
		"a loop":                        {gaps: loop, took: 5 * ms, want: true},
		"a loop on a slow API server":   {gaps: loop[:4], took: 300 * ms, want: true},
		"a loop that was held up once":  {gaps: slices.Concat(loop, []time.Duration{1500 * ms}), took: 5 * ms, want: true},
		"a loop that is held up now":    {gaps: loop, took: 5 * ms, silence: 1500 * ms, want: true},
		"a loop that has ended":         {gaps: loop, took: 5 * ms, silence: 2 * time.Second},
		"a timer":                       {gaps: slices.Repeat([]time.Duration{70 * ms}, 20), took: 5 * ms},
		"a timer on a slow API server":  {gaps: slices.Repeat([]time.Duration{70 * ms}, 5), took: 300 * ms},
		"a timer that writes in bursts": {gaps: slices.Repeat([]time.Duration{500 * ms, 3 * ms, 3 * ms, 3 * ms, 3 * ms}, int(hotLoopLimit/(500*ms))), took: 5 * ms},
	} {
		a, now, revision := newActivity("ns", nil, nil), time.Unix(0, 0), int64(0)
		write := func(how history.ChangeType) {
			now, revision = now.Add(c.took), revision+1
			object := fmt.Appendf(nil, `{"kind":"Widget","metadata":{"name":"a"},"status":{"at":%q}}`, time.Unix(revision, 0).Format(time.RFC3339))
			for _, entry := range []history.Entry{
				{At: now, Change: &history.Change{Revision: revision, Type: how, Key: history.Key{Kind: "Widget", Namespace: "ns", Name: "a"}, Object: object}},
				{At: now, Request: &history.Request{Party: "controller/op/0", Verb: "update", Resource: "widgets", Name: "a", Code: 200, Revision: revision, Took: c.took}},
			} {
				if err := a.observe(entry); err != nil {
					t.Fatal(err)
				}
			}
		}
		write(history.Created)
		for _, gap := range c.gaps {
			now = now.Add(gap)
			write(history.Updated)
		}
		if got := a.inHotLoop(now.Add(c.silence)); got != c.want {
			t.Errorf("%s: hot is %t", name, got)
		}
	}
}

func TestAnExitCountsOnceThePlansFaultHasBegunThoughItHasNotFired(t *testing.T) {
	a := newActivity("ns", nil, nil)
	exit := history.Entry{Process: &history.Process{Party: "controller/operator/0", Phase: history.Ended, Spontaneous: true}}
	if err := a.observe(exit); err != nil || a.disturbed {
		t.Fatalf("before the fault: disturbed %v, %v", a.disturbed, err)
	}
	a.planted[1] = &planting{}
	if err := a.observe(exit); err != nil || !a.disturbed {
		t.Errorf("after it: disturbed %v, %v", a.disturbed, err)
	}
}
