package explore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// everything is a baseline in which each planner finds something to do. A new one may need more lines.
const everything = `
	watch widget
	watch configmap
	create lease lock
	create configmap settings
	get configmap settings
	--
	user create widget a
	user create pod db-0
	get configmap part
	exec pod/exec db-0
	create configmap part
	update widget a
	--
	user delete widget a
	delete configmap part
	--
	user create widget a
	create configmap part`

// plannedFrom is planned for a script whose first part comes before the first step.
func plannedFrom(t *testing.T, script string, steps ...string) (*exploredScenario, *trace) {
	t.Helper()
	s := newExploredScenario(&batch.Batch{Pool: &runner.Pool{}}, batch.Job{Scenario: load(t, steps...), Name: "s"}, DefaultPatience)
	s.crds = []*apiextensionsv1.CustomResourceDefinition{{}}
	const widgets = `{metadata: {name: widgets.example.com}, spec: {group: example.com, names: {kind: Widget, plural: widgets},
		versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {type: integer, minimum: 1}}}}}}}]}}`
	if err := yaml.Unmarshal([]byte(widgets), s.crds[0]); err != nil {
		t.Fatal(err)
	}
	var baselines []*baseline
	for i := range baselineCount {
		b := recorded(t, i, script)
		b.bounds, b.snapshots, b.took = b.bounds[1:], b.snapshots[1:], make([]time.Duration, len(steps))
		baselines = append(baselines, b)
	}
	s.learn(baselines)
	s.plans(baselines)
	return s, s.read(baselines[0])
}

var recreating = []string{apply, expect, "delete: widget/a", apply, expect}

