package outcome_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// A script is a history with a line for each event: "Kind/name {fields}" writes an
// object, "-Kind/name" is a controller deleting it, and "--" is a checkpoint.
// $R is a word that differs in every run, $B the same in base64, $T a time, $N a
// number and $NS the namespace. A script ends at a checkpoint.
type run struct {
	namespace string
	snapshots []*outcome.Snapshot
	// states are the objects at each checkpoint, as a scenario's steps see them.
	states []*check.State
}

var groups = map[string]string{"Widget": "example.com", "Deployment": "apps", "ReplicaSet": "apps", "ControllerRevision": "apps", "Certificate": "cert-manager.io", "PodDisruptionBudget": "policy", "RoleBinding": "rbac.authorization.k8s.io"}

func resourceOf(kind string) string { return strings.ToLower(kind) + "s" }

func play(t *testing.T, number int, script string, masks ...string) run {
	t.Helper()
	r := run{namespace: fmt.Sprintf("run-%d", number)}
	word := strings.Repeat(string(rune('k'+number)), 5)
	script = strings.NewReplacer("$NS", r.namespace, "$N", fmt.Sprint(number), "$R", word, "$B", base64.StdEncoding.EncodeToString([]byte(word)),
		"$T", fmt.Sprintf("2026-01-01T00:00:0%dZ", number/3)).Replace(script)
	tracker := outcome.NewTracker(r.namespace, check.NewMasks(masks...))
	var entries []history.Entry
	live := map[string]*history.Change{}
	for line := range strings.SplitSeq("--\n"+strings.TrimSpace(script)+"\n--", "\n") {
		reference, fields, _ := strings.Cut(strings.TrimSpace(line), " ")
		seen := len(entries)
		switch doomed := live[strings.TrimPrefix(reference, "-")]; {
		case reference == "--":
			state := check.NewState(r.namespace, kinds{})
			for _, entry := range entries {
				state.Apply(entry)
			}
			r.snapshots, r.states = append(r.snapshots, tracker.Snapshot()), append(r.states, state)
		case reference[0] == '-':
			gone := *doomed
			gone.Type = history.Deleted
			request := &history.Request{Party: "controller/operator/0", Verb: "delete", Group: gone.Group, Resource: gone.Resource, Name: gone.Name, Code: 200}
			entries = append(entries, history.Entry{Request: request}, history.Entry{Change: &gone})
			delete(live, reference[1:])
		default:
			live[reference] = write(t, r.namespace, reference, fields, live[reference], fmt.Sprintf("%08d-0000-0000-0000-%012d", number, len(entries)))
			entries = append(entries, history.Entry{Change: live[reference]})
		}
		for _, entry := range entries[seen:] {
			if _, err := tracker.Observe(entry); err != nil {
				t.Fatal(err)
			}
		}
	}
	return r
}

func write(t *testing.T, namespace, reference, fields string, before *history.Change, uid string) *history.Change {
	t.Helper()
	kind, name, _ := strings.Cut(reference, "/")
	change := &history.Change{Type: history.Created, Key: history.Key{Group: groups[kind], Kind: kind, Namespace: namespace, Name: name}, Resource: resourceOf(kind), UID: uid}
	if before != nil {
		change.Type, change.UID = history.Updated, before.UID
	}
	object := unstructured.Unstructured{Object: map[string]any{}}
	if err := yaml.Unmarshal([]byte(fields), &object.Object); err != nil {
		t.Fatal(err)
	}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: change.Group, Version: "v1", Kind: kind})
	object.SetName(name)
	object.Object["metadata"].(map[string]any)["uid"] = change.UID
	var err error
	if change.Object, err = json.Marshal(object.Object); err != nil {
		t.Fatal(err)
	}
	return change
}

type kinds struct{}

func (kinds) Resolve(word string) (check.Kind, error) {
	for _, kind := range []string{"Widget", "Deployment", "ConfigMap", "Secret", "Pod"} {
		if word == strings.ToLower(kind) || word == resourceOf(kind)+"."+groups[kind] {
			return check.Kind{GroupVersionKind: schema.GroupVersionKind{Group: groups[kind], Kind: kind}, Namespaced: true}, nil
		}
	}
	return check.Kind{}, fmt.Errorf("no kind %q", word)
}

