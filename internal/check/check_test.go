package check_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

type kinds struct{}

func (kinds) Resolve(word string) (check.Kind, error) {
	kind := check.Kind{GroupVersionKind: schema.GroupVersionKind{Version: "v1"}, Namespaced: true}
	switch word {
	case "pod":
		kind.Kind = "Pod"
	case "cm":
		kind.Kind = "ConfigMap"
		kind.Shape = &check.Shape{Fields: map[string]*check.Shape{"k": {Scalar: check.Integer}, "data": {Open: true, Values: &check.Shape{Scalar: check.String}}}}
	default:
		return kind, fmt.Errorf("unknown kind %q", word)
	}
	return kind, nil
}

// written turns lines such as "Pod/a {spec: {n: 1}}" and "-Pod/a" into a history,
// one revision each from 1. The object's `labels` key sets its labels.
func written(t *testing.T, lines ...string) []history.Entry {
	t.Helper()
	entries := []history.Entry{{Mark: &history.Mark{Name: "start"}}}
	for _, line := range lines {
		reference, body, _ := strings.Cut(line, " ")
		reference, deleted := strings.CutPrefix(reference, "-")
		kind, name, _ := strings.Cut(reference, "/")
		object := fields(t, body)
		object["kind"] = kind
		change := &history.Change{Revision: int64(len(entries)), Type: history.Updated, Key: history.Key{Kind: kind, Namespace: "ns", Name: name}}
		var labelled struct{ Labels map[string]string }
		if err := yaml.Unmarshal([]byte(body), &labelled); err != nil {
			t.Fatal(err)
		}
		change.Labels = labelled.Labels
		change.Object, _ = json.Marshal(object)
		if deleted {
			change.Type = history.Deleted
		}
		entries = append(entries, history.Entry{Seq: len(entries), Change: change})
	}
	return entries
}

