package batch

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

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

// Each calls run for every index of scenarios, in order and as many at once as suit them.
// It starts no more once ctx has ended, or stop, unless it is nil, says so.
func (b *Batch) Each(ctx context.Context, scenarios []*scenario.Scenario, stop func() bool, run func(i int)) {
	var running sync.WaitGroup
	defer running.Wait()
	room, weights := semaphore.NewWeighted(int64(b.AtOnce(false))), map[*scenario.Scenario]int64{}
	for i, s := range scenarios {
		if weights[s] == 0 {
			weights[s] = b.weight(s)
		}
		weight := weights[s]
		if room.Acquire(ctx, weight) != nil || stop != nil && stop() {
			return
		}
		running.Go(func() {
			defer room.Release(weight)
			run(i)
		})
	}
}

// weight is how many light runs a run of the scenario takes the place of.
func (b *Batch) weight(s *scenario.Scenario) int64 {
	if b.Jobs == 0 && b.IsHeavy(s) {
		return RunsPerCore
	}
	return 1
}

// IsHeavy is true of a scenario that says that each of its runs starts servers. It is the controller
// that decides which pods there are, so nothing but the number of runs at once may depend on this.
func (b *Batch) IsHeavy(s *scenario.Scenario) bool {
	return s.DeclaresDatabase() || b.Pool.NeedsOwnPlane(s) ||
		slices.ContainsFunc(s.Pods, func(rule scenario.Lazy[scenario.PodRule]) bool { return rule.Preview().Runtime == "container" })
}
