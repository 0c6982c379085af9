package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/sim/container"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	var watching watchFlags
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios, or Chainsaw or KUTTL tests",
		Example: `  seatrial run scenarios/
  seatrial run scenarios/ --tags '!slow' --jobs 4
  seatrial run scenarios/failover.yaml --set size=5 --repeat 20
  seatrial run scenarios/failover.yaml --seed 7 --pause
  seatrial run scenarios/ --watch`,
		Args: needs("a scenario file or a directory of them"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if watching.on || len(watching.also) > 0 {
				return watching.execute(cmd, &flags, paths)
			}
			return flags.execute(cmd, paths, func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
				return b.Run(ctx, flags.plan.Jobs(scenarios))
			})
		},
	}
	flags.register(cmd)
	flags.registerMany(cmd)
	flags.suites = registerSuites(cmd)
	watching.register(cmd)
	return cmd
}

// work is what a command does with the chosen scenarios. If ctx ends, it returns what it has.
type work func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report

// execute loads the scenarios, does the work, and writes and prints its report.
func (f *runFlags) execute(cmd *cobra.Command, paths []string, do work) error {
	var covered *coverage.Collector
	if f.cover {
		covered = new(coverage.Collector)
	}
	b, err := f.newBatch(cmd, covered)
	if err != nil {
		return err
	}
	defer b.Terminal.Close()
	load := func() ([]*scenario.Scenario, error) { return f.load(paths, nil) }
	return f.round(cmd.Context(), b, load, func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
		defer closePool(b)
		result := do(ctx, b, scenarios)
		if f.cover {
			// What had finished is reported even after an interrupt.
			profile, unread := covered.Profile(context.WithoutCancel(ctx))
			if result.Coverage, err = b.Out.SaveCoverage(profile, covered.Rights()); unread != nil || err != nil {
				result.Errors = append(result.Errors, errors.Join(unread, err).Error())
			}
		}
		return result
	})
}

// newBatch returns one that has started nothing yet, and has no Out. The caller must close its Terminal.
func (f *runFlags) newBatch(cmd *cobra.Command, covered *coverage.Collector) (*batch.Batch, error) {
	surviveBrokenPipe()
	if err := f.complete(cmd); err != nil {
		return nil, usageError(cmd, err)
	}
	terminal := report.NewTerminal(cmd.OutOrStdout(), report.TerminalOptions{Verbose: f.verbose, Out: f.out})
	f.tools.Progress = terminal
	mysql, noMySQL := runner.ChooseMySQL(f.mysql, container.MySQL(), f.tools)
	network, noNetwork := runner.ChooseNetwork(f.network)
	if err := cmp.Or(noMySQL, noNetwork); err != nil {
		terminal.Close()
		return nil, usageError(cmd, err)
	}
	pool := runner.New(runner.Options{Tools: f.tools, Network: network, Coverage: covered})
	b := &batch.Batch{Pool: pool, MySQL: mysql, Terminal: terminal, Jobs: f.jobs, FailFast: f.failFast}
	if f.pause {
		b.OnFailure = pauser(cmd, terminal)
	}
	return b, nil
}

func closePool(b *batch.Batch) { warnOfLeftovers(b, b.Pool.Close()) }

func warnOfLeftovers(b *batch.Batch, err error) {
	if err != nil {
		fmt.Fprintln(b.Terminal, "warning: could not clean up:", err)
	}
}

// load returns the scenarios that the flags choose. onInput may be nil.
func (f *runFlags) load(paths []string, onInput func(string, scenario.Input)) ([]*scenario.Scenario, error) {
	scenarios, err := scenario.Load(paths, scenario.Options{Set: f.plan.Set, Tools: f.tools, OnInput: onInput, Suites: f.suites})
	if err != nil {
		return nil, err
	}
	return batch.Choose(scenarios, f.filter)
}

// round has the output directory while it loads and does the work. Its error is an *exitError.
func (f *runFlags) round(ctx context.Context, b *batch.Batch, load func() ([]*scenario.Scenario, error), do work) error {
	began := time.Now()
	// The old reports go first, in case the command is killed while it loads.
	open := report.Open
	if f.resume {
		open = report.Resume
	}
	out, unopened := open(f.out)
	if errors.Is(unopened, report.ErrNothingToResume) {
		return &exitError{status: report.ExitInvalid, cause: unopened}
	} else if unopened == nil {
		defer out.Close()
	}
	scenarios, err := load()
	switch {
	case err != nil && unopened == nil:
		return &exitError{status: report.ExitInvalid, cause: errors.Join(err, out.Write(report.Refusal(err)))}
	case err != nil:
		return &exitError{status: report.ExitInvalid, cause: errors.Join(err, unopened)}
	case unopened != nil:
		return inconclusive(unopened)
	}
	b.Out = out
	result := do(ctx, b, scenarios)
	result.Seed, result.Shard, result.Seconds = f.plan.Seed, f.plan.Shard, time.Since(began).Seconds()
	return exitWith(out.Conclude(result, b.Terminal))
}