// holds judges steps at a checkpoint as the runner would, and binds their names in scope.
func (r run) holds(t *testing.T, checkpoint int, steps []outcome.Step, scope *expr.Scope) bool {
	t.Helper()
	for _, written := range steps {
		text, err := json.Marshal(written)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := scenario.ParseSteps(text, source.Position{File: "finding.yaml"})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		action, err := parsed[0].Action.Resolve(*scope)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		wait := action.(*scenario.Wait)
		probe, err := check.NewProbe(r.states[checkpoint], wait.Condition, check.Context{Scope: *scope})
		if err != nil || probe.Unevaluated() != nil {
			t.Fatalf("%s is not a sound step: %v, %v", text, err, probe.Unevaluated())
		}
		if !probe.Holds() {
			return false
		}
		if wait.As != "" {
			content, _ := probe.Met()[0].Content()
			*scope = scope.With(wait.As, content)
		}
	}
	return true
}

func (r run) passes(t *testing.T, span outcome.Span, d outcome.Difference) bool {
	t.Helper()
	scope := expr.Scope{}.With("ns", r.namespace)
	return r.holds(t, span.From, d.Before, &scope) && r.holds(t, span.To, d.After, &scope)
}

type comparison struct {
	name          string
	clean, faulty string
	masks         []string
	// span defaults to the last two checkpoints.
	span outcome.Span
	want []string
}

const owned = "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: a, uid: x}]}"

const (
	readyPod   = "{status: {conditions: [{type: Ready, status: 'True'}]}}"
	unreadyPod = "{status: {conditions: [{type: Ready, status: 'False'}]}}"
)

var afterPodsFailed = outcome.Span{From: 1, To: 2, PodsFailed: true}

