package explore

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// A new planner that finds nothing to do in `recreation` needs more lines there.
func TestEveryPlannerMakesCompletePlansInEachOfItsFamilies(t *testing.T) {
	script := "user create pod db-0" + recreation
	s := planned(t, load(t, apply, expect, "delete: widget/a", apply, expect), script)[0].scenario
	r := s.read(recorded(t, 0, script))
	for _, planner := range planners {
		t.Run(fmt.Sprintf("%T", planner), func(t *testing.T) {
			var families []string
			for _, p := range planner.plans(s, r) {
				families = appendNew(families, p.fault.family())
				wantComplete(t, p)
			}
			if got, want := slices.Sorted(slices.Values(families)), slices.Sorted(slices.Values(planner.families())); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("its plans are in the families %q, and it declares %q", got, want)
			}
		})
	}
}

func wantComplete(t *testing.T, p *plan) {
	t.Helper()
	ops, err := p.script(p.duration(), nil)
	if err != nil {
		t.Fatalf("%s: %v", p, err)
	}
	planted := slices.DeleteFunc(slices.Clone(ops), func(op scriptOp) bool { return !op.planted })
	for what, has := range map[string]bool{
		"a kind":                    p.fault.kind() != "",
		"an effect":                 p.fault.effects() != 0,
		"a description":             p.fault.describe(p) != "",
		"a priority":                p.priority != 0,
		"a client that can have it": p.scenario.canInject(p),
		"a comparable fault":        reflect.TypeOf(p.fault).Comparable() && reflect.TypeOf(p.fault).Kind() != reflect.Pointer,
		"one planted step to heal":  len(planted) == 1 && planted[0].step.Name == plantedName,
		"a checkpoint after it":     slices.ContainsFunc(ops, func(op scriptOp) bool { return op.endsFault }),
		"an event that fires it":    p.fault.fires(&history.Fault{Phase: history.Began}) || p.fault.fires(&history.Fault{Phase: history.Fired}),
	} {
		if !has {
			t.Errorf("%s lacks %s", p, what)
		}
	}
}

func TestOnlyAFaultThatThePlantedStepBeganIsThePlans(t *testing.T) {
	a, p := newActivity("ns", nil, nil), &plan{fault: downtimeFault{}, client: "operator"}
	var entries []history.Entry
	observe := func(id int, phase history.Phase, line int) {
		t.Helper()
		entry := history.Entry{Fault: &history.Fault{ID: id, Phase: phase, Kind: "kill", Parties: []history.Party{"controller/operator/0"}, Position: source.Position{Line: line}}}
		entries = append(entries, entry)
		if err := a.observe(entry); err != nil {
			t.Fatal(err)
		}
	}
	if observe(1, history.Began, 0); a.fired || a.inForce {
		t.Error("a fault without a line counts as planted")
	}
	a.planting = p
	observe(2, history.Began, 7)
	a.planting = nil
	if observe(1, history.Ended, 0); !a.fired || !a.inForce {
		t.Error("the planted fault is not in force")
	}
	if observe(2, history.Ended, 7); a.inForce {
		t.Error("the planted fault has not ended")
	}
	if diff := cmp.Diff([]string{"> operator is killed, and stays down", "> the fault ends"}, narrate(entries, a.planted)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPodsFailAtEachCheckpointAndDuringWritesButOnlyOnRequest(t *testing.T) {
	s := load(t, apply, expect, patch, expect, "run: [date]", expect)
	var got []string
	for _, p := range planned(t, s, "user create pod db-0\n--\nuser create pod db-1\n--\nuser delete pod db-0") {
		if (Options{}).wants(p) && p.has(hitsPods) {
			t.Errorf("%s is planned by default", p)
		}
		if (Options{Faults: []string{powerCut}}).wants(p) {
			got = append(got, p.String())
		}
	}
	want := []string{
		"pod/db-1: power-cut, after run date (line 5)",
		"pod/*: power-cut, after patch widget/a (line 3)", "pod/db-0: power-cut, after patch widget/a (line 3)", "pod/db-1: power-cut, after patch widget/a (line 3)",
		"pod/db-0: power-cut, at patch widget/a (line 3)",
		"pod/db-0: power-cut, after apply widget/a (line 1)",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnUpgradeComesAtEachCheckpointAndAfterEachWriteButOnlyOnRequest(t *testing.T) {
	plansOf := func(steps ...string) (plans []string) {
		for _, p := range planned(t, load(t, steps...), "create secret a\ncreate service a\n--\nupdate service a") {
			if (Options{}).wants(p) && p.has(changesVersion) {
				t.Errorf("%s is planned by default", p)
			}
			if (Options{Faults: []string{upgrade}}).wants(p) {
				plans = append(plans, p.String())
			}
		}
		return plans
	}
	want := []string{
		"upgrade from old, after apply widget/a (line 1)", "upgrade from old, after patch widget/a (line 3)",
		"upgrade from old after create secrets a, at apply widget/a (line 1)", "upgrade from old after create services a, at apply widget/a (line 1)",
		"upgrade from old after update services a, at patch widget/a (line 3)",
	}
	if diff := cmp.Diff(want, plansOf(apply, expect, patch, expect)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := plansOf(apply, expect, "upgrade: old", expect); got != nil {
		t.Errorf("a scenario with an upgrade of its own gets %q", got)
	}
}
