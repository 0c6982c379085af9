package explore

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestMinimiseEndsWithASetFromWhichNothingCanBeTaken(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 500 {
		size := 1 + random.IntN(40)
		// It fails if it has all of either of two causes.
		causes := [][]int{random.Perm(size)[:random.IntN(min(size, 4)+1)], random.Perm(size)[:1+random.IntN(min(size, 4))]}
		fails := func(set []int) bool {
			return slices.ContainsFunc(causes, func(cause []int) bool {
				return !slices.ContainsFunc(cause, func(member int) bool { return !slices.Contains(set, member) })
			})
		}
		found := minimise(slices.Sorted(slices.Values(random.Perm(size))), func(candidates [][]int) (failed []bool) {
			for _, candidate := range candidates {
				failed = append(failed, fails(candidate))
			}
			return failed
		})
		least := found[len(found)-1]
		if !fails(least) {
			t.Fatalf("causes %v: %v does not fail", causes, least)
		}
		for i := range least {
			if fails(slices.Delete(slices.Clone(least), i, i+1)) {
				t.Fatalf("causes %v: %v fails without %d", causes, least, least[i])
			}
		}
	}
}

func summaries(steps []scenario.Step) (lines []string) {
	for _, step := range steps {
		lines = append(lines, step.Action.Preview().String())
	}
	return lines
}

func TestAFaultIsTakenAwayWithTheStepsThatEndIt(t *testing.T) {
	s := load(t, "start: controller/operator", "freeze: pod/a", "stop: pod/b", "inject: error, name: e", "resume: pod/a", "start: pod/b", "heal: e", "heal: all", expect)
	shrinker := &shrinker{job: batch.Job{Scenario: s}, steps: s.Steps}
	for _, c := range []struct {
		kept []int
		want []string
	}{
		{nil, []string{"start controller/operator", "expect widget/a"}},
		{[]int{2}, []string{"start controller/operator", "stop pod/b", "start pod/b", "heal all", "expect widget/a"}},
		{[]int{1, 3}, []string{"start controller/operator", "freeze pod/a", "inject error", "resume pod/a", "heal e", "heal all", "expect widget/a"}},
	} {
		smaller, err := shrinker.with(c.kept)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, summaries(smaller.Steps)); diff != "" {
			t.Errorf("with %v (-want +got):\n%s", c.kept, diff)
		}
	}
}

func TestChaosIsWrittenOutAsItWasPicked(t *testing.T) {
	s := load(t, "chaos: [{kill: pod, pick: 1}, {unready: pod}, {inject: error}], for: 2s")
	faults := s.Steps[0].Action.Preview().(*scenario.Chaos).Faults
	var entries []history.Entry
	at := func(milliseconds int, entry history.Entry) {
		entry.At = time.UnixMilli(int64(milliseconds))
		entries = append(entries, entry)
	}
	fault := func(id, item int, phase history.Phase, party history.Party) history.Entry {
		return history.Entry{Fault: &history.Fault{ID: id, Phase: phase, Parties: []history.Party{party}, Position: faults[item].Position}}
	}
	at(0, history.Entry{Step: &history.Step{Phase: history.Began}})
	at(1, fault(1, 0, history.Began, "pod/a-1"))
	at(2, fault(1, 0, history.Ended, "pod/a-1"))
	at(500, fault(2, 0, history.Began, "pod/a-0"))
	at(1000, fault(3, 1, history.Began, "pod/a-0"))
	at(1001, fault(4, 1, history.Began, "pod/a-1"))
	at(1500, fault(3, 1, history.Ended, "pod/a-0"))
	at(1501, fault(4, 1, history.Ended, "pod/a-1"))
	at(1502, fault(5, 2, history.Began, "controller/operator/0"))
	at(2000, history.Entry{Step: &history.Step{Phase: history.Ended}})

	steps, err := unroll(s, entries)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"kill pod/a-1", "sleep 500ms", "kill pod/a-0", "sleep 500ms", "unready pod", "sleep 500ms", "heal chaos-0-3", "sleep 500ms"}
	if diff := cmp.Diff(want, summaries(steps)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	smaller, err := (&shrinker{job: batch.Job{Scenario: s}, steps: steps}).with([]int{2})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"sleep 500ms", "kill pod/a-0", "sleep 1.5s"}, summaries(smaller.Steps)); diff != "" {
		t.Errorf("with one fault (-want +got):\n%s", diff)
	}
}