func fields(t *testing.T, text string) map[string]any {
	t.Helper()
	object := map[string]any{}
	if text == "" {
		return object
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(encoded, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func cel(t *testing.T, text string) *expr.Program {
	t.Helper()
	program, err := expr.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// outcome gives an error as "fail: ...", "error: ..." or "invalid: ...", and nil as "pass".
func outcome(err error) string {
	var violation *check.Violation
	var inconclusive *check.Inconclusive
	var invalid *source.Error
	switch {
	case err == nil:
		return "pass"
	case errors.As(err, &violation):
		return "fail: " + strings.Join(append([]string{violation.Message}, violation.Details...), " | ")
	case errors.As(err, &inconclusive):
		return "error: " + inconclusive.Message
	case errors.As(err, &invalid):
		return "invalid: " + invalid.Error()
	}
	return err.Error()
}

func judgeInvariant(entries []history.Entry, item scenario.Condition, never bool) error {
	state := check.NewState("ns", kinds{})
	invariant, err := check.NewInvariant(state, item, never, check.Context{Disturbed: 1})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		state.Apply(entry)
		if err := errors.Join(invariant.Observe(entry), invariant.Judge(entries, entry.Seq)); err != nil {
			return err
		}
	}
	if err := invariant.Finish(); err != nil || invariant.Doubt() == nil {
		return err
	}
	return fmt.Errorf("warning: %s", invariant.Doubt().Message)
}

func TestInvariantsAreJudgedAtEveryRevision(t *testing.T) {
	type condition = scenario.Condition
	podA, pods, two := scenario.Ref{Kind: "pod", Name: "a"}, scenario.Ref{Kind: "pod"}, 2
	onePrimary := condition{Check: cel(t, "objects('pod', 'role=primary').size() <= 1")}
	ready := func(generation, observed int) string {
		return fmt.Sprintf("Pod/a {metadata: {generation: %d}, status: {observedGeneration: %d, conditions: [{type: Ready, status: 'True'}]}}", generation, observed)
	}
	for name, c := range map[string]struct {
		never, mayBeEmpty bool
		condition         condition
		history           []string
		want              string
	}{
		"a label that moves": {condition: onePrimary, want: "pass",
			history: []string{"Pod/a {labels: {role: primary}}", "Pod/a", "Pod/b {labels: {role: primary}}"}},
		"a label held twice for one revision": {condition: onePrimary,
			history: []string{"Pod/a {labels: {role: primary}}", "Pod/b {labels: {role: primary}}", "Pod/a"},
			want:    `did not hold at revision 2 | objects('pod', 'role=primary').size() <= 1 is false (objects("pod", "role=primary").size() is 2) | pod/b had just been updated`},
		"a selector that never chose": {condition: onePrimary, history: []string{"Pod/a"}, want: "error: always check"},
		"one that may be empty":       {condition: onePrimary, mayBeEmpty: true, history: []string{"Pod/a"}, want: "pass"},
		"a named object that comes late": {condition: condition{Ref: podA, CEL: cel(t, "self.k > 0")},
			history: []string{"Pod/b {k: 0}", "Pod/a {k: 1}"}, want: "pass"},
		"a named object that goes": {condition: condition{Ref: podA},
			history: []string{"Pod/a", "Pod/b", "-Pod/a"}, want: "there is no pod/a; of that kind there is b | pod/a had just been deleted"},
		"a check on a named object that comes late": {condition: condition{Check: cel(t, "object('pod/a').k > 0")},
			history: []string{"Pod/b", "Pod/a {k: 1}"}, want: "pass"},
		"a dependent before its dependency": {condition: condition{Check: cel(t, "object('pod/web') == null || object('pod/db').up")},
			history: []string{"Pod/web", "Pod/db {up: true}"}, want: "did not hold at revision 1"},
		"a list compared with a named object that comes late": {condition: condition{Check: cel(t, "objects('pod').size() <= object('cm/c').k")},
			history: []string{"Pod/a", "ConfigMap/c {k: 1}", "Pod/b"}, want: "did not hold at revision 3"},
		"two named objects that come in turn": {condition: condition{Check: cel(t, "object('pod/a').k == object('pod/b').k")},
			history: []string{"Pod/a {k: 1}", "Pod/b {k: 1}"}, want: "pass"},
		"two named objects of which one never comes": {condition: condition{Check: cel(t, "object('pod/a').k == object('pod/b').k")},
			history: []string{"Pod/a {k: 1}"}, want: "never had a value"},
		"a field that comes late": {condition: condition{Ref: podA, CEL: cel(t, "self.k > 0")},
			history: []string{"Pod/a", "Pod/b", "Pod/a {k: 1}"}, want: "fail: always expect pod/a: did not hold at revision 1"},
		"a field that never comes": {condition: condition{Ref: podA, CEL: cel(t, "self.k > 0")}, mayBeEmpty: true,
			history: []string{"Pod/a", "Pod/a"}, want: "error: self.k > 0 never had a value"},
		"an object that never comes": {never: true, condition: condition{Ref: podA, CEL: cel(t, "object('cm/c').k > 0")},
			history: []string{"Pod/a"}, want: "no such key: k (there is no cm/c)"},
		"a count that stays at zero": {condition: condition{Ref: scenario.Ref{Kind: "pod", Labels: "bad"}, Count: new(0)},
			history: []string{"Pod/a"}, want: "pass"},
		"a count that leaves zero for good": {never: true, condition: condition{Ref: pods, Count: new(0)},
			history: []string{"ConfigMap/c", "Pod/a", "-Pod/a"}, want: "held at revision 3"},
		"a cel that reads another kind": {condition: condition{Ref: podA, CEL: cel(t, "object('cm/c') != null")},
			history: []string{"ConfigMap/c", "Pod/a", "-ConfigMap/c"}, want: "did not hold at revision 3"},
		"a condition at its generation": {condition: condition{Ref: podA, Type: "Ready", Status: "True"},
			history: []string{ready(1, 1), ready(2, 2)}, want: "pass"},
		"a condition behind its generation": {condition: condition{Ref: podA, Type: "Ready", Status: "True"},
			history: []string{ready(1, 1), ready(2, 1)}, want: "got True, but for generation 1 of 2"},
		"a state that lasted one revision": {never: true, condition: condition{Ref: pods, Match: fields(t, "{bad: true}")},
			history: []string{"Pod/a", "Pod/a {bad: true}", "Pod/a"}, want: "never expect pod: held at revision 2 | pod/a: is there"},
		"a count that is never reached": {never: true, condition: condition{Ref: pods, Count: &two},
			history: []string{"Pod/a", "Pod/a", "-Pod/a", "Pod/b"}, want: "pass"},
		"a count that is reached": {never: true, condition: condition{Ref: pods, Count: &two},
			history: []string{"Pod/a", "Pod/b"}, want: "held at revision 2"},
		"a write after the disturbance": {never: true, condition: condition{Ref: podA, Changed: true},
			history: []string{"Pod/a", "Pod/b", "Pod/a"}, want: "held at revision 3"},
		"only the control plane's own objects": {never: true, condition: condition{Ref: scenario.Ref{Kind: "cm"}},
			history: []string{"ConfigMap/kube-root-ca.crt"}, want: "the run had no ConfigMap"},
		"a mistyped field in cel": {never: true, condition: condition{Ref: pods, CEL: cel(t, "self.bda")},
			history: []string{"Pod/a {bad: true}"}, want: "error: self.bda never had a value: no such key: bda"},
		"a mistyped field in match": {never: true, condition: condition{Ref: scenario.Ref{Kind: "cm"}, Match: fields(t, "{date: {a: b}}")},
			want: `invalid: match on a ConfigMap: there is no field date; did you mean "data"?`},
		"a list where a map is": {never: true, condition: condition{Ref: scenario.Ref{Kind: "cm"}, Match: fields(t, "{data: [a]}")},
			want: "data is a map, not a list"},
		"a type that no schema gives": {never: true, condition: condition{Ref: pods, Match: fields(t, "{l: [{k: '3'}]}")},
			history: []string{"Pod/a {l: [{k: 2}]}", "Pod/a {l: [{k: 3}]}"}, want: `invalid: match on pod/a: l: want an element {"k":"3"}, got [{"k":3}]; only the type differs`},
		"a wrong type behind a guard": {never: true, condition: condition{Ref: pods, CEL: cel(t, "has(self.k) && self.k > 1")},
			history: []string{"Pod/a", "Pod/a {k: '2'}"}, want: `invalid: in "has(self.k) && self.k > 1", > does not take string and int`},
		"a condition in another case": {never: true, condition: condition{Ref: podA, Type: "ready", Status: "True"},
			history: []string{ready(1, 1)}, want: "held at revision 1"},
		"a mistyped condition": {never: true, condition: condition{Ref: podA, Type: "Redy", Status: "True"},
			history: []string{ready(1, 1)}, want: `warning: never expect pod/a with Redy=True: no object ever had the condition Redy; did you mean "Ready"?`},
		"a condition that never comes": {never: true, condition: condition{Ref: podA, Type: "Failed", Status: "True"},
			history: []string{ready(1, 1)}, want: "pass"},
		"options for a mistyped name": {never: true, condition: condition{Ref: podA, Match: fields(t, "{bad: true}")},
			history: []string{"Pod/aa {bad: true}"}, want: "warning: never expect pod/a: it never had an object to judge"},
		"options for a name that may not come": {never: true, mayBeEmpty: true, condition: condition{Ref: podA, Match: fields(t, "{bad: true}")},
			history: []string{"Pod/b"}, want: "pass"},
		"a name that must not come": {never: true, condition: condition{Ref: podA}, history: []string{"Pod/b"}, want: "pass"},
		"a check that reads no object": {never: true, condition: condition{Check: cel(t, "'pod' == 'primary'")},
			history: []string{"Pod/a"}, want: "it never had an object to judge"},
		"a condition with a name": {never: true, condition: condition{Name: "a stray pod", Ref: pods},
			history: []string{"Pod/a"}, want: `fail: never "a stray pod": held at revision 1`},
		"a mistyped kind that is never reached": {condition: condition{Check: cel(t, "true || objects('pud').size() > 0")},
			want: `invalid: unknown kind "pud"`},
	} {
		c.condition.MayBeEmpty = c.mayBeEmpty
		err := judgeInvariant(written(t, c.history...), c.condition, c.never)
		if got := outcome(err); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func judgeOrder(entries []history.Entry, conditions ...scenario.Condition) error {
	state := check.NewState("ns", kinds{})
	order, err := check.NewOrder(state, conditions, check.Context{})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		state.Apply(entry)
		if err := order.Observe(entries, entry.Seq); err != nil || order.Done() {
			return err
		}
	}
	return order.Unfinished(entries, time.Time{}, time.Second)
}

func TestOrderGoesByTheFirstChangeToTrue(t *testing.T) {
	a := scenario.Condition{Ref: scenario.Ref{Kind: "pod", Name: "a"}}
	b := scenario.Condition{Ref: scenario.Ref{Kind: "cm", Name: "b"}}
	up := scenario.Condition{Ref: a.Ref, CEL: cel(t, "self.up")}
	gone := scenario.Condition{Ref: a.Ref, Absent: true}
	for name, c := range map[string]struct {
		first, second scenario.Condition
		history       []string
		want          string
	}{
		"in order":              {a, b, []string{"Pod/a", "ConfigMap/b"}, "pass"},
		"the first lapses":      {a, b, []string{"Pod/a", "-Pod/a", "ConfigMap/b"}, "pass"},
		"created, then gone":    {a, gone, []string{"Pod/a", "-Pod/a"}, "pass"},
		"reversed":              {a, b, []string{"ConfigMap/b", "Pod/a"}, "item 2 (expect cm/b) came to hold at revision 1, before item 1"},
		"early, and again late": {a, b, []string{"ConfigMap/b", "-ConfigMap/b", "Pod/a", "ConfigMap/b"}, "before item 1"},
		"at once":               {a, a, []string{"Pod/a"}, "at the same revision as item 1"},
		"never comes":           {a, b, []string{"Pod/a"}, "item 2 (expect cm/b) did not come to hold within 1s | there is no cm/b"},
		"a field that is late":  {up, b, []string{"Pod/a", "ConfigMap/b", "Pod/a {up: true}"}, "fail: item 2 (expect cm/b) came to hold at revision 2"},
		"a mistyped field":      {up, b, []string{"Pod/a", "ConfigMap/b"}, "error: self.up never had a value"},
		"never changes":         {b, gone, []string{"ConfigMap/b"}, "has held all along"},
	} {
		if got := outcome(judgeOrder(written(t, c.history...), c.first, c.second)); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestChangedCountsFromTheFirstOfAStepsWritesAndPassesOverTheRest(t *testing.T) {
	state := check.NewState("ns", kinds{})
	for _, entry := range written(t, "Pod/before", "Pod/answered", "Pod/answered", "Pod/unanswered") {
		state.Apply(entry)
	}
	probe, err := check.NewProbe(state, scenario.Condition{Ref: scenario.Ref{Kind: "pod"}, Changed: true}, check.Context{Disturbed: 2, Own: []int64{2, 4}})
	if err != nil {
		t.Fatal(err)
	}
	if met := probe.Met(); len(met) != 1 || met[0].Name != "answered" {
		t.Errorf("got %v, want only pod/answered", met)
	}
}

func TestMatchIsASubset(t *testing.T) {
	shape := &check.Shape{Open: true, Fields: map[string]*check.Shape{"size": {Scalar: check.Quantity}, "port": {Scalar: check.IntOrString}}}
	for _, c := range []struct{ pattern, object, want string }{
		{"{a: {b: 1}}", "{a: {b: 1, c: 2}, d: 3}", ""},
		{"{l: [{k: 2}]}", "{l: [{k: 1}, {k: 2, m: 1}, {k: 3}]}", ""},
		{"{l: [{k: 1}, {k: 1, m: 1}]}", "{l: [{k: 1, m: 1}, {k: 1}]}", ""},
		{"{a: {l: [], b: null}}", "{}", ""},
		{"{size: 1Gi}", "{size: 1024Mi}", ""},
		{"{size: 0.5}", "{size: 500m}", ""},
		{"{port: '80'}", "{port: 80}", ""},
		{"{port: 80}", "{port: http}", `port: want 80, got "http"`},
		{"{text: 1Gi}", "{text: 1024Mi}", `text: want "1Gi", got "1024Mi"`},
		{"{l: [1, 1]}", "{l: [1, 2]}", "l: want an element 1, got [1,2]"},
		{"{l: []}", "{l: [1]}", "l: want [], got [1]"},
		{"{a: null}", "{a: false}", "a: want nothing, got false"},
		{"{a: 0}", "{}", "a: want 0, got nothing"},
		{"{a: 1}", "{a: '1'}", `a: want 1, got "1"`},
		{"{a: x}", "{a: {b: c}}", `a: want "x", got {"b":"c"}`},
		{"{a: {}}", "{}", "a: want {}, got nothing"},
	} {
		if got := strings.Join(check.Mismatches(fields(t, c.pattern), fields(t, c.object), shape), "; "); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.pattern, c.object, got, c.want)
		}
	}
}

func TestRestlessNamesTheWriterAndTheField(t *testing.T) {
	entries := written(t, "Pod/a {k: 1, status: {at: 1}}", "Event/e", "Event/e", "Event/e", "Pod/a {k: 1, status: {at: 2}}")
	entries = append(entries, history.Entry{Seq: len(entries), Request: &history.Request{Party: "controller/c/0", Verb: "update", Revision: 5}})
	got := strings.Join(check.Restless(entries, 0, len(entries)), "\n")
	if want := "pod/a changed 2 times, written by controller/c/0: status.at"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