func TestEveryPlannerMakesCompletePlansInEachOfItsFamilies(t *testing.T) {
	s, r := plannedFrom(t, everything, recreating...)
	labels := map[string]bool{}
	for _, planner := range planners {
		t.Run(fmt.Sprintf("%T", planner), func(t *testing.T) {
			var families []string
			for _, p := range planner.plans(s, r) {
				families = appendNew(families, p.fault.family())
				wantComplete(t, p)
				if labels[p.label()] {
					t.Errorf("two findings could be named %q", p.label())
				}
				labels[p.label()] = true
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
	isPlanted := func(op scriptOp) bool { return op.planted }
	first := slices.IndexFunc(ops, func(op scriptOp) bool { return op.own < 0 && op.span == nil })
	d, err := p.draft(&symptom{at: len(ops) - 1, from: -1}, nil)
	var text []byte
	if err == nil {
		text, err = d.faulty.Encode(".")
	}
	if err == nil {
		_, err = scenario.Parse(text, source.Position{File: "finding.yaml"}, scenario.Options{})
	}
	for what, has := range map[string]bool{
		"a kind":                                  p.fault.kind() != "",
		"an effect":                               p.fault.effects() != 0,
		"a sentence":                              p.fault.tell(p) != "",
		"a priority":                              p.priority != 0,
		"a client that can have it":               p.scenario.canInject(p),
		"a comparable fault":                      reflect.TypeOf(p.fault).Comparable() && reflect.TypeOf(p.fault).Kind() != reflect.Pointer,
		"a step of its own":                       slices.ContainsFunc(ops, isPlanted),
		"a control without that":                  !slices.ContainsFunc(ops.control(), isPlanted),
		"a checkpoint after it":                   slices.ContainsFunc(ops, func(op scriptOp) bool { return op.endsFault }),
		"its true first stage":                    len(slices.DeleteFunc(slices.Clone(ops[:first]), func(op scriptOp) bool { return !isCheckpoint(op) })) == p.firstStage(),
		fmt.Sprint("a finding that loads: ", err): err == nil,
	} {
		if !has {
			t.Errorf("%s lacks %s", p, what)
		}
	}
}

// outline gives the verbs of the runs with a plan's fault and without, with a bar for each checkpoint.
func outline(t *testing.T, p *plan) (faulty, control string) {
	t.Helper()
	ops, err := p.script(p.duration(), nil)
	if err != nil {
		t.Fatal(err)
	}
	verbs := func(ops script) string {
		var words []string
		for _, op := range ops {
			if op.cast != controlOnly {
				words = append(words, map[bool]string{false: op.step.Verb, true: map[bool]string{false: "|", true: "~"}[op.rest]}[op.span != nil])
			}
		}
		return strings.Join(words, " ")
	}
	return verbs(ops), verbs(ops.control())
}

func TestEachActComesAtItsMomentAndTheControlTakesItsTime(t *testing.T) {
	s, r := plannedFrom(t, everything, recreating...)
	const whole = "apply expect | delete | apply expect |"
	want := map[string][2]string{
		"conflict on update widgets a at line 1":                       {"inject apply await patch patch heal expect | delete | apply expect |", whole},
		"outage before delete configmaps part at line 3":               {"apply expect | inject delete await inject heal absent | apply expect |", whole},
		"delete before create configmaps part at line 1":               {"inject apply await delete heal absent |", "apply expect | delete |"},
		"delete and create before create configmaps part at line 1":    {"inject apply await delete absent apply heal expect |", whole},
		"leader deposed before delete configmaps part at line 3":       {"apply expect | inject delete await freeze delete expect absent | apply expect | heal heal |", whole + " |"},
		"crash-after on create configmaps settings at the first start": {"inject start await ~ " + whole, whole},
		"Widget spec.size = 2 and back after line 1":                   {"apply expect | patch ~ patch |", "apply expect | |"},
		"configmap/part deleted by hand after line 1":                  {"apply expect | delete |", "apply expect | |"},
	}
	for _, planner := range planners {
		for _, p := range planner.plans(s, r) {
			if expected, isWanted := want[p.label()]; isWanted {
				if faulty, control := outline(t, p); [2]string{faulty, control} != expected {
					t.Errorf("%s:\ngot  %q\nwant %q", p, [2]string{faulty, control}, expected)
				}
				delete(want, p.label())
			}
		}
	}
	for label := range want {
		t.Errorf("nothing is planned as %q", label)
	}
}

func TestASecondFaultHitsOnlyWhatTheFirstHasLedTo(t *testing.T) {
	s, r := plannedFrom(t, everything, recreating...)
	first := writePlanner{}.plans(s, r)[1]
	recovery := write{Request: &history.Request{Verb: "delete", Resource: "secrets"}, client: "operator", glob: "half-made"}
	pairs := pairsOf(first, []write{recovery})
	if len(pairs) != 2 || pairs[0].label() != "error on create configmaps part at line 1 then crash-after on delete secrets half-made" || !pairs[0].has(restartsClient) {
		t.Fatalf("got %v", pairs)
	}
	if faulty, _ := outline(t, pairs[0]); !strings.HasPrefix(faulty, "inject inject apply") || pairsOf(pairs[0], []write{recovery}) != nil || pairsOf(first, nil) != nil {
		t.Errorf("its script is %q", faulty)
	}
}

func TestOnlyAFaultThatThePlantedStepBeganIsThePlans(t *testing.T) {
	a, p := newActivity("ns", nil, nil), &planting{step: load(t, "kill: controller/operator, down: 1s").Steps[0]}
	var entries []history.Entry
	observe := func(id int, phase history.Phase, line int) {
		t.Helper()
		entry := history.Entry{Fault: &history.Fault{ID: id, Phase: phase, Kind: "kill", Parties: []history.Party{"controller/operator/0"}, Position: source.Position{Line: line}}}
		entries = append(entries, entry)
		if err := a.observe(entry); err != nil {
			t.Fatal(err)
		}
	}
	if observe(1, history.Began, 0); a.disturbed || p.open > 0 {
		t.Error("a fault without a line counts as planted")
	}
	a.planting = p
	observe(2, history.Began, 7)
	a.planting = nil
	if observe(1, history.Ended, 0); !a.disturbed || p.open != 1 {
		t.Error("the planted fault is not in force")
	}
	if observe(2, history.Ended, 7); p.open > 0 {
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
		if (Options{}).wants(p) && p.has(costly) {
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

func TestNoPodIsKilledThatTheUserWantsNeverRestarted(t *testing.T) {
	for policy, want := range map[string]bool{"Always": true, "Never": false} {
		s, r := plannedFrom(t, "--\ncreate pod a", "apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {restartPolicy: "+policy+"}}", expect)
		if got := len(podPlanner{}.plans(s, r)) > 0; got != want {
			t.Errorf("with %s, a pod is killed: %v", policy, got)
		}
	}
}

func TestAnOwnerHasFinishedOnlyIfItSaysSo(t *testing.T) {
	changed := func(kind, name, object string) change {
		return change{Change: &history.Change{Key: history.Key{Kind: kind, Name: name}, Object: []byte(object)}}
	}
	part := changed("Service", "a", `{"metadata":{"ownerReferences":[{"kind":"Widget","name":"a"}]}}`)
	other := changed("Widget", "b", `{"status":{"phase":"Completed"}}`)
	for status, want := range map[string]bool{
		`{"phase":"Succeeded"}`: true, `{"conditions":[{"type":"Completed","status":"True"}]}`: true,
		`{"phase":"Running"}`: false, `{"conditions":[{"type":"Completed","status":"False"},{"type":"Ready","status":"True"}]}`: false, `"up"`: false,
	} {
		owner := changed("Widget", "a", `{"status":`+status+`}`)
		if got := hasFinishedOwner(part, map[history.Key]change{part.Key: part, owner.Key: owner, other.Key: other}); got != want {
			t.Errorf("%s: got %v", status, got)
		}
	}
}

func TestAMaskedFieldGetsNoValues(t *testing.T) {
	s, r := plannedFrom(t, everything, recreating...)
	unmasked := len(specPlanner{}.plans(s, r))
	s.masks = check.NewMasks("Widget:spec.size")
	if masked := len(specPlanner{}.plans(s, r)); unmasked == 0 || masked > 0 {
		t.Errorf("%d plans, and %d with the mask", unmasked, masked)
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
