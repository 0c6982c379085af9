package batch

import (
	"encoding/json"
	"regexp"
	"runtime"
	"slices"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

// runsPerCore is for runs of stubs, which mostly wait: for a controller's cache, a timer or a quiet period.
const runsPerCore = 4

// capacity is how much weight can be under way at once.
func (b *Batch) capacity() int64 {
	if b.Jobs > 0 {
		return int64(b.Jobs)
	}
	return int64(runsPerCore * runtime.GOMAXPROCS(0))
}

// weight gives a whole core to a run that starts servers, unless the user has said how many run at once.
func (b *Batch) weight(s *scenario.Scenario) int64 {
	if b.Jobs == 0 && (UsesMySQL(s) || runner.NeedsOwnPlane(s)) {
		return runsPerCore
	}
	return 1
}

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
