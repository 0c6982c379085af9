package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "init [PROJECT]",
		Short: "Write a set-up and a first scenario for an operator project",
		Long: `Finds the main package, CRDs, roles, webhooks and samples of a kubebuilder or
operator-sdk project, by default the one in the working directory, and writes
setup.yaml and lifecycle.yaml. It builds and runs nothing, and overwrites nothing.`,
		Example: `  seatrial init
  seatrial init --dir test/scenarios`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			root := append(args, ".")[0]
			if dir == "" {
				dir = filepath.Join(root, "scenarios")
			}
			result, err := scaffold.Write(root, dir)
			if err != nil {
				return err
			}
			out := new(strings.Builder)
			for _, found := range result.Found {
				fmt.Fprintf(out, "%-14s%s\n", found.What+":", strings.Join(found.Paths, "\n"+strings.Repeat(" ", 14)))
			}
			for _, note := range result.Notes {
				fmt.Fprintln(out, "note:", note)
			}
			fmt.Fprintf(out, "\nwrote %s and %s. Next:\n  seatrial run %s\n  seatrial explore %[3]s\n",
				result.Setup, result.Scenario, report.ShellQuote(result.Scenario))
			fmt.Fprint(cmd.OutOrStdout(), report.Inert(out.String()))
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write the files into `DIR` (default: scenarios, in the project)")
	return cmd
}
