package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/scenario"
)

func newLintCommand() *cobra.Command {
	options := scenario.Options{Lint: true}
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Check scenarios without starting anything",
		Long: `Reads the scenarios in files and directories, with the Setups and manifests that
they name. It compiles their CEL, checks their keys, names, references and paths,
and lists every mistake at once, as FILE:LINE:COLUMN: MESSAGE.`,
		Example: `  seatrial lint scenarios/
  seatrial lint scenarios/failover.yaml --set size=5`,
		Args:              needs("a scenario file or a directory of them"),
		ValidArgsFunction: completeYAML,
		RunE: func(cmd *cobra.Command, paths []string) error {
			options.Tools.Progress = cmd.ErrOrStderr()
			scenarios, err := scenario.Load(paths, options)
			if err != nil {
				return err
			}
			noun := "scenarios"
			if len(scenarios) == 1 {
				noun = "scenario"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d %s, no mistakes\n", len(scenarios), noun)
			return err
		},
	}
	registerSet(cmd, &options.Set)
	options.Suites = registerSuites(cmd)
	return cmd
}
