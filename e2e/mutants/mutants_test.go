package mutants_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/sim"
)

func init() { quiet.Libraries() }

// checks are the ways in which a run can fail, each with how its message begins.
//
// That a refused write took effect is not among them. It takes a server that
// lies, which no defect of an operator brings about.
var checks = map[string]string{
	"expect":         `expect `,
	"absent":         `absent `,
	"check":          `check `,
	"always":         `always `,
	"never":          `never `,
	"order":          `order `,
	"settle":         `settle `,
	"requests":       `requests `,
	"metric":         `metric `,
	"log":            `log `,
	"sql":            `sql `,
	"run":            `run `,
	"exit":           `controller/\S+ exited with status`,
	"rbac":           `the roles of \S+ do not allow`,
	"lost writes":    `.*lost \d+ of \d+ acknowledged`,
	"deposed writes": `.*a deposed primary acknowledged`,
	"vanished reads": `.*vanished after being read`,
	"members agree":  `.*hold other rows`,
	"maxOutage":      `.*maxOutage is`,
}

func TestEveryPatchAppliesAndNamesAScenario(t *testing.T) {
	for _, m := range readMutants(t) {
		t.Run(m.name, func(t *testing.T) {
			m.overlay(t)
			if _, err := sim.Load(sim.Options{Set: m.set}, m.scenario); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestEveryPackageAndEveryCheckHasAMutant(t *testing.T) {
	packages, claimed := map[string]bool{}, map[string]bool{}
	for _, m := range readMutants(t) {
		packages[path.Dir(m.name)] = true
		for _, check := range m.checks {
			claimed[check] = true
		}
	}
	if got, want := slices.Sorted(maps.Keys(packages)), []string{"apps", "dispatch", "mysql", "supervisor", "topology"}; !slices.Equal(got, want) {
		t.Errorf("there are mutants of %q, want %q", got, want)
	}
	if got, want := slices.Sorted(maps.Keys(claimed)), slices.Sorted(maps.Keys(checks)); !slices.Equal(got, want) {
		t.Errorf("the patches name the checks\n%q, want\n%q", got, want)
	}
}

func TestEveryMutantIsCaught(t *testing.T) {
	if os.Getenv("SEATRIAL_MUTANTS") == "" {
		t.Skip("set SEATRIAL_MUTANTS=1, or run `make mutants`")
	}
	sound := filepath.Join(cli.Bin(t), "seatrial-operator")
	// A build takes every core, and a run mostly waits.
	var building sync.Mutex
	for _, m := range readMutants(t) {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			if control := m.run(t, sound); control.Verdict != sim.Pass {
				t.Fatalf("the scenario does not pass without the defect, so its failure would show nothing:\n%s", control)
			}

			program := filepath.Join(t.TempDir(), "seatrial-operator")
			build := exec.CommandContext(t.Context(), "go", "build", "-overlay", m.overlay(t), "-ldflags=-s", "-o", program, "./cmd/seatrial-operator")
			build.Dir = cli.Root()
			building.Lock()
			output, err := build.CombinedOutput()
			building.Unlock()
			if err != nil {
				t.Fatalf("go build: %v\n%s", err, output)
			}
			m.wantCaught(t, m.run(t, program))
		})
	}
}

func (m mutant) run(t *testing.T, program string) sim.Result {
	set := maps.Clone(m.set)
	set["operatorProgram"] = program
	results, err := sim.Run(t.Context(), sim.Options{Set: set, MySQL: "local"}, m.scenario)
	if err != nil || len(results) != 1 {
		t.Fatalf("want one run, which a Set line can choose from a matrix; got %d: %v", len(results), err)
	}
	return results[0]
}

func (m mutant) wantCaught(t *testing.T, result sim.Result) {
	if result.Verdict != sim.Fail {
		t.Fatalf("the mutant survived:\n%s", result)
	}
	// Traffic's checks are judged together, and all but the gravest follow the message.
	messages := []string{result.Message}
	for line := range strings.SplitSeq(result.String(), "\n") {
		if message, found := strings.CutPrefix(strings.TrimSpace(line), "also: "); found {
			messages = append(messages, message)
		}
	}
	for _, check := range m.checks {
		if !slices.ContainsFunc(messages, regexp.MustCompile("^"+checks[check]).MatchString) {
			t.Fatalf("it was caught, but not by %q:\n%s", check, result)
		}
	}
	t.Logf("caught by %s, at %s:%d: %.100s", result.Name, filepath.Base(result.File), result.Line, result.Message)
}
