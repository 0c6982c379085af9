package main

import (
	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/scenario"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files",
		Long: `Prints a JSON Schema that gives an editor completion, hover text and checks.
For editors that use the YAML language server, save it and begin a scenario with

  # yaml-language-server: $schema=../seatrial.schema.json`,
		Example: "  seatrial schema > seatrial.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(scenario.Schema())
			return inconclusive(err)
		},
	}
}
