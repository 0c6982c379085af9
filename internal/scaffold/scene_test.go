package scaffold

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestAStatusIsJudgedByItsWords(t *testing.T) {
	for status, want := range map[string]health{
		`{}`:                                silent,
		`{replicas: 3, lastError: failed}`:  silent,
		`{phase: Running}`:                  healthy,
		`{phase: Cluster in healthy state}`: healthy,
		`{published: true}`:                 healthy,
		`{ready: false}`:                    waiting,
		`{phase: NotReady}`:                 waiting,
		`{state: Unavailable}`:              waiting,
		`{phase: Setting up primary}`:       waiting,
		`{phase: resources-created}`:        waiting,
		`{ClusterStatus: CreateFailed}`:     failed,
		`{phase: Unhealthy}`:                failed,

		`{conditions: [{type: Ready, status: "True"}]}`:                                       healthy,
		`{conditions: [{type: Ready, status: "True"}, {type: BackupReady, status: "False"}]}`: healthy,
		`{conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "False"}]}`:    healthy,
		`{conditions: [{type: Ready, status: "True"}, {type: NoErrors, status: "True"}]}`:     healthy,
		`{conditions: [{type: Ready, status: Unknown}]}`:                                      waiting,
		`{conditions: [{type: AllReplicasReady, status: "False"}]}`:                           waiting,
		`{conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "True"}]}`:     failed,
		`{conditions: [{type: Completed, status: "True", reason: Failed}]}`:                   failed,
		`{conditions: [{type: Synced, status: "False", reason: DecryptionError}]}`:            failed,

		`{conditions: [{type: ReconcileSuccess, status: "True"}, {type: Available, status: "False", message: the current state is Lost}]}`: failed,
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte("status: "+status), &object); err != nil {
			t.Fatal(err)
		}
		if got := healthOf(statementsOf(object)); got != want {
			t.Errorf("%s: got health %d, want %d", status, got, want)
		}
	}
}

func TestASampleIsUpOnlyIfItsPodsAndItsStatusAgree(t *testing.T) {
	pod := func(ready corev1.ConditionStatus) []*corev1.Pod {
		return []*corev1.Pod{{
			Spec:   corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}}
	}
	says := func(h health) []statement { return []statement{{health: h}} }
	for name, test := range map[string]struct {
		scene
		want outcome
	}{
		"well, with ready pods":   {scene{present: true, hasStatus: true, statements: says(healthy), pods: pod("True")}, up},
		"silent, with ready pods": {scene{present: true, pods: pod("True")}, up},
		"well, with unready pods": {scene{present: true, hasStatus: true, statements: says(healthy), pods: pod("False")}, hollow},
		"failed, with ready pods": {scene{present: true, hasStatus: true, statements: says(failed), pods: pod("True")}, hollow},
		"well, with a stuck pod":  {scene{present: true, hasStatus: true, statements: says(healthy), stuck: []string{"pod/a"}}, dead},
		"waiting, with no pods":   {scene{present: true, hasStatus: true, statements: says(waiting)}, dead},
		"deleted":                 {scene{}, dead},
		"untouched":               {scene{present: true}, idle},
	} {
		if got := test.outcome(); got != test.want {
			t.Errorf("%s: got outcome %d, want %d", name, got, test.want)
		}
	}
}
