package launcher_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestAControllerIsKilledStoppedAndStarted(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`}}`)
		if !slices.ContainsFunc(b.options.History.Entries(), func(e history.Entry) bool { return e.Request != nil && e.Request.Verb == "watch" }) {
			t.Error("Start returned before the controller had opened its watch")
		}
		b.works("a")
		b.must(b.Kill(t.Context(), first, false))
		b.wantLives(first, "began 137 began")
		b.works("b")
		b.must(b.Stop(t.Context(), first))
		b.must(b.Kill(t.Context(), first, false))
		b.wantLives(first, "began 137 began 0")
		b.must(b.Start(t.Context(), first))
		b.must(b.Start(t.Context(), first))
		b.works("c")
		b.must(b.Kill(t.Context(), first, true))
		b.wantLives(first, "began 137 began 0 began 137")
	})
}

func TestAnInjectedCrashIsFollowedByARestart(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`}}`)
		b.inject(apiproxy.CrashBefore, scenario.When{Verb: "create"})
		b.works("a")
		b.wantLives(first, "began 137 began")
	})
}

func TestWithoutAutostartOrRestartAControllerWaitsToBeStarted(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`, autostart: false, restart: false}}`)
		b.wantLives(first, "")
		b.must(b.Start(t.Context(), first))
		b.inject(apiproxy.CrashAfter, scenario.When{Verb: "create"})
		b.works("a")
		b.awaitLives(first, "began 137")
		b.must(b.Kill(t.Context(), first, false))
		b.wantLives(first, "began 137")
		b.must(b.Start(t.Context(), first))
		b.works("b")
	})
}

func TestAnExitThatNoFaultCausedFailsTheRun(t *testing.T) {
	t.Parallel()
	for script, want := range map[string][]string{
		`echo one; echo two >&2; exit 3`:       {"controller/op/0 exited with status 3, and no fault caused that", "its log ends:\n    one\n    two", "mayExit"},
		`exit 0`:                               {"status 0", "it wrote nothing"},
		`kill -SEGV $$`:                        {"status 139 (segmentation fault)"},
		`echo panic: boom; seq 100; exit 2`:    {"it crashed:\n    panic: boom\n    1\n"},
		`echo not running in-cluster; exit 1`:  {"set `inCluster: true`"},
		`echo no matches for kind Foo; exit 1`: {"add its definition to `crds`"},
	} {
		b := newBench(t, `controllers: {op: {command: [sh, -c, "`+script+`"]}}`)
		var failure *check.Violation
		if err := b.failure(); !errors.As(err, &failure) {
			t.Fatalf("%s: got %v, want a violation", script, err)
		}
		b.wantText(script, explain(failure), want...)
		if failure.Position.Line != 2 {
			t.Errorf("%s: the failure is at %s, want line 2", script, failure.Position)
		}
	}
}

func TestAFuncThatReturnsOrPanicsFailsTheRun(t *testing.T) {
	t.Parallel()
	for want, function := range map[string]launcher.Func{
		"status 1, and no fault caused that\n  its log ends:\n    gave up": func(context.Context, launcher.Replica) error { return errors.New("gave up") },
		"panic: boom": func(context.Context, launcher.Replica) error { panic("boom") },
	} {
		b := newBench(t, `controllers: {op: {func: f}}`)
		b.options.Funcs["f"] = function
		b.wantText("the failure", explain(b.failure()), want)
	}
}

func TestAnExitOverOneFailedRequestFailsTheRunAndNamesIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, `controllers: {op: {func: brittle}}`)
	b.options.Funcs["brittle"] = func(ctx context.Context, replica launcher.Replica) error {
		_, err := kubernetes.NewForConfigOrDie(replica.Config).CoreV1().Secrets(replica.Namespace).Get(ctx, "a", metav1.GetOptions{})
		return err
	}
	b.inject(apiproxy.Error, scenario.When{})
	b.wantText("the failure", explain(b.failure()), "exited with status 1 after error on get secrets a", "mayExit")
}

func TestAControllerThatMayExitIsRestarted(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {op: {command: [sh, -c, "exit 4"], mayExit: true, autostart: false}}`)
	b.must(b.Start(t.Context(), first))
	b.awaitLives(first, "began 4! began 4! began")
}

func TestAControllerThatForksIgnoresSIGTERMAndFloodsItsLogLeavesNothing(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {op: {command: [./unruly], autostart: false}}
-- unruly --
#!/bin/sh
trap '' TERM
yes flood | head -n 300000
(sleep 600 & echo "orphan $!")
sleep 600
`)
	b.must(b.Start(t.Context(), first))
	orphan, err := strconv.Atoi(b.awaitLine(first, "orphan "))
	b.must(err)
	if b.options.Logs.Dropped(first) == 0 {
		t.Error("the whole flood was kept")
	}
	launcher.SetGrace(b.Launcher, 0)
	b.must(b.Stop(t.Context(), first))
	b.wantLives(first, "began 137")
	b.awaitLine(first, "seatrial: it has not ended")
	if stat, _ := os.ReadFile("/proc/" + strconv.Itoa(orphan) + "/stat"); syscall.Kill(orphan, 0) == nil && !strings.Contains(string(stat), ") Z") {
		t.Errorf("its orphan lives on: %s", stat)
	}
}

