package explore

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// load gives a scenario whose first step is on line 1.
func load(t *testing.T, steps ...string) *scenario.Scenario {
	t.Helper()
	text := "{controllers: {operator: {command: [operator]}}, versions: {old: {controllers: {operator: {command: [old]}}}}, steps: [{" + strings.Join(steps, "},\n{") + "}]}"
	scenarios, err := scenario.Parse([]byte(text), source.Position{File: "s.yaml"}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return scenarios[0]
}

const (
	apply  = "apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"
	patch  = "patch: widget/a, merge: {spec: {size: 2}}"
	expect = "expect: widget/a, condition: Ready"
)

// recorded makes a baseline of lines such as "create secret a". A line is the
// controller's write, or with "user" before it somebody else's. After it may come
// "409" for a refusal, "noop", or "tick" for a new time and no more. "--" ends a stage, and $R is a random word.
// An object has its name as the label "name", and a watch may have a selector in place of a name.
func recorded(t *testing.T, number int, script string) *baseline {
	t.Helper()
	b, a := &baseline{}, newActivity("ns", nil, nil)
	record := func(entry history.Entry) {
		entry.Seq, entry.At = len(b.History), time.UnixMilli(int64(len(b.History)))
		b.History = append(b.History, entry)
		if err := a.observe(entry); err != nil {
			t.Fatal(err)
		}
	}
	b.Namespace = "ns"
	const party = "controller/operator/0"
	record(history.Entry{Process: &history.Process{Party: party, Phase: history.Began}})
	script = strings.ReplaceAll(script, "$R", strings.Repeat(string(rune('p'+number)), 5))
	revisions, content := map[string]int64{}, 0
	for line := range strings.SplitSeq("--\n"+strings.TrimSpace(script)+"\n--", "\n") {
		line, byUser := strings.CutPrefix(strings.TrimSpace(line), "user ")
		words := append(strings.Fields(line), "", "")
		if words[0] == "--" {
			b.bounds, b.snapshots = append(b.bounds, len(b.History)), append(b.snapshots, a.Snapshot())
			continue
		}
		kind, subresource, _ := strings.Cut(words[1], "/")
		request := &history.Request{Party: party, Verb: words[0], Resource: kind + "s", Subresource: subresource, Namespace: "ns", Name: words[2], Code: 200}
		if strings.Contains(request.Name, "=") {
			request.Name, request.LabelSelector = "", request.Name
		}
		changeType := map[string]history.ChangeType{"create": history.Created, "update": history.Updated, "delete": history.Deleted}[words[0]]
		if words[3] == "409" {
			request.Code = 409
		} else if changeType != "" && words[3] != "noop" {
			revisions[kind+words[2]], request.Took = int64(len(b.History)), time.Millisecond
			if words[3] != "tick" {
				content = len(b.History)
			}
			object := fmt.Sprintf(`{"kind":%q,"metadata":{"name":%q},"spec":{"n":%d,"at":%q}}`, kind, words[2], content, time.Unix(int64(len(b.History)), 0).Format(time.RFC3339))
			if kind == "pod" || words[2] == "part" {
				object = strings.Replace(object, `"metadata":{`, `"metadata":{"ownerReferences":[{"kind":"Widget"}],`, 1)
			}
			if kind == "pod" {
				object = strings.Replace(object, `"spec":{`, `"status":{"phase":"Running"},"spec":{"containers":[{"image":"mysql"}],"volumes":[{"emptyDir":{}}],`, 1)
			}
			record(history.Entry{Change: &history.Change{
				Revision: int64(len(b.History)), Type: changeType, Key: history.Key{Kind: kind, Namespace: "ns", Name: words[2]}, Resource: request.Resource, Object: json.RawMessage(object),
				Labels: map[string]string{"name": words[2]},
			}})
		}
		if request.Revision = revisions[kind+words[2]]; !byUser {
			record(history.Entry{Request: request})
		}
	}
	return b
}

// planned plans from three baselines, the last of the scripts standing for any that are not given.
func planned(t *testing.T, s *scenario.Scenario, scripts ...string) []*plan {
	t.Helper()
	explored := newExploredScenario(&batch.Batch{Pool: &runner.Pool{}}, batch.Job{Scenario: s, Name: "s"}, DefaultPatience)
	var baselines []*baseline
	for i := range baselineCount {
		b := recorded(t, i, scripts[min(i, len(scripts)-1)])
		b.took = make([]time.Duration, len(s.Steps))
		baselines = append(baselines, b)
	}
	explored.learn(baselines)
	return explored.plans(baselines)
}

// aims gives how the plans of one fault select their requests.
func aims(plans []*plan, fault string) (aims []string) {
	for _, p := range plans {
		if p.fault.kind() == fault && p.family() != read {
			aims = append(aims, fmt.Sprint(p.stage, " ", scenario.When(p.selector()), map[bool]string{true: " spans"}[p.spans]))
		}
	}
	return aims
}

func TestStagesEndOnlyWhereTheScenarioWaits(t *testing.T) {
	for name, c := range map[string]struct {
		steps []string
		want  []int
	}{
		"writes back to back":           {[]string{apply, patch, expect}, []int{0}},
		"a wait between writes":         {[]string{apply, expect, expect, patch, expect}, []int{0, 3}},
		"a delete that waits":           {[]string{apply, expect, "delete: widget/a", apply}, []int{0, 2, 3}},
		"a delete that does not":        {[]string{apply, expect, "delete: widget/a, wait: false", apply}, []int{0, 2}},
		"a mark goes with what follows": {[]string{apply, expect, "mark: m", patch}, []int{0, 2}},
		"checks after a pause":          {[]string{apply, "settle: 1s", expect, patch}, []int{0, 2, 3}},
		"a fault with its write":        {[]string{apply, expect, "inject: error", patch}, []int{0, 2}},
	} {
		var got []int
		for _, stage := range cut(load(t, c.steps...).Steps) {
			got = append(got, stage.from)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the stages begin at %v, want %v", name, got, c.want)
		}
	}
}

func TestWritesAreNamedByWhatTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		scripts        []string
		crashes, fails []string
	}{
		"a name is given only where it is needed": {
			scripts: []string{"create secret key\ncreate configmap p\ncreate configmap q-$R"},
			crashes: []string{"0 create secrets", "0 create configmaps named p", "0 create configmaps named q-*"},
		},
		"what changed nothing is not planned, and is counted": {
			scripts: []string{"user create widget a\nupdate widget a noop\nupdate widget a 409\nupdate widget a\nget widget a"},
			crashes: []string{"0 update widgets (match 2)"}, fails: []string{"0 update widgets (match 3)"},
		},
		"a repeat is planned only if every baseline made it": {
			scripts: []string{"update widget/status a\nupdate widget/status a\nupdate widget/status a", "update widget/status a\nupdate widget/status a"},
			crashes: []string{"0 update widgets/status", "0 update widgets/status (match 2)"},
		},
		"the middle of a series is left out": {
			scripts: []string{"create pod a-0\ncreate pod a-1\ncreate pod a-2\ncreate pod a-3\ncreate pod a-4"},
			crashes: []string{"0 create pods named a-0", "0 create pods named a-1", "0 create pods named a-4"},
		},
		"a heartbeat is not planned": {scripts: []string{"create secret key\nupdate secret key tick"}, crashes: []string{"0 create secrets"}},
		"events are not planned":     {scripts: []string{"create event e\ncreate secret key"}, crashes: []string{"0 create secrets"}},
	} {
		plans := planned(t, load(t, apply, expect), c.scripts...)
		if c.fails == nil {
			c.fails = c.crashes
		}
		if diff := cmp.Diff([][]string{c.crashes, c.fails, c.fails}, [][]string{aims(plans, "crash-after"), aims(plans, "error"), aims(plans, "lose-reply")}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

const recreation = `
	watch widget
	watch secret
	user create widget a
	create secret key
	create configmap unwatched
	--
	user delete widget a
	delete secret key
	--
	user create widget a
	create secret key`

func TestViewsGoStaleAroundWhatTheControllerReactedTo(t *testing.T) {
	plans := planned(t, load(t, apply, expect, "delete: widget/a", apply, expect), recreation)
	want := []string{"0 secrets", "0 widgets", "1 secrets", "1 widgets", "1 widgets spans", "2 secrets", "2 widgets"}
	for _, fault := range []string{"lag", "skip"} {
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(aims(plans, fault)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", fault, diff)
		}
	}
	plans = inTurn(plans)
	rewind := plans[slices.IndexFunc(plans, func(p *plan) bool { return p.fault.kind() == "rewind" })]
	if got := rewind.String(); got != "rewind to before secret/key was deleted, after apply widget/a (line 4)" {
		t.Errorf("the likeliest rewind is %q", got)
	}
}

func TestNoStallIsPlannedAtAChangeThatTheWatchLeavesOut(t *testing.T) {
	for watch, want := range map[string][]string{
		"":       {"0 secrets", "0 secrets named q"},
		"q":      {"0 secrets"},
		"name=q": {"0 secrets"},
		"name=z": nil,
	} {
		plans := planned(t, load(t, apply, expect), "watch secret "+watch+"\ncreate secret p\ncreate secret q")
		if diff := cmp.Diff(want, aims(plans, "lag")); diff != "" {
			t.Errorf("watch %q (-want +got):\n%s", watch, diff)
		}
	}
}

func TestShardsAgreeOnWhoHasAPlanWhateverTheirBaselines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	s, owners := load(t, apply, expect), map[string]int{}
	for range 30 {
		var script []string
		for _, i := range random.Perm(12)[:8] {
			script = append(script, slices.Repeat([]string{fmt.Sprintf("update configmap %c-$R", 'a'+i)}, 1+random.IntN(3))...)
		}
		for _, p := range planned(t, s, strings.Join(script, "\n")) {
			var in []int
			for index := range 3 {
				if p.in(&report.Shard{Index: index, Count: 3}) {
					in = append(in, index)
				}
			}
			if owner, seen := owners[p.String()]; len(in) != 1 || seen && owner != in[0] {
				t.Fatalf("%s is in the shards %v, and was in %d", p, in, owner)
			}
			owners[p.String()] = in[0]
		}
	}
	counts := make([]int, 3)
	for _, owner := range owners {
		counts[owner]++
	}
	if slices.Min(counts) < len(owners)/6 {
		t.Errorf("the shards have %v plans", counts)
	}
}

func TestAFindingGivesTheScenariosOwnChecksTimeToRecover(t *testing.T) {
	s := load(t, apply, expect+", within: 1s", patch, expect+", within: 1s", "requests: controller/operator, max: 5", "requests: controller/operator, when: {verb: delete}, max: 0")
	plans := planned(t, s, "user create widget a\n--\ncreate secret key")
	p := plans[slices.IndexFunc(plans, func(p *plan) bool { return p.fault.kind() == "error" })]
	d, err := p.draft(&symptom{at: 5, from: 2}, nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := d.faulty.Encode(".")
	if err != nil {
		t.Fatal(err)
	}
	_, steps, _ := strings.Cut(strings.Join(strings.Fields(string(text)), " "), "within: 1s ")
	const want = "- settle: 500ms - inject: error when: verb: create resource: secrets times: 3 lasts: 3s mayNotFire: true - patch: widget/a merge: spec: size: 2 " +
		"- expect: widget/a condition: Ready within: 34s - requests: controller/operator when: verb: delete max: 0"
	if steps != want {
		t.Errorf("got  %s\nwant %s", steps, want)
	}
	if len(d.clean.Steps) != len(d.faulty.Steps)-1 {
		t.Errorf("the control has %d steps and the finding %d", len(d.clean.Steps), len(d.faulty.Steps))
	}
}

func TestABudgetIsACountOrADuration(t *testing.T) {
	for text, want := range map[string]Budget{"40": {Plans: 40}, "90s": {Time: 90 * time.Second}, "0": {}, "-1": {}, "-1s": {}, "1.5": {}, "soon": {}, "": {}} {
		if got, err := ParseBudget(text); got != want || (err != nil) != (want == Budget{}) {
			t.Errorf("ParseBudget(%q) = %+v, %v", text, got, err)
		}
	}
}
