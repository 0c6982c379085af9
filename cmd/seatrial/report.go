package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/report"
)

func newReportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge the output of shards, or render one directory again",
		Long: `Merges the reports in the directories, or in their subdirectories, and writes
report.json, junit.xml and index.html to --out. It names any shard that is missing,
and exits as one command that had done all the work would have.`,
		Example: `  seatrial report shard-0 shard-1 --out merged
  seatrial report seatrial-out`,
		Args: needs("an output directory of run or explore"),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if !cmd.Flags().Changed("out") && len(dirs) == 1 {
				out = dirs[0]
			}
			surviveBrokenPipe()
			directory, merged, err := report.OpenMerged(out, dirs)
			if errors.Is(err, report.ErrInUse) {
				return inconclusive(err)
			} else if err != nil {
				return err
			}
			defer directory.Close()
			terminal := report.NewTerminal(cmd.OutOrStdout(), report.TerminalOptions{Out: out})
			defer terminal.Close()
			for _, run := range merged.Runs {
				terminal.Finished(run)
			}
			return exitWith(directory.Conclude(merged, terminal))
		},
	}
	cmd.Flags().StringVar(&out, "out", defaultOut, "write the merged report to `DIR`; a single directory is otherwise rendered in place")
	return cmd
}
