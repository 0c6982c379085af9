package e2e_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

const depots = "testdata/depot/depots.yaml"

// seededDefect is a bug of the depot operator, with all the families of the one planner that finds it.
type seededDefect struct {
	name, families, summary string
}

var seededDefects = []seededDefect{
	{"owed-in-memory", "crash error lose-reply", "configmap/d-record data.indexed"},
	{"no-finalizer", "crash", "configmap/d-record is left over"},
	{"no-relist", "skip lag", ""},
	{"deletes-by-cache", "rewind", "configmap/d-record was deleted and made again"},
	{"sweeps-by-cache", "stale-kind", "was deleted and made again"},
	{"failure-is-absence", "read", "configmap/d-ledger was deleted and made again"},
	{"timeout-is-success", "timeout throttle", "configmap/d-config"},
	{"conflict-is-success", "conflict", "configmap/d-config"},
	{"no-reconnect", "outage", ""},
	{"half-installed", "startup", "configmap/defaults is missing"},
	{"unfenced-delete", "deposed", "configmap/d-record"},
	{"ignores-exec-failure", "exec", `depot/d status.version: want "7.1", got ""`},
	{"ignores-call-failure", "connection", `depot/d status.token: want "open-sesame", got ""`},
	{"never-forgives", "pod", "status.conditions[type=Ready].status"},
	{"late-finalizer", "haste", "configmap/d-record is left over"},
	{"trusts-its-stamp", "drift", `configmap/d-config data.level: want "bronze", got "changed-by-hand"`},
	{"never-unsets", "spec", `configmap/d-config data.motto: want "", got "other"`},
	{"only-at-creation", "spec", `configmap/d-config data.motto: want "other", got ""`},
	{"ignores-a-field", "spec", "spec.priorityClassName has no effect"},
	{"stale-alarm", "pair", "configmap/d-alarm is left over"},
}

func (d seededDefect) options(t *testing.T, bug string) sim.Options {
	return sim.Options{Set: map[string]string{"bug": bug, "elect": strconv.FormatBool(d.families == "deposed")}, Out: t.TempDir()}
}

const depotPatience = 5 * time.Second

func TestEachPlannerFindsItsSeededDefect(t *testing.T) {
	cli.Long(t)
	for _, defect := range seededDefects {
		t.Run(defect.name, func(t *testing.T) {
			t.Parallel()
			search := sim.Search{Faults: strings.Fields(defect.families)[:1], Patience: depotPatience}
			exploration, err := sim.Explore(t.Context(), defect.options(t, defect.name), search, depots)
			at := slices.IndexFunc(exploration.Findings, func(f sim.Finding) bool { return strings.Contains(f.Summary, defect.summary) })
			if err != nil || at < 0 {
				t.Fatalf("no finding says %q: %v\n%v", defect.summary, err, exploration)
			}
			t.Log(exploration)
			for bug, want := range map[string]sim.Verdict{defect.name: sim.Fail, "none": sim.Pass} {
				if results, err := sim.Run(t.Context(), defect.options(t, bug), exploration.Findings[at].File); err != nil || results[0].Verdict != want {
					t.Errorf("with the bug %s, want %s, got %v, %v\n%s", bug, want, results, err, read(t, exploration.Findings[at].File))
				}
			}
		})
	}
}

func TestNoOtherPlannerFindsASeededDefect(t *testing.T) {
	cli.Long(t)
	for _, defect := range seededDefects {
		t.Run(defect.name, func(t *testing.T) {
			others := slices.DeleteFunc(explore.DefaultFamilies(), func(family string) bool { return slices.Contains(strings.Fields(defect.families), family) })
			simtest.Explore(t, defect.options(t, defect.name), sim.Search{Faults: others, Patience: depotPatience}, depots)
		})
	}
}

func TestNoPlannerFindsAnythingInTheCorrectDepotOperator(t *testing.T) {
	cli.Long(t)
	for _, elect := range []string{"false", "true"} {
		simtest.Explore(t, sim.Options{Set: map[string]string{"elect": elect}}, sim.Search{}, depots)
	}
}

func TestASleepInMidReconcileAndAHeartbeatHideNothing(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	cli.Run(t, "explore", "e2e/"+depots, "--set", "sleepy=true", "--set", "bug=timeout-is-success", "--faults", "timeout", "--patience", "8s").
		Want(t, report.ExitFailed, `configmap/d-config data.level: want "gold", got "bronze"`)
}

func TestASearchIsResumedWithItsFindings(t *testing.T) {
	t.Parallel()
	search := []string{"explore", filepath.Join(cli.Files(t, creation), "create.yaml"), "--set", "bug=one-check", "--faults", "error", "--patience", "2s", "-v", "--out", t.TempDir()}
	cli.Run(t, append(search, "--resume")...).Want(t, report.ExitInvalid, "there is no exploration to resume")
	first := cli.Run(t, append(search, "--budget", "4")...).Want(t, report.ExitFailed, "1 finding", "4 ran",
		"the request of the controller to create configmaps a-data failed. The run then stays in a wrong state: configmap/a-data is missing.",
		"left out, since it differs between the runs without a fault: secret/a-key data.password")
	second := cli.Run(t, append(search, "--resume", "--budget", "1")...).Want(t, report.ExitFailed, "1 finding", "5 ran")
	if plans := planLine.FindAllString(second.Output, -1); len(plans) != 1 || strings.Contains(first.Output, plans[0]) {
		t.Errorf("it went on with %q", plans)
	}
	cli.Run(t, "lint", filepath.Join(search[len(search)-1], "findings")).Want(t, report.ExitPassed)
}

func TestAFailureThatDoesNotRepeatHidesNoLaterOne(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	// The step fails only the first time that it meets the bug.
	dir := cli.Files(t, `
-- once.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/examples/widgets.yaml
steps:
  - apply: $ROOT/scenarios/examples/widget.yaml
  - run: kubectl wait widget/a --for=condition=Ready && { kubectl get configmap a-data || ! mkdir met; }
  - expect: widget/a
    condition: Ready
`)
	cli.Run(t, "explore", filepath.Join(dir, "once.yaml"), "--set", "bug=one-check", "--faults", "error", "--patience", "3s", "--budget", "4").
		Want(t, report.ExitFailed, "configmap/a-data is missing", "failed once and did not repeat")
}

func TestWhatATimerWouldDoAnywayIsNoFinding(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	dir := cli.Files(t, `
-- timer.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
vars: {later: late}
controllers:
  loop: {command: [sh, loop.sh, "${{ vars.later }}"]}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: order}}
  - expect: configmap/first
-- loop.sh --
until kubectl get configmap order; do sleep 0.3; done
if kubectl create configmap first; then sleep 14; kubectl create configmap "$1"; else kubectl create configmap late; fi
exec sleep 600
`)
	search := []string{"explore", filepath.Join(dir, "timer.yaml"), "--faults", "crash", "--patience", "15s"}
	cli.Run(t, search...).Want(t, report.ExitPassed, "0 findings", "since it comes with time and no fault")
	cli.Run(t, append(search, "--set", "later=other")...).Want(t, report.ExitFailed, "configmap/late is left over")
}

func TestAProjectWithNoScenarioIsExplored(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	explore := cli.New(t, "explore", "--budget", "20")
	explore.Dir = strangersProject(t, "widget-operator")
	explore.Launch(t).End().Want(t, report.ExitPassed, "which was derived from the project", "0 findings", "20 ran")
	if _, err := os.Stat(filepath.Join(explore.Dir, "scenarios")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it wrote into the project: %v", err)
	}
}