func TestAControllerHasTheUsersHomeButNoWayToTheirCluster(t *testing.T) {
	b := newBench(t, `controllers: {op: {command: [./show], args: ["${{ ns }}", $(KUBECONFIG)], env: {MINE: "${{ certDir }}"}, autostart: false}}
-- show --
#!/bin/sh
echo "got $(cat ~/tool) $(grep -c theirs ~/.kube/config) [$KUBERNETES_SERVICE_HOST] $1" $(ls "$MINE") "$(cmp "$KUBECONFIG" ~/.kube/config && cmp "$KUBECONFIG" "$2" && echo same)"
exec sleep 600
-- home/tool --
hammer
-- home/.kube/config --
theirs
`)
	t.Setenv("HOME", filepath.Join(b.files, "home"))
	t.Setenv("KUBECONFIG", filepath.Join(b.files, "home/.kube/config"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.2")
	b.must(b.launch())
	b.must(b.Start(t.Context(), first))
	if got, want := b.awaitLine(first, "got "), "hammer 0 [] "+b.options.Namespace+" ca.crt tls.crt tls.key same"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAProgramThatCannotBeRunIsExplained(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]string{
		`command: [no-such-program]`: `there is no program "no-such-program" beside seatrial or on PATH`,
		`command: [plain]`:           "write ./plain",
		`command: [./bin/manager]`:   "build it first",
		`command: [./dir]`:           "is a directory",
		`command: [./plain]`:         "a script needs a #! line",
		`command: [./dos]`:           "carriage return",
		`func: operater`:             `no func "operater" is registered; there are operator`,
		`go: dir`:                    "undefined: missing",
	} {
		b := newBench(t, "controllers: {op: {"+program+"}}\n-- plain --\ntrue\n-- dos --\n#!/bin/sh\r\n"+
			"-- dir/go.mod --\nmodule broken\n-- dir/main.go --\npackage main\nfunc main() { missing() }\n")
		b.wantText(program, explain(b.failure()), "s.yaml:2", want)
	}
}

func TestAGoPackageIsBuiltOnce(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {op: {go: "my op/manager", autostart: false}}
-- my op/go.mod --
module mine
-- my op/manager/main.go --
package main
import ("os"; "time")
func main() { println("I am", os.Args[0]); time.Sleep(time.Hour) }
`)
	b.must(b.Start(t.Context(), first))
	program := b.awaitLine(first, "I am ")
	if filepath.Base(program) != "manager" {
		t.Errorf("the program is %s, want it named after its package", program)
	}
	b.must(os.Remove(filepath.Join(b.files, "my op/manager/main.go")))
	again, err := b.options.Builder.Build(t.Context(), scenario.Path{Path: filepath.Join(b.files, "my op/manager")}, b.files)
	if err != nil || again != program {
		t.Errorf("a second build gave %s, %v; want %s", again, err, program)
	}
}

func TestReferencesResolveToParties(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {a: {func: operator, replicas: 2, autostart: false}, b: {func: operator, autostart: false, resync: 3s}}`)
	for ref, want := range map[scenario.Ref]string{
		{}:                             "controller/a/0 controller/a/1 controller/b/0",
		{Name: "a"}:                    "controller/a/0 controller/a/1",
		{Name: "a", Replica: "1"}:      "controller/a/1",
		{Name: "b", Replica: "leader"}: "controller/b/0",
		{Name: "a", Replica: "2"}:      "controller a has no replica 2: it has 2, counted from 0",
		{Name: "c"}:                    `there is no controller "c"; the scenario has a, b`,
	} {
		parties, err := b.Resolve(t.Context(), ref)
		got := history.JoinParties(parties, " ")
		if invalid := new(source.Error); errors.As(err, &invalid) {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", ref, got, want)
		}
	}
	if got := b.Resync().String(); got != "3s" {
		t.Errorf("Resync is %s, want 3s", got)
	}
	if err := b.Freeze("controller/a/0"); err == nil {
		t.Error("a func was said to be frozen")
	}
}
