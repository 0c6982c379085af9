package sim

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Scenario is one scenario of a file, for one combination of its matrix.
type Scenario struct {
	// Name is unique among those that were loaded together.
	Name string
	File string
	Tags []string

	loaded  *scenario.Scenario
	harness *harness
	replay  string
}

// Load reads the scenarios in files and directories, and starts nothing. Its
// error has every mistake that it finds. Finding no scenario is one.
func Load(options Options, paths ...string) ([]*Scenario, error) {
	h, err := options.harness()
	if err != nil {
		return nil, err
	}
	loaded, err := scenario.Load(paths, scenario.Options{Set: options.Set})
	if err != nil {
		return nil, err
	}
	if loaded, err = batch.Choose(loaded, batch.Filter{Tags: options.Tags}); err != nil {
		return nil, err
	}
	scenarios := make([]*Scenario, len(loaded))
	for i, s := range loaded {
		replay := goTestReplay(h.options.Seed)
		if !s.HasFunc() {
			replay = batch.Plan{Set: options.Set, Flags: options.flags()}.Replay(s, h.options.Seed)
		}
		scenarios[i] = &Scenario{Name: s.Name, File: s.File, Tags: slices.Clone(s.Tags), loaded: s, harness: h, replay: replay}
	}
	return scenarios, nil
}

func goTestReplay(seed int64) string { return fmt.Sprintf("SEATRIAL_SEED=%d go test", seed) }

// Run runs the scenario once, and leaves nothing of it behind. It is safe for concurrent use.
func (s *Scenario) Run(ctx context.Context) Result {
	result := s.harness.pool.Run(ctx, s.loaded, s.harness.options)
	result.Replay = s.replay
	return s.harness.conclude(result)
}

// Run loads the scenarios in files and directories, runs them side by side as
// `seatrial run` does, and returns their results in order. The error is [Load]'s: a
// scenario that fails is a result.
func Run(ctx context.Context, options Options, paths ...string) ([]Result, error) {
	scenarios, err := Load(options, paths...)
	if err != nil {
		return nil, err
	}
	results, loaded := make([]Result, len(scenarios)), make([]*scenario.Scenario, len(scenarios))
	for i, s := range scenarios {
		loaded[i] = s.loaded
	}
	// Each scenario has a result, if only that it was interrupted.
	all := &batch.Batch{Pool: scenarios[0].harness.pool}
	all.Each(context.WithoutCancel(ctx), loaded, nil, func(i int) { results[i] = scenarios[i].Run(ctx) })
	return results, nil
}