var harmless = []comparison{
	{
		name:   "another leader, and a member under another name, after a pod has failed",
		clean:  "Widget/a {status: {leader: a-1, phase: Up}}\nPod/a-1 " + readyPod + "\n--",
		faulty: "Widget/a {status: {leader: a-1, phase: Up}}\nPod/a-1 " + readyPod + "\n--\n-Pod/a-1\nPod/a-2 " + readyPod + "\nWidget/a {status: {leader: a-2, phase: Up}}\nConfigMap/record {}",
		span:   afterPodsFailed,
	},
	{name: "a time in a Secret", clean: "Secret/a {data: {at: MjAyNi0wMS0wMVQwMDowMDowMFo=}}", faulty: "Secret/a {data: {at: MjAyNi0wMS0wMVQwMDowMDowOVo=}}"},
	{name: "a rule that an old view had no use for", clean: "PodDisruptionBudget/a {}\n--", faulty: "PodDisruptionBudget/a {}\n--\n-PodDisruptionBudget/a\nPodDisruptionBudget/a {}", span: outcome.Span{From: 1, To: 2, Stale: true}},
	{name: "a binding that an old view had no use for", clean: "RoleBinding/a {}\n--", faulty: "RoleBinding/a {}\n--\n-RoleBinding/a\nRoleBinding/a {}", span: outcome.Span{From: 1, To: 2, Stale: true}},
	{name: "a start that was over before the controller looked", clean: "Widget/a {status: {started: true, finished: true}}", faulty: "Widget/a {status: {finished: true}}"},
	{name: "the same run", clean: "Widget/a {spec: {size: 1}}", faulty: "Widget/a {spec: {size: 1}}"},
	{name: "a time that all the baselines agree on", clean: "Widget/a {status: {at: '$T'}}", faulty: "Widget/a {status: {at: '$T'}}"},
	{name: "the real network's addresses", clean: "ConfigMap/a {data: {pod: 10.244.128.1, service: 10.96.3.4}}", faulty: "ConfigMap/a {data: {pod: 10.244.128.9, service: 10.96.7.8}}"},
	{name: "the namespace and an address", clean: "ConfigMap/a {data: {host: a.$NS.svc, ip: 127.1.0.1}}", faulty: "ConfigMap/a {data: {host: a.$NS.svc, ip: 127.1.0.2}}"},
	{name: "a password", clean: "Secret/a {data: {password: $B}}", faulty: "Secret/a {data: {password: $B}}"},
	{name: "a name that the server generated", clean: "Pod/a-$R {metadata: {generateName: a-}}", faulty: "Pod/a-$R {metadata: {generateName: a-}}"},
	{name: "a name that the controller generated", clean: "Secret/a-$R-key {}", faulty: "Secret/a-$R-key {}"},
	{name: "a map with random keys", clean: "Widget/a {status: {pods: {a-$R: up}}}", faulty: "Widget/a {status: {pods: {a-$R: up}}}"},
	{name: "the order of lists", clean: "Widget/a {spec: {tags: [p, q], rules: [{port: 1}, {port: 2}]}}", faulty: "Widget/a {spec: {tags: [q, p], rules: [{port: 2}, {port: 1}]}}"},
	{name: "how often a certificate was issued", clean: "Certificate/a {status: {revision: 1}}", faulty: "Certificate/a {status: {revision: 2}}"},
	{
		name:   "how a condition came about",
		clean:  "Widget/a {status: {conditions: [{type: Ready, status: 'True', reason: Created}]}}",
		faulty: "Widget/a {status: {retries: 2, conditions: [{type: Degraded, status: 'False', since: 3}, {type: Ready, status: 'True', reason: Adopted}]}}",
	},
	{
		name:   "a later generation that has been observed",
		clean:  "Widget/a {metadata: {generation: 1}, status: {observedGeneration: 1}}",
		faulty: "Widget/a {metadata: {generation: 3}, status: {observedGeneration: 3}}",
	},
	{
		name:   "what built-in controllers make and write",
		clean:  "Deployment/a {status: {replicas: 1}}",
		faulty: "Deployment/a {status: {replicas: 2}}\nReplicaSet/a-old {metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: a, controller: true}]}}",
	},
	{name: "a revision that a controller keeps", clean: "Widget/a {}", faulty: "Widget/a {}\nControllerRevision/a-2 {metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: a, controller: true}]}}"},
	{name: "a field that is random at another checkpoint", clean: "Widget/a {status: {slot: $N}}\n--\nWidget/a {status: {slot: 0}}", faulty: "Widget/a {}\n--\nWidget/a {status: {slot: 7}}"},
	{name: "a masked field", clean: "Widget/a {status: {leader: {name: p}}}", faulty: "Widget/a {status: {leader: {name: q}}}", masks: []string{"widget:status.leader"}},
	{name: "a masked kind", clean: "Widget/a {}", faulty: "Widget/a {}\nConfigMap/log {}", masks: []string{"ConfigMap:*"}},
	{name: "a surplus that is removed again", clean: "Widget/a {}", faulty: "Widget/a {}\nPod/extra {}\n-Pod/extra", span: outcome.Span{To: 1, Stale: true}},
	{name: "starting over after a failure", clean: "Secret/a {}", faulty: "Secret/a {}\n-Secret/a\nSecret/a {}"},
	{name: "an exact copy after a crash", clean: "ConfigMap/a {data: {p: $R}}\n--", faulty: "ConfigMap/a {data: {p: $R}}\n--\n-ConfigMap/a\nConfigMap/a {data: {p: $R}}"},
	{name: "the time of a failure", clean: "Widget/a {}", faulty: "Widget/a {status: {failedAt: '$T'}}"},
	{name: "a replacement that the baselines make too", clean: "Pod/a {}\n--\n-Pod/a\nPod/a {}", faulty: "Pod/a {}\n--\n-Pod/a\nPod/a {}", span: outcome.Span{From: 1, To: 2, Stale: true}},
	{
		name:   "no trace of a state that was never seen",
		clean:  "Widget/a {status: {changes: 1}}\n--\nWidget/a {status: {changes: 2}}\nConfigMap/v2 {}\n--\nWidget/a {status: {changes: 3}}",
		faulty: "Widget/a {status: {changes: 1}}\n--\n--\nWidget/a {status: {changes: 2}}",
		span:   outcome.Span{From: 1, Skipped: 2, To: 3},
	},
}

