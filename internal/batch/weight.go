package batch

import (
	"cmp"
	"encoding/json"
	"regexp"
	"runtime"
	"slices"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

// RunsPerCore is for runs of stubs, which mostly wait: for a controller's cache, a timer or a quiet period.
const RunsPerCore = 4

// AtOnce is how many runs are under way together. A heavy one gets a whole core,
// unless the user has given the number.
func (b *Batch) AtOnce(heavy bool) int {
	if heavy {
		return cmp.Or(b.Jobs, runtime.GOMAXPROCS(0))
	}
	return cmp.Or(b.Jobs, RunsPerCore*runtime.GOMAXPROCS(0))
}

// weight is how many light runs a run of the scenario takes the place of.
func (b *Batch) weight(s *scenario.Scenario) int64 {
	if b.Jobs == 0 && IsHeavy(s) {
		return RunsPerCore
	}
	return 1
}

// IsHeavy is true of a scenario each of whose runs starts servers.
func IsHeavy(s *scenario.Scenario) bool { return UsesMySQL(s) || runner.NeedsOwnPlane(s) }

var mentionsMySQL = regexp.MustCompile(`(?i)mysql`)

// UsesMySQL is a guess, since it is a controller that decides which pods there are.
func UsesMySQL(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
		switch action := step.Action.Preview().(type) {
		case *scenario.SQL, *scenario.Traffic:
			return true
		case *scenario.Apply:
			objects, err := json.Marshal(action.Objects)
			return err == nil && mentionsMySQL.Match(objects)
		}
		return false
	})
}
