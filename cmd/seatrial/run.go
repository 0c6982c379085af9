package main

import (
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
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run the scenarios in files and directories",
		Example: `  seatrial run scenarios/
  seatrial run scenarios/ --tags '!slow' --jobs 4
  seatrial run scenarios/failover.yaml --set size=5 --repeat 20
  seatrial run scenarios/failover.yaml --seed 7 --pause`,
		Args: needs("a scenario file or a directory of them"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return flags.execute(cmd, paths, func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
				return b.Run(ctx, flags.plan.Jobs(scenarios))
			})
		},
	}
	flags.register(cmd)
	flags.registerMany(cmd)
	return cmd
}

// work is what a command does with the chosen scenarios. If ctx ends, it returns what it has.
type work func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report

// execute loads the scenarios, does the work, and writes and prints its report.
func (f *runFlags) execute(cmd *cobra.Command, paths []string, do work) error {
	began := time.Now()
	surviveBrokenPipe()
	if err := f.complete(cmd); err != nil {
		return usageError(cmd, err)
	}
	terminal := report.NewTerminal(cmd.OutOrStdout(), report.TerminalOptions{Verbose: f.verbose, Out: f.out})
	defer terminal.Close()
	f.tools.Progress = terminal
	mysql, err := runner.ChooseMySQL(f.mysql, container.MySQL(), f.tools)
	if err != nil {
		return usageError(cmd, err)
	}
	network, err := runner.ChooseNetwork(f.network)
	if err != nil {
		return usageError(cmd, err)
	}
	// The old reports go first, in case the command is killed while it loads.
	out, unopened := report.Open(f.out)
	if unopened == nil {
		defer out.Close()
	}
	scenarios, err := scenario.Load(paths, scenario.Options{Set: f.plan.Set, Tools: f.tools})
	if err == nil {
		scenarios, err = batch.Choose(scenarios, f.filter)
	}
	switch {
	case err != nil && unopened == nil:
		return &exitError{status: report.ExitInvalid, cause: errors.Join(err, out.Write(report.Refusal(err)))}
	case err != nil:
		return &exitError{status: report.ExitInvalid, cause: errors.Join(err, unopened)}
	case unopened != nil:
		return inconclusive(unopened)
	}

	options := runner.Options{Tools: f.tools, Network: network}
	if f.cover {
		options.Coverage = new(coverage.Collector)
	}
	b := &batch.Batch{Pool: runner.New(options), MySQL: mysql, Out: out, Terminal: terminal, Jobs: f.jobs, FailFast: f.failFast}
	if f.pause {
		b.OnFailure = pauser(cmd, terminal)
	}
	result := do(cmd.Context(), b, scenarios)
	if f.cover {
		// What had finished is reported even after an interrupt.
		profile, unread := options.Coverage.Profile(context.WithoutCancel(cmd.Context()))
		if result.Coverage, err = out.SaveCoverage(profile, options.Coverage.Rights()); unread != nil || err != nil {
			result.Errors = append(result.Errors, errors.Join(unread, err).Error())
		}
	}
	if err := b.Pool.Close(); err != nil {
		fmt.Fprintln(terminal, "warning: could not clean up:", err)
	}
	result.Seed, result.Shard, result.Seconds = f.plan.Seed, f.plan.Shard, time.Since(began).Seconds()
	return exitWith(out.Conclude(result, terminal))
}