func ofASet(image, ready string) string {
	return "{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: a, controller: true}]}, spec: {containers: [{name: c, image: " + image +
		"}]}, status: {phase: Running, conditions: [{type: Ready, status: '" + ready + "'}]}}"
}

var harmful = []comparison{
	{name: "a set's pod that is not ready", clean: "Pod/a " + ofASet("v1", "True"), faulty: "Pod/a " + ofASet("v1", "False"), want: []string{"ready pods: want 1, got 0"}},
	{
		name: "a set's pod that was not restarted", clean: "Pod/a " + ofASet("v1", "True") + "\n--\nPod/a " + ofASet("v2", "True"),
		faulty: "Pod/a " + ofASet("v1", "True") + "\n--", want: []string{"a pod still runs v1"},
	},
	{name: "a pod that stays unready", clean: "Pod/a " + readyPod + "\n--", faulty: "Pod/a " + readyPod + "\n--\nPod/a " + unreadyPod, span: afterPodsFailed, want: []string{"ready pods: want 1, got 0"}},
	{
		name: "a condition that stays false", clean: "Widget/a " + readyPod + "\n--", faulty: "Widget/a " + readyPod + "\n--\nWidget/a " + unreadyPod,
		span: afterPodsFailed, want: []string{`widget/a status.conditions[type=Ready].status: want "True", got "False"`},
	},
	{name: "an object that went with a pod", clean: "ConfigMap/a {}\n--", faulty: "ConfigMap/a {}\n--\n-ConfigMap/a", span: afterPodsFailed, want: []string{"configmap/a is missing"}},
	{name: "a missing object", clean: "Widget/a {}\nConfigMap/a-$NS {}", faulty: "Widget/a {}", want: []string{"configmap/a-‹namespace› is missing"}},
	{name: "an orphan", clean: "ConfigMap/a {}\n--\n-ConfigMap/a", faulty: "ConfigMap/a {}\n--", want: []string{"configmap/a is left over"}},
	{name: "an orphan with a random name", clean: "ConfigMap/b {}", faulty: "ConfigMap/b {}\nConfigMap/x-$R {}", want: []string{"configmap/x-nnnnn is left over"}},
	{name: "a stuck finalizer", clean: "Widget/a {}\n--\n-Widget/a", faulty: "Widget/a {}\n--\nWidget/a {metadata: {deletionTimestamp: '$T'}}", want: []string{"widget/a is stuck terminating"}},
	{name: "a second generated object", clean: "Secret/a-$R {}", faulty: "Secret/a-$R {}\nSecret/a-other {}", want: []string{"secret/a-*: want 1, got 2"}},
	{
		name: "a generated object in place of another", clean: "Pod/a-$R {}\nPod/b-$R {}\nPod/a-b {}", faulty: "Pod/a-$R {}\nPod/a-other {}\nPod/a-b {}",
		want: []string{"pod/b-*: want 1, got 0", "pod/a-*: want 1, got 2"},
	},
	{name: "an old value", clean: "ConfigMap/a {data: {url: 'b.$NS/${{'}}", faulty: "ConfigMap/a {data: {url: a}}", want: []string{`configmap/a data.url: want "b.‹namespace›/${{", got "a"`}},
	{
		name: "one line of a file", clean: `ConfigMap/a {data: {file: "p\nq\nr"}}`, faulty: `ConfigMap/a {data: {file: "p\n` + strings.Repeat("x", 200) + `"}}`,
		want: []string{`configmap/a data.file: want "...q\nr", got "...` + strings.Repeat("x", 156) + "..."},
	},
	{name: "a field too many", clean: "Widget/a {}", faulty: "Widget/a {metadata: {annotations: {example.com/busy: '$T'}}}", want: []string{`widget/a metadata.annotations.example.com/busy: want nothing, got "‹time›"`}},
	{name: "a random field that is missing", clean: "Secret/a {data: {password: $B}}", faulty: "Secret/a {}", want: []string{"secret/a data.password: want a value, got nothing"}},
	{name: "a Secret's value, which is not shown", clean: "Secret/a {data: {user: cm9vdA==}}", faulty: "Secret/a {data: {user: bm9ib2R5}}", want: []string{"secret/a data.user: want a value, got another"}},
	{name: "an item appended twice", clean: "Widget/a {status: {members: [p]}}", faulty: "Widget/a {status: {members: [p, p]}}", want: []string{"widget/a status.members[p]: want 1, got 2"}},
	{name: "a lost finalizer", clean: "Widget/a {metadata: {finalizers: [f]}}", faulty: "Widget/a {}", want: []string{"widget/a metadata.finalizers[f]: want 1, got 0"}},
	{
		name: "a condition that stays", clean: "Widget/a {status: {conditions: [{type: Degraded, status: 'False'}]}}", faulty: "Widget/a {status: {conditions: [{type: Degraded, status: 'True'}]}}",
		want: []string{`widget/a status.conditions[type=Degraded].status: want "False", got "True"`},
	},
	{
		name: "a generation that is not observed", clean: "Widget/a {metadata: {generation: 2}, status: {observedGeneration: 2}}", faulty: "Widget/a {metadata: {generation: 2}, status: {observedGeneration: 1}}",
		want: []string{`widget/a status.observedGeneration: want "‹current›", got 1`},
	},
	{name: "a mask covers only its own field", clean: "Widget/a {status: {leaders: 1}}", faulty: "Widget/a {status: {leaders: 2}}", masks: []string{"Widget:status.leader"}, want: []string{"widget/a status.leaders: want 1, got 2"}},
	{
		name: "a deletion on a stale view", clean: "ConfigMap/a {}\n--", faulty: "ConfigMap/a {}\n--\n-ConfigMap/a\nConfigMap/a {}",
		span: outcome.Span{From: 1, To: 2, Stale: true}, want: []string{"configmap/a was deleted and made again"},
	},
	{
		name: "a replacement that loses a random value", clean: "Secret/a {data: {p: $B}}\n--", faulty: "Secret/a {data: {p: $B}}\n--\n-Secret/a\nSecret/a {data: {p: b3RoZXI=}}",
		want: []string{"secret/a was deleted and made again"},
	},
	{
		name: "a password that is generated again", clean: "Secret/a {data: {password: $B}, " + owned + "}\n--",
		faulty: "Secret/a {data: {password: $B}, " + owned + "}\n--\nSecret/a {data: {password: b3RoZXI=}, " + owned + "}",
		want:   []string{"secret/a had data.password generated again"},
	},
	{
		name: "a copy of another password", clean: "Secret/a {data: {password: $B}}\nConfigMap/a {data: {password: $R}}", faulty: "Secret/a {data: {password: $B}}\nConfigMap/a {data: {password: other}}",
		want: []string{"configmap/a data.password differs from secret/a data.password"},
	},
	{
		name: "a copy of another password, after a restart", span: outcome.Span{To: 1, Restarted: true},
		clean: "Secret/a {data: {password: $B}}\nConfigMap/a {data: {password: $R}}", faulty: "Secret/a {data: {password: $B}}\nConfigMap/a {data: {password: other}}",
		want: []string{"configmap/a data.password differs from secret/a data.password"},
	},
	{
		name: "two ids from one process", clean: "ConfigMap/a {data: {id: $R}}\nConfigMap/b {data: {id: $R}}", faulty: "ConfigMap/a {data: {id: $R}}\nConfigMap/b {data: {id: other}}",
		want: []string{"configmap/a data.id differs from configmap/b data.id"},
	},
	{
		name: "the marks of two processes", span: outcome.Span{To: 1, Restarted: true},
		clean: "ConfigMap/a {data: {by: $R}}\nConfigMap/b {data: {by: $R}}", faulty: "ConfigMap/a {data: {by: $R}}\nConfigMap/b {data: {by: other}}",
	},
	{
		name: "times that agreed only by being close", clean: "ConfigMap/a {data: {at: 'at 9:0$NPM'}}\nConfigMap/b {data: {at: 'at 9:0$NPM'}}",
		faulty: "ConfigMap/a {data: {at: 'at 9:03PM'}}\nConfigMap/b {data: {at: 'at 9:04PM'}}",
	},
	{
		name:   "dates with the names of days",
		clean:  "ConfigMap/a {data: {date: 'Fri Jan  2 09:00:00 UTC 2026', http: 'Fri, 02 Jan 2026 09:00:00 GMT', script: 'Fri Jan 02 2026 09:00:00 GMT+0000'}}",
		faulty: "ConfigMap/a {data: {date: 'Sat Jan 10 10:00:01 UTC 2026', http: 'Sat, 10 Jan 2026 10:00:01 GMT', script: 'Sat Jan 10 2026 10:00:01 GMT+0000'}}",
	},
	{
		name: "a reference to nothing", clean: "Secret/a-$R {}\nWidget/a {status: {secret: a-$R}}", faulty: "Secret/a-$R {}\nWidget/a {status: {secret: a-other}}",
		want: []string{"secret/a-* metadata.name differs from widget/a status.secret"},
	},
}

