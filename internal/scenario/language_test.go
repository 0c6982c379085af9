package scenario_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

const header = "apiVersion: seatrial.dev/v1\nkind: Scenario\n"

// inProject writes a txtar archive into a new working directory.
func inProject(t *testing.T, archive string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(archive)), "."); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, options scenario.Options, paths ...string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Load(paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, path)
}

func scopeOf(s *scenario.Scenario) expr.Scope {
	return expr.Scope{
		Names: map[string]any{
			"vars": maps.Clone(s.Vars), "ns": "run-1", "certDir": "/certs",
			"old": map[string]any{"metadata": map[string]any{"name": "db-0"}},
		},
		Port: func(name string) (int, error) { return 1000 + len(name), nil },
	}
}

func resolve[T any](t *testing.T, s *scenario.Scenario, parts ...scenario.Lazy[T]) []T {
	t.Helper()
	var values []T
	for _, part := range parts {
		value, err := part.Resolve(scopeOf(s))
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func actions(t *testing.T, s *scenario.Scenario, steps []scenario.Step) []scenario.Action {
	t.Helper()
	var all []scenario.Action
	for _, step := range steps {
		all = append(all, resolve(t, s, step.Action)...)
	}
	return all
}

func same(t *testing.T, want, got any, options ...cmp.Option) {
	t.Helper()
	options = append(options,
		cmpopts.IgnoreTypes(source.Position{}, []scenario.Step{}),
		cmp.Transformer("pattern", func(r *regexp.Regexp) (text string) {
			if r != nil {
				text = r.String()
			}
			return text
		}),
		cmp.Transformer("cel", func(p *expr.Program) (text string) {
			if p != nil {
				text = p.String()
			}
			return text
		}))
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEveryVerbGivesItsActionWithDefaults(t *testing.T) {
	type (
		Ref    = scenario.Ref
		Target = scenario.Target
		object = map[string]any
	)
	cel := func(text string) *expr.Program {
		program, err := expr.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		return program
	}
	objects := func(contents ...object) (all scenario.Manifests) {
		all = make(scenario.Manifests, len(contents))
		for i, content := range contents {
			all[i].Unstructured = &unstructured.Unstructured{Object: content}
		}
		return all
	}
	pod := func(name string) Ref { return Ref{Kind: "pod", Name: name} }
	operator := func(replica string) Ref { return Ref{Kind: "controller", Name: "operator", Replica: replica} }
	widget := object{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": object{"name": "a"},
		"spec": object{"size": int64(3), "host": "a.run-1.svc", "script": "echo ${HOME} $(NAME) ${{ kept }}"}}
	config := object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "c"}, "data": object{"cel": "3", "v": "8.10"}}
	dir := absolute(t, "testdata/every")

	s := load(t, scenario.Options{}, "testdata/every")[0]
	got := actions(t, s, s.Steps)
	same(t, []scenario.Action{
		&scenario.Apply{Objects: objects(widget), Binding: scenario.Binding{As: "first"}},
		&scenario.Apply{Objects: objects(config, widget), Rejected: regexp.MustCompile("immutable"), Within: time.Millisecond},
		&scenario.Mark{Name: "begun"},
		&scenario.Wait{
			Condition: scenario.Condition{
				Ref: Ref{Kind: "pod", Labels: "role in (primary, replica)", Namespace: "kube-system"}, Count: new(3),
				Match: object{"status": object{"conditions": []any{object{"type": "Ready", "status": "True"}}}, "spec": object{"nodeName": nil}},
				Type:  "Ready", Status: "False", CEL: cel("self.metadata.name != '${{ kept }}'"), Changed: true,
			},
			Binding: scenario.Binding{AsList: "all_pods"}, Within: 10 * time.Second, For: 2 * time.Second,
		},
		&scenario.Wait{Condition: scenario.Condition{Absent: true, Ref: Ref{Kind: "widgets.example.com", Name: "a"}}},
		&scenario.Wait{Condition: scenario.Condition{Check: cel("!has(first.status) && all_pods.size() == vars.size")}},
		&scenario.Patch{Ref: Ref{Kind: "sts", Name: "db"}, Merge: []byte(`{"spec":{"replicas":5}}`), Subresource: "scale"},
		&scenario.Delete{Ref: pod("db-0"), Cascade: "orphan", Grace: new(5 * time.Second)},
		&scenario.Delete{Ref: Ref{Kind: "pod", Labels: "app=web,tier=1"}, Wait: true, Cascade: "background"},
		&scenario.Settle{Quiet: 500 * time.Millisecond},
		&scenario.Order{Conditions: []scenario.Condition{{Ref: pod("a"), Name: "a first"}, {Ref: pod("b"), Absent: true}}, Since: "begun"},
		&scenario.Requests{Ref: operator("leader"), When: scenario.When{Verb: "write", Resource: "widgets/status", Name: "a*", Nth: 1}, Since: "begun", Min: new(0), Max: new(3)},
		&scenario.Metric{Ref: operator("1"), Series: "reconciles_total", Labels: map[string]string{"result": "success", "code": "200"}, CEL: cel("value >= 1")},
		&scenario.Log{Ref: pod("db-0"), Matches: regexp.MustCompile("ready for connections")},
		&scenario.SQL{Ref: pod("db-0"), Query: "SELECT 1 AS one", CEL: cel("rows[0].one == 1")},
		&scenario.SQL{Ref: pod("db-0"), Query: "DO SLEEP(60)", Background: true, Rejected: regexp.MustCompile(".*")},
		&scenario.Traffic{Service: "db-primary", Clients: 4, MaxOutage: 5 * time.Second},
		&scenario.Run{Command: []string{"sh", "-c", "kubectl get pods -n run-1 | wc -l"}, Script: true, Dir: dir, Stdout: regexp.MustCompile("3")},
		&scenario.Run{Command: []string{"false"}, Dir: dir, ExitCode: 1},
		&scenario.Sleep{For: time.Second},
		&scenario.Kill{Target: Target{Ref: Ref{Kind: "pod", Labels: "role=primary"}, Pick: 1, Binding: scenario.Binding{As: "old"}}, StayDown: true},
		&scenario.Start{Target: Target{Ref: pod("db-0")}},
		&scenario.Kill{Target: Target{Ref: Ref{Kind: "apiserver"}}, Down: 5 * time.Second},
		&scenario.Kill{Target: Target{Ref: pod("db-1")}, Wipe: true},
		&scenario.Stop{Target: Target{Ref: Ref{Kind: "traffic"}}},
		&scenario.Freeze{Target: Target{Ref: operator("")}, For: time.Second},
		&scenario.Resume{Target: Target{Ref: operator("")}},
		&scenario.Unready{Target: Target{Ref: pod("db-2")}},
		&scenario.Link{Target: Target{Ref: operator("0")}, From: []Ref{{Kind: "apiserver"}}, OneWay: true},
		&scenario.Link{Target: Target{Ref: pod("db-0")}, From: []Ref{{Kind: "traffic"}, {Kind: "pod", Labels: "role=replica"}}, By: 50 * time.Millisecond},
		&scenario.Heal{Name: "cut"},
		&scenario.Inject{Fault: "error", Controller: "operator", When: scenario.When{Verb: "update", Nth: 2}, Times: 1, Code: 500},
		&scenario.Inject{Fault: "delay", Controller: "operator/leader", When: scenario.When{Nth: 1}, By: time.Second, For: 5 * time.Second},
		&scenario.Inject{Fault: "lag", Controller: "pod/agent", When: scenario.When{Resource: "pods", Nth: 1}, For: time.Second, Times: 2},
		&scenario.Inject{Fault: "rewind", Controller: "built", When: scenario.When{Nth: 1}, Times: 1, To: "begun"},
		&scenario.Chaos{For: 30 * time.Second, Every: 2 * time.Second, AtOnce: 2},
		&scenario.Heal{Name: "all"},
	}, got)
	same(t, []scenario.Action{
		&scenario.Kill{Target: Target{Ref: Ref{Kind: "pod"}, Pick: 1}, Down: 10 * time.Second},
		&scenario.Link{Target: Target{Ref: pod("db-0")}},
	}, actions(t, s, got[len(got)-2].(*scenario.Chaos).Faults))
}

func TestSetupGivesControllersAndPodsWithDefaults(t *testing.T) {
	s := load(t, scenario.Options{}, "testdata/every/every.yaml")[0]
	dir, crd := absolute(t, "testdata/every"), scenario.Path{Path: "testdata/every/crd.yaml"}
	same(t, []any{"every", []string{"slow", "mysql"}, 2 * time.Minute, true, []string{"Secret:data.password"}, []scenario.Path{crd}, 2},
		[]any{s.Name, s.Tags, s.Timeout, s.Isolated, s.Masks, s.CRDs, len(resolve(t, s, s.Before...))})
	var controllers []scenario.Controller
	for _, c := range s.Controllers {
		controllers = append(controllers, resolve(t, s, c.Spec)...)
	}
	same(t, []scenario.Controller{
		{Go: &scenario.Path{Path: dir}, Dir: dir, Replicas: 1, Webhook: &scenario.Webhook{Port: 9443, CertName: "tls.crt", KeyName: "tls.key"}},
		{Func: "widgets", Dir: dir, Replicas: 1, Autostart: true, Restart: true},
		{
			Command: []string{dir + "/bin/manager", "--verbose"}, Dir: dir, Args: []string{"--workers", "4", "--metrics=:1007"},
			Env: map[string]string{"CERTS": "/certs", "VERSION": "8.10", "DEBUG": "true"}, Replicas: 2, RBAC: []scenario.Path{crd},
			Metrics: "127.0.0.1:1007", Webhook: &scenario.Webhook{Port: 1007, CertName: "tls.crt", KeyName: "tls.key"},
			InCluster: true, Deployment: &crd, Resync: 2 * time.Second, Autostart: true, Restart: true, MayExit: true,
		},
	}, controllers)
	same(t, []scenario.PodRule{
		{
			Image: "nginx:*", Labels: "app=web", Owner: "Job", Runtime: "stub",
			ReadyAfter: time.Second, StopAfter: 2 * time.Second, NeverReady: true, ExitCode: new(0),
			Exec: []scenario.StubExec{{Matches: "^ping", Stdout: "pong", ExitCode: 1}},
			HTTP: []scenario.StubHTTP{{Port: 80, Path: "/health", Status: 200, Body: `{"ok":true}`, TLSSecret: "serving"}},
		},
		{Container: "agent", Pod: "db-*", Runtime: "process", Command: []string{dir + "/agent", "run-1"}, Dir: dir},
		{Image: "percona:*", Runtime: "mysql"},
		{Image: "hungry:*", Runtime: "stub", OOMKilled: true},
		{Image: "typo:*", Runtime: "stub", PullFails: true},
	}, resolve(t, s, s.Pods...))
	always := resolve(t, s, s.Always...)[0]
	same(t, []any{"one primary", true, 9}, []any{always.Name, always.MayBeEmpty, always.Position.Line})
}

func TestAReferenceToAnotherNamespaceImpliesIsolation(t *testing.T) {
	for text, want := range map[string]bool{
		"never: {expect: secret, namespace: default}":     true,
		"steps: {absent: secret, namespace: default}":     true,
		"steps: {absent: secret, namespace: '${{ ns }}'}": false,
	} {
		scenarios, err := scenario.Parse([]byte(text), source.Position{}, scenario.Options{})
		if err != nil || scenarios[0].Isolated != want {
			t.Errorf("%s: want isolated to be %t; error %v", text, want, err)
		}
	}
}
