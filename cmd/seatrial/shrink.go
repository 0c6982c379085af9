package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

func newShrinkCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "shrink FILE",
		Short: "Reduce a failing scenario to the fewest faults that still fail it",
		Long: `Runs a failing scenario, writes out what its chaos steps picked, and takes faults
away for as long as it fails at the same place. The result goes to findings/ under
--out. Give the --seed of the run that failed.`,
		Example: `  seatrial shrink scenarios/chaos.yaml --seed 7`,
		Args:    cobra.MatchAll(needs("a scenario that fails"), cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return flags.execute(cmd, paths, func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
				return explore.Shrink(ctx, b, flags.plan.Jobs(scenarios))
			})
		},
	}
	flags.register(cmd)
	return cmd
}