func (c *comparison) compare(t *testing.T) (clean, faulty run, oracle *outcome.Oracle, differences []outcome.Difference) {
	var baselines [][]*outcome.Snapshot
	for number := range 3 {
		baselines = append(baselines, play(t, number, c.clean, c.masks...).snapshots)
	}
	faulty, oracle = play(t, 3, c.faulty, c.masks...), outcome.Learn(baselines, nil)
	if last := len(faulty.snapshots) - 1; c.span.To == 0 {
		c.span = outcome.Span{From: last - 1, To: last}
	}
	return play(t, 4, c.clean), faulty, oracle, oracle.Compare(c.span, faulty.snapshots[c.span.From], faulty.snapshots[c.span.To])
}

func texts(differences []outcome.Difference) (texts []string) {
	for _, d := range differences {
		texts = append(texts, d.Text)
	}
	return texts
}

func TestWhatDiffersByChanceOrHarmlesslyIsNoDifference(t *testing.T) {
	for _, c := range harmless {
		t.Run(c.name, func(t *testing.T) {
			if _, _, _, differences := c.compare(t); len(differences) > 0 {
				t.Errorf("got %q", texts(differences))
			}
		})
	}
}

func TestEachDifferenceComesWithStepsThatTellTheRunsApart(t *testing.T) {
	for _, c := range harmful {
		t.Run(c.name, func(t *testing.T) {
			clean, faulty, _, differences := c.compare(t)
			if got := texts(differences); !slices.Equal(got, c.want) {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			for _, d := range differences {
				if faulty.passes(t, c.span, d) || !clean.passes(t, c.span, d) {
					t.Errorf("%+v must fail in the faulty run and pass in a clean one", d.After)
				}
			}
		})
	}
}

func TestDeletingASuccessorOnAStaleViewIsCounted(t *testing.T) {
	c := comparison{clean: "Pod/a {}\n--\n-Pod/a\nPod/a {}", faulty: "Pod/a {}\n--\n-Pod/a\nPod/a {}\n-Pod/a\nPod/a {}", span: outcome.Span{From: 1, To: 2, Stale: true}}
	_, _, _, differences := c.compare(t)
	if len(differences) != 1 {
		t.Fatalf("got %q", texts(differences))
	}
	got, _ := json.Marshal(differences[0].After)
	const want = `[{"requests":"controller/operator","when":{"verb":"delete","resource":"pods","name":"a"},"accepted":true,"since":"before-the-deletes","max":1}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestADifferenceIsLeftToChanceOnlyIfItIsCommonWithoutAFault(t *testing.T) {
	for _, c := range []struct {
		agreed, seen int
		stays        bool
	}{{0, 1, true}, {0, 2, false}, {20, 2, true}, {20, 8, false}} {
		runs := comparison{clean: "Widget/a {status: {p: 1, q: 1}}", faulty: "Widget/a {status: {p: 2, q: 2}}"}
		_, faulty, oracle, differences := runs.compare(t)
		for range c.agreed {
			oracle.NoteAgreement(1)
		}
		for range c.seen {
			oracle.NoteWithoutFault(differences[:1])
		}
		want, excuses := texts(differences), []outcome.Excuse(nil)
		if !c.stays {
			want, excuses = want[1:], []outcome.Excuse{{What: "widget/a status.p", Why: outcome.SeenClean}}
		}
		if got := texts(oracle.Compare(runs.span, faulty.snapshots[0], faulty.snapshots[1])); !slices.Equal(got, want) ||
			!slices.Equal(oracle.Excuses(runs.span, faulty.snapshots[0], faulty.snapshots[1]), excuses) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWhatIsLetPassIsToldWithItsReason(t *testing.T) {
	c := comparison{
		clean:  "Widget/a {status: {id: $R, retries: 0}}\nDeployment/a {status: {replicas: 1}}",
		faulty: "Widget/a {status: {id: $R, retries: 2, paused: false}}\nDeployment/a {status: {replicas: 2}}",
	}
	_, faulty, oracle, _ := c.compare(t)
	want := []outcome.Excuse{
		{What: "deployment/a status", Why: outcome.Assigned}, {What: "widget/a status.id", Why: outcome.Random},
		{What: "widget/a status.paused", Why: outcome.Blank}, {What: "widget/a status.retries", Why: outcome.Diagnostic},
	}
	if got := oracle.Excuses(c.span, faulty.snapshots[0], faulty.snapshots[1]); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOneBaselineThatARaceHasLeftBehindDoesNotHideTheField(t *testing.T) {
	const grown, behind = "Widget/a {spec: {size: 1}}\n--\nWidget/a {spec: {size: 2}}", "Widget/a {spec: {size: 1}}\n--"
	for odd := range 3 {
		var baselines [][]*outcome.Snapshot
		for number := range 3 {
			baselines = append(baselines, play(t, number, map[bool]string{true: behind, false: grown}[number == odd]).snapshots)
		}
		oracle := outcome.Learn(baselines, nil)
		for script, want := range map[string][]string{grown: nil, behind: {"widget/a spec.size: want 2, got 1"}} {
			snapshots := play(t, 3, script).snapshots
			if got := texts(oracle.Compare(outcome.Span{From: 1, To: 2}, snapshots[1], snapshots[2])); !slices.Equal(got, want) {
				t.Errorf("baseline %d: got %q, want %q", odd, got, want)
			}
		}
		if got := oracle.Disagreements(); !slices.Equal(got, []string{"in one of them widget/a spec.size stayed as it was"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestAHeartbeatBesideAnIDIsCosmetic(t *testing.T) {
	const id, other = "00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"
	tracker := outcome.NewTracker("ns", nil)
	var last *history.Change
	for i, c := range []struct {
		holder   string
		cosmetic bool
	}{{id, false}, {id, true}, {other, false}} {
		last = write(t, "ns", "ConfigMap/lock", fmt.Sprintf("{data: {leader: '%s at 2026-01-01T00:00:0%dZ'}}", c.holder, i), last, id)
		if edits, err := tracker.Observe(history.Entry{Change: last}); err != nil || edits[0].Cosmetic != c.cosmetic {
			t.Errorf("write %d: got %+v, %v", i, edits, err)
		}
	}
}

func TestBaselinesThatDifferInNumberSetARangeAndSaySo(t *testing.T) {
	one, two := "Pod/a-$R {}", "Pod/a-$R {}\nPod/a-x$R {}"
	oracle := outcome.Learn([][]*outcome.Snapshot{play(t, 0, one).snapshots, play(t, 1, two).snapshots, play(t, 2, one).snapshots}, nil)
	if got := oracle.Disagreements(); !slices.Equal(got, []string{"they have 1 to 2 of pod/a-*"}) {
		t.Errorf("got %q", got)
	}
	for script, want := range map[string][]string{two: nil, two + "\nPod/a-y$R {}": {"pod/a-*: want 1 to 2, got 3"}} {
		snapshots := play(t, 3, script).snapshots
		if got := texts(oracle.Compare(outcome.Span{To: 1}, snapshots[0], snapshots[1])); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
