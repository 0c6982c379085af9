package outcome_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/explore/outcome"
)

func learnt(t *testing.T, script string) *outcome.Oracle {
	return outcome.Learn([][]*outcome.Snapshot{play(t, 0, script).snapshots, play(t, 1, script).snapshots, play(t, 2, script).snapshots}, nil)
}

func last(t *testing.T, script string) *outcome.Snapshot {
	snapshots := play(t, 3, script).snapshots
	return snapshots[len(snapshots)-1]
}

const usual = "Widget/a {status: {phase: Up}}\nConfigMap/a {data: {mode: slow}, metadata: {annotations: {edits: '1'}}}\n"

func TestOnlyWhatAValueBroughtAboutMustGoWithIt(t *testing.T) {
	const changed = usual + "ConfigMap/a {data: {mode: fast}, metadata: {annotations: {edits: '2'}}}\nDeployment/extra {}\nPersistentVolumeClaim/more {}\n"
	const restored = "ConfigMap/a {data: {mode: slow}, metadata: {annotations: {edits: '3', at: '$T'}}}\n"
	for back, want := range map[string][]string{
		restored + "-Deployment/extra":                                              nil,
		restored + "-Deployment/extra\nConfigMap/a {data: {mode: slow, late: yet}}": {`configmap/a data.late: want nothing, got "yet"`},
		restored: {"deployment/extra is left over"},
		"-Deployment/extra\nConfigMap/a {data: {mode: fast}, metadata: {annotations: {edits: '3'}}}": {`configmap/a data.mode: want "slow", got "fast"`},
		restored + "-Deployment/extra\nWidget/a {status: {phase: Failed, last: fast}}":               {`widget/a status.phase: want "Up", got "Failed"`},
	} {
		now := last(t, changed+back)
		if got := texts(learnt(t, usual).Compare(outcome.Span{From: 1, To: 1, Undone: last(t, changed)}, now, now)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", back, got, want)
		}
	}
}

func TestUndoingAnEditMayTakeOutWhatTheControllerHadFilledIn(t *testing.T) {
	oracle := learnt(t, "Widget/a {spec: {size: 1, policy: Always}}\nWidget/child {spec: {size: 1, policy: Always}}")
	for back, want := range map[string][]string{
		"Widget/a {spec: {size: 1}}\nWidget/child {spec: {size: 1, policy: Always}}":                nil,
		"Widget/a {spec: {size: 1, policy: Never}}\nWidget/child {spec: {size: 1, policy: Always}}": {`widget/a spec.policy: want "Always", got "Never"`},
		"Widget/a {spec: {size: 1, policy: Always}}\nWidget/child {spec: {size: 1}}":                {`widget/child spec.policy: want "Always", got nothing`},
	} {
		now := last(t, back)
		if got := texts(oracle.Compare(outcome.Span{From: 1, To: 1, Undone: now, Edited: "widgets.example.com/a"}, now, now)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", back, got, want)
		}
	}
}

func TestAnEditMustDoWhatACreationDoes(t *testing.T) {
	const fast = "ConfigMap/a {data: {mode: fast}, metadata: {annotations: {edits: '1'}}}\n"
	effect := learnt(t, usual).EffectOf(1, []*outcome.Snapshot{last(t, usual+fast+"Deployment/extra {}")})
	for edited, want := range map[string][]string{
		"ConfigMap/a {data: {mode: fast}, metadata: {annotations: {edits: '2'}}}\nDeployment/extra {}": nil,
		"Deployment/extra {}": {`configmap/a data.mode: want "fast", got "slow"`},
		fast:                  {"deployment/*: want 1, got 0"},
	} {
		if got := texts(effect.Missed(last(t, usual+edited))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", edited, got, want)
		}
	}
	const resource = "widgets.example.com/a"
	if effect.IsNone(resource) || !learnt(t, usual).EffectOf(1, []*outcome.Snapshot{last(t, usual+"Widget/a {spec: {x: 1}, status: {phase: Up}}")}).IsNone(resource) {
		t.Error("an effect is what changes beyond the resource's own spec")
	}
}

func TestANewStorageClassMustReachTheTemplateAndNotTheClaims(t *testing.T) {
	set := func(class string) string {
		return "StatefulSet/a {spec: {volumeClaimTemplates: [{spec: {storageClassName: " + class + "}}]}}\n"
	}
	claim := func(class string) string {
		return "PersistentVolumeClaim/a-0 {spec: {storageClassName: " + class + "}}\n"
	}
	effect := learnt(t, set("slow")+claim("slow")).EffectOf(1, []*outcome.Snapshot{last(t, set("fast")+claim("fast"))})
	if got := texts(effect.Missed(last(t, set("fast")+claim("slow")))); got != nil {
		t.Errorf("with the new class in the template: %q", got)
	}
	if got := texts(effect.Missed(last(t, set("slow")+claim("slow")))); len(got) != 1 || !strings.HasPrefix(got[0], "statefulset/a spec.volumeClaimTemplates") {
		t.Errorf("with the old one: %q", got)
	}
}

