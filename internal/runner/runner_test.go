package runner_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	pool   = runner.New(runner.Options{})
)

func TestMain(m *testing.M) {
	quiet.Libraries()
	before := goleak.IgnoreCurrent()
	code := m.Run()
	err := pool.Close()
	if code == 0 && err == nil {
		err = goleak.Find(before)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func load(t *testing.T, path string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Load([]string{path}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

func run(t *testing.T, s *scenario.Scenario, seed int64) runner.Result {
	if slices.Contains([]string{"sql.yaml", "reset-traffic.yaml"}, filepath.Base(s.File)) {
		mysqltest.Need(t)
	}
	return pool.Run(t.Context(), s, runner.RunOptions{Seed: seed, Funcs: map[string]launcher.Func{"copier": copier}})
}

func TestScenariosThatHoldPassWithoutAWarning(t *testing.T) {
	t.Parallel()
	for _, s := range load(t, "testdata/pass") {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			if result := run(t, s, 1); result.Verdict != verdict.Pass || len(result.Warnings) > 0 {
				t.Errorf("\n%s", report.RunText(result.Run, ""))
			}
		})
	}
}

func TestScenariosThatDoNotHoldSayWhy(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/fail/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			var got strings.Builder
			for _, s := range load(t, file) {
				result := run(t, s, 1)
				if result.Verdict == verdict.Pass && len(result.Warnings) == 0 {
					t.Errorf("%s passed", s.Name)
				}
				got.WriteString(steady(report.RunText(result.Run, ""), result.Namespace) + "\n")
			}
			golden := strings.TrimSuffix(file, ".yaml") + ".golden"
			if *update {
				if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got.String()); diff != "" {
				t.Errorf("the output differs from %s (-want +got):\n%s", golden, diff)
			}
		})
	}
}

func TestAHistoryHasOnlyTheNamesOfWhatWasThereBeforeAndNeverChanged(t *testing.T) {
	t.Parallel()
	scenarios, err := scenario.Parse([]byte("steps: [{expect: namespace/default, match: {status: {phase: Active}}}]"), source.Position{File: "s.yaml"}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result := run(t, scenarios[0], 1)
	objects := map[string]string{}
	for _, entry := range result.History {
		if entry.Change != nil {
			objects[entry.Change.String()] = string(entry.Change.Object)
		}
	}
	if got, want := objects["namespace/default"], `{"kind":"Namespace","metadata":{"name":"default"}}`; got != want || result.Verdict != verdict.Pass {
		t.Errorf("got %s and %s, want a pass and %s", result.Verdict, got, want)
	}
	if got := objects["configmap/kube-root-ca.crt"]; !strings.Contains(got, "CERTIFICATE") {
		t.Errorf("an object of the run's namespace has lost its content: %s", got)
	}
}

func TestCRDsAreReadOnceUntilThePoolIsToldToRereadThem(t *testing.T) {
	t.Parallel()
	namespaced, err := os.ReadFile("testdata/gizmos.yaml")
	if err != nil {
		t.Fatal(err)
	}
	file, idle := filepath.Join(t.TempDir(), "crd.yaml"), runner.New(runner.Options{})
	needsOwnPlane := func(scope string) bool {
		if err := os.WriteFile(file, []byte(strings.Replace(string(namespaced), "Namespaced", scope, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
		scenarios, err := scenario.Parse(fmt.Appendf(nil, "{crds: [%q], steps: [{delete: gizmo/g}]}", file), source.Position{File: "s.yaml"}, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return idle.NeedsOwnPlane(scenarios[0])
	}
	if needsOwnPlane("Namespaced") || needsOwnPlane("Cluster") {
		t.Error("the file was read again")
	}
	if idle.Reread(); !needsOwnPlane("Cluster") {
		t.Error("the file was not read again")
	}
}

// varying matches the times, revisions and counts that differ from run to run.
var varying = regexp.MustCompile(`\d+\.\d+(s)|(revision )\d+|\d+( times)`)

func steady(text, namespace string) string {
	if namespace != "" {
		text = strings.ReplaceAll(text, namespace, "NS")
	}
	return varying.ReplaceAllString(text, "${2}N${1}${3}")
}
