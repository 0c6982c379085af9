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

	job     batch.Job
	harness *harness
}

// Load reads the scenarios in files and directories, and starts nothing. Its
// error has every mistake that it finds. Finding no scenario is one.
func Load(options Options, paths ...string) ([]*Scenario, error) {
	h, err := options.harness()
	if err != nil {
		return nil, err
	}
	loaded, err := scenario.Load(paths, scenario.Options{Set: options.Set, Tools: options.programs()})
	if err != nil {
		return nil, err
	}
	if loaded, err = batch.Choose(loaded, batch.Filter{Tags: options.Tags}); err != nil {
		return nil, err
	}
	scenarios := make([]*Scenario, len(loaded))
	for i, s := range loaded {
		job := batch.Job{Scenario: s, Name: s.Name, Seed: h.options.Seed, Replay: goTestReplay(h.options.Seed)}
		if !s.HasFunc() {
			job = batch.Plan{Set: options.Set, Flags: options.flags()}.Job(s, h.options.Seed)
		}
		scenarios[i] = &Scenario{Name: s.Name, File: s.File, Tags: slices.Clone(s.Tags), job: job, harness: h}
	}
	return scenarios, nil
}

func goTestReplay(seed int64) string { return fmt.Sprintf("SEATRIAL_SEED=%d go test", seed) }

// Run runs the scenario once, and leaves nothing of it behind. It is safe for concurrent use.
func (s *Scenario) Run(ctx context.Context) Result {
	result := s.harness.pool.Run(ctx, s.job.Scenario, s.harness.options)
	result.Replay = s.job.Replay
	return s.harness.conclude(s.job, result)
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
		loaded[i] = s.job.Scenario
	}
	// Each scenario has a result, if only that it was interrupted.
	all := &batch.Batch{Pool: scenarios[0].harness.pool}
	all.Each(context.WithoutCancel(ctx), loaded, nil, func(i int) { results[i] = scenarios[i].Run(ctx) })
	return results, nil
}
