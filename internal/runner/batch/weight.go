package batch

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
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

// IsHeavy is true of a scenario each of whose runs starts servers.
func (b *Batch) IsHeavy(s *scenario.Scenario) bool {
	return UsesMySQL(s) || b.Pool.NeedsOwnPlane(s) ||
		slices.ContainsFunc(s.Pods, func(rule scenario.Lazy[scenario.PodRule]) bool { return rule.Preview().Runtime == "container" })
}

// UsesMySQL foresees whether a run has MySQL pods: the scenario talks to one, has a rule
// for one, or applies an object whose kind or image is MySQL's. It is the controller that
// decides which pods there are, so nothing but the number of runs at once may depend on this.
func UsesMySQL(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Pods, func(rule scenario.Lazy[scenario.PodRule]) bool { return rule.Preview().Runtime == "mysql" }) ||
		slices.ContainsFunc(s.Before, func(before scenario.Lazy[scenario.Manifests]) bool { return anyMySQL(before.Preview()) }) ||
		slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
			switch action := step.Action.Preview().(type) {
			case *scenario.SQL, *scenario.Traffic:
				return true
			case *scenario.Apply:
				return anyMySQL(action.Objects)
			}
			return false
		})
}

func anyMySQL(objects scenario.Manifests) bool {
	return slices.ContainsFunc(objects, func(o manifest.Object) bool { return namesMySQL("", o.Object) })
}

// namesMySQL looks at each `kind` and `image` in a JSON value that stands under key.
func namesMySQL(key string, value any) bool {
	switch value := value.(type) {
	case string:
		return (key == "kind" || key == "image") && strings.Contains(strings.ToLower(value), "mysql")
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return namesMySQL(key, item) })
	case map[string]any:
		for key, field := range value {
			if namesMySQL(key, field) {
				return true
			}
		}
	}
	return false
}