func TestWhatWasTamperedWithMustBeRepairedAndTheRestMayMove(t *testing.T) {
	span := outcome.Span{From: 1, To: 1, Tampered: &outcome.Tampered{Resource: "configmaps", Name: "a"}}
	for after, want := range map[string][]string{
		"-ConfigMap/a\nConfigMap/a {data: {mode: slow}}\nWidget/a {status: {phase: Up, repairs: 1}}": nil,
		"-ConfigMap/a":                      {"configmap/a is missing"},
		"ConfigMap/a {data: {mode: other}}": {`configmap/a data.mode: want "slow", got "other"`},
	} {
		if got := texts(learnt(t, usual).Compare(span, last(t, usual), last(t, usual+after))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}

func TestOnlyAClaimThatAnOldViewHasBroughtBackMayStay(t *testing.T) {
	const claim = "PersistentVolumeClaim/a-0 {}"
	span, oracle := outcome.Span{From: 1, To: 1, Stale: true, Restarted: true}, learnt(t, usual)
	if got := texts(oracle.Compare(span, last(t, usual), last(t, usual+claim))); got != nil {
		t.Errorf("one that the old view led to: %q", got)
	}
	if got := texts(oracle.Compare(span, last(t, usual+claim), last(t, usual+claim))); !slices.Equal(got, []string{"persistentvolumeclaim/a-0 is left over"}) {
		t.Errorf("one that was there before: %q", got)
	}
}

func TestPodsThatOutliveAResourceAreAsItsInterruptedWorkLeftThem(t *testing.T) {
	oracle := learnt(t, "Widget/a {}\nPod/web "+ofASet("v1", "True")+"\n--\n-Widget/a")
	asleep := play(t, 3, "Pod/web "+ofASet("v1", "False")).snapshots
	for gone, want := range map[int][]string{2: nil, 0: {"ready pods: want 1, got 0"}} {
		if got := texts(oracle.Compare(outcome.Span{To: 2, Gone: gone}, asleep[0], asleep[1])); !slices.Equal(got, want) {
			t.Errorf("with Gone %d: got %q, want %q", gone, got, want)
		}
	}
}

func TestAControllerMayWaitOnlyForPodsThatTheBaselinesLeaveUnready(t *testing.T) {
	first, second := "Pod/a-0 "+ofASet("v1", "False")+"\n", "Pod/a-1 "+ofASet("v1", "False")+"\n"
	unready, ready := learnt(t, first+second), learnt(t, strings.ReplaceAll(first+second, "False", "True"))
	if !unready.RestsUnready(1) || ready.RestsUnready(1) || ready.AwaitsFirstPods(1, last(t, first)) {
		t.Error("it goes by something other than the baselines' pods")
	}
	for script, want := range map[string]bool{first: true, first + second: false, "Widget/a {}": false} {
		if got := unready.AwaitsFirstPods(1, last(t, script)); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

func TestAControllerMayObjectInItsStatus(t *testing.T) {
	for status, want := range map[string]bool{
		"error: it is immutable": true, "conditions: [{type: Degraded, status: 'True'}]": true,
		"error: ''": false, "conditions: [{type: Degraded, status: 'False'}]": false, "size: 2": false,
	} {
		if got := learnt(t, usual).ReportsFailure(1, last(t, usual+"Widget/a {status: {"+status+"}}")); got != want {
			t.Errorf("%s: got %v", status, got)
		}
	}
}

func TestADeletionInMidOperationMayLeaveOnlyWhatAnyDeletionDoes(t *testing.T) {
	oracle := learnt(t, "Widget/a {}\nConfigMap/a {}\nSecret/kept {}\nPersistentVolumeClaim/a-0 {}\n--\n-Widget/a\n-ConfigMap/a")
	for left, want := range map[string][]string{"PersistentVolumeClaim/a-1 {}": nil, "ConfigMap/a {}": {"configmap/a is left over"}} {
		snapshots := play(t, 3, left).snapshots
		if got := texts(oracle.Compare(outcome.Span{To: 2, Gone: 2}, snapshots[0], snapshots[1])); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", left, got, want)
		}
	}
}
