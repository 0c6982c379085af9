package check_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// period begins after the lines of before. An object that is not there yet is created.
func period(t *testing.T, before, after []string) check.Period {
	t.Helper()
	entries := written(t, append(before[:len(before):len(before)], after...)...)
	uids := map[history.Key]string{}
	for _, entry := range entries[1:] {
		change := entry.Change
		if uids[change.Key] == "" {
			uids[change.Key], change.Type = strconv.Itoa(entry.Seq), history.Created
		}
		if change.UID = uids[change.Key]; change.Type == history.Deleted {
			delete(uids, change.Key)
		}
		if change.Kind == "StatefulSet" {
			change.Group = "apps"
		}
	}
	return check.Period{Namespace: "ns", Kinds: kinds{}, Entries: entries, From: len(before) + 1, Since: "then"}
}

func TestUnchangedShowsEachFieldThatChanged(t *testing.T) {
	file := strings.Repeat(`setting = the same as ever\n`, 6)
	before := []string{
		"ConfigMap/a {data: {k: '1'}}", "Secret/s {data: {key: b2xk}}", "Pod/p {env: [{name: A, value: a}, {name: B, value: b}]}",
		`ConfigMap/file {data: {conf: "` + file + `size = 1"}}`, "ConfigMap/own {labels: {" + history.HarnessLabel + ": 'true'}}",
	}
	const one = "fail: 1 object changed since then | "
	for _, c := range []struct {
		ref, ignore string
		after       []string
		want        string
	}{
		{"all", "", nil, "pass"},
		{"all", "", []string{"ConfigMap/a {data: {k: '1'}, metadata: {generation: 2}}", "Event/e", "-ConfigMap/own"}, "pass"},
		{"pod", "", []string{"-ConfigMap/a"}, "pass"},
		{"cm/file", "", []string{"-ConfigMap/a"}, "pass"},
		{"all", "ConfigMap:metadata.labels.v", []string{"ConfigMap/a {data: {k: '1'}, metadata: {labels: {v: '2'}}}"}, "pass"},
		{"all", "configmap:*", []string{"ConfigMap/b"}, "pass"},
		{"cm/b", "", nil, "error: there has been no such object since then"},
		{"cm", "ConfigMap:*", nil, "error: there has been no such object since then"},
		{"cm", "ConfigMap:data.key", []string{"ConfigMap/a {data: {k: '2'}}"}, one + `configmap/a was changed |   data.k: "1" -> "2"`},
		{"cm", "", []string{"ConfigMap/a", "ConfigMap/a {data: {k: '1'}}"}, one + "configmap/a was changed |   data.k: changed, and changed back"},
		{"cm", "", []string{"-ConfigMap/a", "ConfigMap/a {data: {k: '1'}}"}, one + "configmap/a was deleted and created"},
		{"all", "", []string{"ConfigMap/b"}, one + "configmap/b was created"},
		{"all", "", []string{"Secret/s {data: {key: bmV3}}"}, one + "secret/s was changed |   data.key: changed"},
		{"all", "", []string{"Pod/p {env: [{name: B, value: b}, {name: A, value: c}]}"}, one + `pod/p was changed |   env: ["A","B"] -> ["B","A"] |   env[name=A].value: "a" -> "c"`},
		{"all", "", []string{`ConfigMap/file {data: {conf: "` + file + `size = 2"}}`}, one + `configmap/file was changed |   data.conf: 7 lines, with "size = 1" -> 7 lines, with "size = 2"`},
	} {
		ref, err := scenario.ParseRef(c.ref)
		if err != nil {
			t.Fatal(err)
		}
		if got := outcome(period(t, before, c.after).Unchanged(ref, check.NewMasks(strings.Fields(c.ignore)...))); got != c.want {
			t.Errorf("%s after %q:\n got %s\nwant %s", c.ref, c.after, got, c.want)
		}
	}
}

func TestARestartIsADeletionOrAContainerThatStartsAgain(t *testing.T) {
	const running = "Pod/p {status: {containerStatuses: [{name: main, restartCount: 1}]}}"
	before := []string{running, "Pod/done {status: {phase: Succeeded}}", "StatefulSet/s {spec: {replicas: 1, template: {image: a}}}"}
	const one = "fail: 1 of 1 pod restarted since then | "
	for want, after := range map[string][]string{
		"pass":                    {"Pod/p {metadata: {labels: {a: b}}, status: {containerStatuses: [{name: main, restartCount: 1}]}}", "-Pod/done", "Pod/new", "-Pod/new"},
		one + "pod/p was deleted": {"Pod/p {metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}"},
		one + "pod/p had its container main started again":                                        {strings.Replace(running, "1", "2", 1)},
		one + `pod/p was deleted | statefulset/s was changed |   spec.template.image: "a" -> "b"`: {"StatefulSet/s {spec: {replicas: 2, template: {image: b}}}", "-Pod/p", running},
	} {
		if got := outcome(period(t, before, after).NoRestart(scenario.Ref{Kind: "pod"})); got != want {
			t.Errorf("after %q:\n got %s\nwant %s", after, got, want)
		}
	}
	if got := outcome(period(t, before[1:], []string{running}).NoRestart(scenario.Ref{Kind: "pod"})); got != "error: there was no such pod at then" {
		t.Errorf("with no pod that ran, got %s", got)
	}
}
