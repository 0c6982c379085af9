package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

func newExploreCommand() *cobra.Command {
	var flags runFlags
	var options explore.Options
	cmd := &cobra.Command{
		Use:   "explore [FILE...]",
		Short: "Find the faults that break a passing scenario",
		Long: `Runs each scenario three times to learn what it comes to, and then once for each
crash, failed request, stale view and act of a user that its controllers could
meet. A fault that changes the outcome, and does so again, is written to findings/
under --out as a scenario that fails now and passes once the bug is fixed.

In an operator's project it needs no FILE. It takes scenarios/lifecycle.yaml, or
else writes what init would to derived/ under --out.`,
		Example: `  seatrial explore --budget 5m
  seatrial explore --budget 5m --resume
  seatrial explore scenarios/lifecycle.yaml --faults crash,error
  seatrial explore scenarios/ --shard 0/4`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := options.Validate()
			switch {
			case cmd.Flags().Changed("faults") && len(options.Faults) == 0:
				err = errors.New("--faults names no fault")
			case options.Patience == 0:
				err = errors.New("--patience must be above zero")
			}
			if err != nil {
				return usageError(cmd, err)
			}
			if len(paths) == 0 {
				if paths, err = projectScenario(cmd, &flags); err != nil {
					return err
				}
			}
			return flags.execute(cmd, paths, func(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
				if flags.verbose {
					options.Log = b.Terminal
				}
				// It is the plans that are shared out, so every shard has every scenario.
				whole := flags.plan
				options.Shard, whole.Shard = whole.Shard, nil
				return explore.Explore(ctx, b, whole.Jobs(scenarios), options)
			})
		},
	}
	cmd.Flags().StringSliceVar(&options.Faults, "faults", nil, "try only these `FAULTS` of "+strings.Join(explore.Families(), ","))
	cmd.Flags().Func("budget", "start no more plans after this `LIMIT`, a number of them or a duration", func(value string) (err error) {
		options.Budget, err = explore.ParseBudget(value)
		return err
	})
	cmd.Flags().DurationVar(&options.Patience, "patience", explore.DefaultPatience, "how long a controller has to recover from a fault, besides its resync")
	cmd.Flags().BoolVar(&flags.resume, "resume", false, "go on with the exploration in --out: keep its findings, and skip the plans that it has run")
	flags.register(cmd)
	flags.registerMany(cmd)
	flags.suites = registerSuites(cmd)
	cmd.Flag("fail-fast").Usage = "start no plan once there is a finding"
	cmd.Flag("verbose").Usage = "show each plan"
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("faults", cobra.FixedCompletions(explore.Families(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
