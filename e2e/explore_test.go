package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
	"github.com/seatrial/seatrial/sim/simtest"
)

const lifecycle = "../scenarios/examples/lifecycle.yaml"

// classicBug is a bug of the widget operator, with a search that is just wide enough to find it.
type classicBug struct {
	name    string
	search  sim.Search
	summary string
}

var classicBugs = []classicBug{
	{"one-check", sim.Search{Faults: []string{"error"}, Plans: 4}, "configmap/a-data is missing"},
	{"blind-create", sim.Search{Faults: []string{"lose-reply"}, Plans: 1}, "secret/a-key-*: want 1, got 2"},
	{"no-retry", sim.Search{Faults: []string{"error"}, Plans: 1}, "is not met"},
	{"early-release", sim.Search{Faults: []string{"crash"}, Plans: 12}, "configmap/a-data is left over"},
	{"edge-triggered", sim.Search{Faults: []string{"skip"}, Plans: 2}, "configmap/a-config is missing"},
	{"stale-delete", sim.Search{Faults: []string{"rewind"}, Plans: 1}, "configmap/a-data was deleted and made again"},
}

// sideBySide runs subtests at once whatever -parallel is, since they mostly wait.
func sideBySide[T any](t *testing.T, cases []T, name func(T) string, test func(*testing.T, T)) {
	var running sync.WaitGroup
	for _, c := range cases {
		running.Go(func() { t.Run(name(c), func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

// wantFound explores a scenario with a bug, and replays each finding that often with the bug and once without.
func wantFound(t *testing.T, file string, bug classicBug, replays int) {
	t.Helper()
	exploration, err := sim.Explore(t.Context(), sim.Options{Set: map[string]string{"bug": bug.name}, Out: t.TempDir()}, bug.search, file)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(exploration.Findings, func(f sim.Finding) bool { return strings.Contains(f.Summary, bug.summary) }) || exploration.Err() == nil {
		t.Fatalf("no finding says %q:\n%v", bug.summary, exploration)
	}
	t.Log(exploration)
	wantStoriesOfTheSavedRuns(t, cli.Outcome{Out: filepath.Dir(filepath.Dir(exploration.Findings[0].File))})
	for _, finding := range exploration.Findings {
		sideBySide(t, append(slices.Repeat([]string{bug.name}, replays), "none"), strings.Clone, func(t *testing.T, with string) {
			results, err := sim.Run(t.Context(), sim.Options{Set: map[string]string{"bug": with}}, finding.File)
			if err != nil {
				t.Fatal(err)
			}
			if want := map[bool]sim.Verdict{true: sim.Pass, false: sim.Fail}[with == "none"]; results[0].Verdict != want {
				text, _ := os.ReadFile(finding.File)
				t.Errorf("want %s, got %v\n%s", want, results[0], text)
			}
		})
	}
}

var (
	storyStep  = regexp.MustCompile(`^line (\d+: .*?)(?: \(\d+ times\))?$`)
	storyWrite = regexp.MustCompile(`^[> ] \S+: ((?:create|update|patch|delete) \S+ [^\s:]+)`)
)

// wantStoriesOfTheSavedRuns requires that the history behind each finding's timeline has the steps and the
// writes that its story tells of. No other run has the same line numbers and the same generated names.
func wantStoriesOfTheSavedRuns(t *testing.T, outcome cli.Outcome) {
	t.Helper()
	for _, finding := range outcome.Report(t).Exploration.Findings {
		var happened []string
		for _, entry := range outcome.History(t, *finding.Run) {
			if entry.Step != nil {
				happened = append(happened, fmt.Sprintf("%d: %s", entry.Step.Position.Line, entry.Step.Summary))
			} else if entry.Request != nil {
				happened = append(happened, apiproxy.Describe(entry.Request))
			}
		}
		told := 0
		for _, line := range finding.Story {
			for _, match := range slices.Concat(storyStep.FindAllStringSubmatch(line, 1), storyWrite.FindAllStringSubmatch(line, 1)) {
				if told++; !slices.Contains(happened, match[1]) {
					t.Errorf("the story of %s tells of %q, which is not in its run", finding.Fault, match[1])
				}
			}
		}
		if told == 0 {
			t.Errorf("the story of %s has no step and no write: %q", finding.Fault, finding.Story)
		}
	}
}

func TestExplorationFindsEachClassicBug(t *testing.T) {
	sideBySide(t, classicBugs, func(bug classicBug) string { return bug.name }, func(t *testing.T, bug classicBug) {
		bug.search.Patience = 5 * time.Second
		wantFound(t, lifecycle, bug, 1)
	})
}

func TestTheManualsFirstFinding(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	manual, err := os.ReadFile("../docs/exploration.md")
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(`(?m)^seatrial (.*)$`).FindAllStringSubmatch(string(manual), -1)
	statuses := []int{report.ExitFailed, report.ExitFailed, report.ExitPassed}
	if len(commands) != len(statuses) {
		t.Fatalf("the manual has the commands %q", commands)
	}
	out := filepath.Join(t.TempDir(), "out")
	for i, command := range commands {
		outcome := cli.Run(t, append(strings.Fields(strings.ReplaceAll(command[1], "seatrial-out", out)), "--out", out)...).Want(t, statuses[i])
		if i == 0 {
			outcome.Want(t, statuses[i], regexp.MustCompile(`(?s)FOUND .*?then it is killed`).FindString(string(manual)))
		}
	}
}

func TestEveryFindingReplaysTenTimesOutOfTen(t *testing.T) {
	cli.Long(t)
	for _, bug := range classicBugs {
		t.Run(bug.name, func(t *testing.T) {
			bug.search = sim.Search{}
			wantFound(t, lifecycle, bug, 10)
		})
	}
}

func TestTheCorrectOperatorHasNoFindingTenTimesOutOfTen(t *testing.T) {
	cli.Long(t)
	for range 10 {
		simtest.Explore(t, sim.Options{}, sim.Search{}, lifecycle)
	}
}

func TestExplorationInOneCall(t *testing.T) {
	t.Parallel()
	simtest.Explore(t, sim.Options{}, sim.Search{Plans: 6}, "../scenarios/examples/lifecycle.yaml")
}

const creation = `
-- create.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/examples/widgets.yaml
steps:
  - apply: $ROOT/scenarios/examples/widget.yaml
  - expect: widget/a
    condition: Ready
`

var planLine = regexp.MustCompile(`(?m)^(?:fired|unfired) +(.*)$`)

func TestShardsOfAnExplorationAreDisjointAndComplete(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, creation)
	outputs := make([]string, 2)
	sideBySide(t, []int{0, 1}, func(int) string { return "shard" }, func(t *testing.T, i int) {
		shard := []string{"0/2", "1/2"}[i]
		outputs[i] = cli.Run(t, "explore", filepath.Join(dir, "create.yaml"), "--faults", "crash,error", "-v", "--shard", shard, "--out", filepath.Join(dir, "shards", shard[:1])).
			Want(t, report.ExitPassed, "shard "+shard+": 0 findings").Output
	})
	var plans []string
	for _, match := range planLine.FindAllStringSubmatch(strings.Join(outputs, "\n"), -1) {
		if slices.Contains(plans, match[1]) {
			t.Errorf("ran twice: %s", match[1])
		}
		plans = append(plans, match[1])
	}
	for _, fault := range []string{"crash-after", "error"} {
		for _, write := range []string{"update widgets a", "create secrets a-key", "create configmaps a-config", "create configmaps a-data", "create statefulsets a", "update widgets/status a"} {
			if want := fault + " on " + write + ", at apply widget/a (line 5)"; !slices.Contains(plans, want) {
				t.Errorf("no shard ran %s", want)
			}
		}
	}
	merged := cli.Run(t, "report", filepath.Join(dir, "shards"), "--out", filepath.Join(dir, "merged")).Want(t, report.ExitPassed).Report(t).Exploration
	if merged.Planned != len(plans) || merged.Ran != len(plans) {
		t.Errorf("%d plans ran, and the merged report has %+v", len(plans), merged)
	}
	cli.Run(t, "report", filepath.Join(dir, "shards", "0"), "--out", filepath.Join(dir, "half")).Want(t, report.ExitInconclusive, "shard 1/2 is missing")
}

func TestAnInterruptedExplorationWritesWhatItHasFound(t *testing.T) {
	t.Parallel()
	running := cli.New(t, "explore", "scenarios/examples/lifecycle.yaml", "--set", "bug=stale-delete", "--faults", "rewind,lag", "--jobs", "2").Launch(t)
	running.Await(t, "^FOUND rewind")
	if err := running.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	explored := running.End().Want(t, report.ExitInterrupted, "plans not run", "interrupted: 1 finding", "restarts on the old view").Report(t).Exploration
	if explored.Ran >= explored.Planned || explored.Fired > explored.Ran {
		t.Errorf("got %+v", explored)
	}
	cli.Run(t, "lint", explored.Findings[0].File).Want(t, report.ExitPassed)
}

func TestWhatCannotBeExploredIsNoPass(t *testing.T) {
	t.Parallel()
	dir := cli.Files(t, creation+`
-- idle.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/examples/widgets.yaml
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}
`)
	for _, c := range []struct {
		file, bug, want string
		faults          []string
	}{
		{"create.yaml", "hot-loop", "status.checkedAt", nil},
		{"idle.yaml", "none", "no fault could be planned", []string{"error"}},
	} {
		exploration, err := sim.Explore(t.Context(), sim.Options{Set: map[string]string{"bug": c.bug}, Out: t.TempDir()}, sim.Search{Faults: c.faults}, filepath.Join(dir, c.file))
		if err != nil || exploration.Err() == nil || exploration.Ran > 0 || !strings.Contains(exploration.String(), c.want) {
			t.Errorf("%s: want %q, got %v, %v", c.file, c.want, exploration, err)
		}
	}
}

func TestExploreRefusesBadFlags(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{
		"--faults=crsh": `there is no fault "crsh" to explore; choose among crash, error, lose-reply, lag, skip, rewind`,
		"--faults=":     "--faults names no fault",
		"--budget=0":    "want a number of plans or a duration",
		"--patience=0":  "--patience must be above zero",
	} {
		cli.Run(t, "explore", "scenarios/examples/lifecycle.yaml", flag).Want(t, report.ExitInvalid, want)
	}
}

const gadgets = "testdata/gadget/gadgets.yaml"

func TestOperatorsOfOtherBuildsRaiseNoFalseAlarm(t *testing.T) {
	cli.Long(t)
	simtest.Explore(t, sim.Options{}, sim.Search{}, gadgets, "testdata/gadget/shell.yaml")
}

func TestAMaskedFieldIsNoFinding(t *testing.T) {
	cli.Long(t)
	search := sim.Search{Faults: []string{"crash"}, Patience: 5 * time.Second}
	simtest.Explore(t, sim.Options{}, search, "testdata/gadget/masked.yaml")
	exploration, err := sim.Explore(t.Context(), sim.Options{Out: t.TempDir()}, search, "testdata/gadget/unmasked.yaml")
	if err != nil || !strings.Contains(exploration.String(), `configmap/g-started data.startedWith: want "0", got "1"`) {
		t.Errorf("without the mask: %v, %v", exploration, err)
	}
}

func TestALongBackOffIsNoFinding(t *testing.T) {
	cli.Long(t)
	simtest.Explore(t, sim.Options{Set: map[string]string{"backoff": "6s"}}, sim.Search{Faults: []string{"error", "lose-reply"}, Plans: 12}, gadgets)
}

func TestBugsThatLeaveLittleTraceAreFound(t *testing.T) {
	cli.Long(t)
	bugs := []classicBug{
		{"stale-claim", sim.Search{Faults: []string{"rewind"}, Plans: 1}, "persistentvolumeclaim/g-data-1 was deleted and made again"},
		{"two-passwords", sim.Search{Faults: []string{"error"}, Plans: 4}, "differs from secret/g-key-* data.password"},
		{"no-finalizer", sim.Search{Faults: []string{"crash"}, Plans: 6}, "is left over"},
		{"panic", sim.Search{Faults: []string{"lose-reply"}, Plans: 2}, "exited"},
	}
	sideBySide(t, bugs, func(bug classicBug) string { return bug.name }, func(t *testing.T, bug classicBug) {
		bug.search.Patience = 10 * time.Second
		wantFound(t, gadgets, bug, 2)
	})
	t.Run("shell", func(t *testing.T) {
		wantFound(t, "testdata/gadget/shell.yaml", classicBug{"one-check", sim.Search{Patience: 10 * time.Second}, "configmap/g-second is missing"}, 3)
	})
}
