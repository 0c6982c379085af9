package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// reload writes s into another directory, and loads it from there.
func reload(t *testing.T, s *scenario.Scenario) *scenario.Scenario {
	t.Helper()
	dir := t.TempDir()
	text, err := s.Encode(dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "copy.yaml"), text, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return load(t, scenario.Options{}, dir)[0]
}

// meaning is all that a run takes from a scenario.
func meaning(t *testing.T, s *scenario.Scenario) []any {
	t.Helper()
	all := []any{
		s.Name, s.Description, s.Tags, s.Vars, s.Timeout, s.Isolated, s.Masks, s.CRDs, s.Webhooks, s.Network, s.Egress, s.Images, s.Volumes,
		resolve(t, s, s.Before...), resolve(t, s, s.Pods...), resolve(t, s, s.Always...), resolve(t, s, s.Never...), actions(t, s, s.Steps),
	}
	for _, c := range s.Controllers {
		all = append(all, c.Name, resolve(t, s, c.Spec))
	}
	return all
}

func TestAnEncodedScenarioMeansTheSameInAnotherDirectory(t *testing.T) {
	s := load(t, scenario.Options{}, absolute(t, "testdata/every/every.yaml"))[0]
	again := reload(t, s)
	same(t, meaning(t, s), meaning(t, again), cmp.Comparer(func(a, b scenario.Path) bool { return filepath.Clean(a.Path) == filepath.Clean(b.Path) }))
}

func TestAnAmendedStepKeepsItsPlaceAndCanBeEncoded(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+"vars: {down: 2s}\nsteps:\n  - kill: pod\n    labels: app=db\n    down: ${{ vars.down }}\n")
	s := load(t, scenario.Options{}, ".")[0]
	step, err := s.Amend(s.Steps[0], map[string]string{"kill": "pod/db-0", "labels": "", "pick": "1", "name": "first"})
	if err != nil {
		t.Fatal(err)
	}
	same(t, []any{"first", 5}, []any{step.Name, step.Position.Line})
	s.Steps[0] = step
	again := reload(t, s)
	same(t, []scenario.Action{&scenario.Kill{Target: scenario.Target{Ref: scenario.Ref{Kind: "pod", Name: "db-0"}, Pick: 1}, Down: 2 * time.Second}},
		actions(t, again, again.Steps))

	_, err = s.Amend(step, map[string]string{"pick": "0"})
	same(t, "a.yaml:5:5: pick: want a whole number, 1 or more, got 0", fmt.Sprint(err))
}

func TestWhatWasBuiltInGoIsNeitherEncodedNorAmended(t *testing.T) {
	at := source.Position{File: "a_test.go", Line: 7}
	s := &scenario.Scenario{Steps: []scenario.Step{{Position: at, Verb: "sleep", Action: scenario.Fixed[scenario.Action](&scenario.Sleep{}, at)}}}
	_, err := s.Encode(t.TempDir())
	same(t, "a_test.go:7: a part that was built in Go cannot be written as YAML", fmt.Sprint(err))
	_, err = s.Amend(s.Steps[0], nil)
	same(t, "a_test.go:7: a step that was built in Go cannot be amended", fmt.Sprint(err))
}
