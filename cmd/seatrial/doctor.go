package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/doctor"
	"github.com/seatrial/seatrial/sim/container"
)

func newDoctorCommand() *cobra.Command {
	var options tools.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this host can do, and how to get the rest",
		Long: `Tries each thing that a scenario may need of its host, and for each that fails
says why and what to change. It installs nothing, and exits with 0 whatever it finds.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.Validate(); err != nil {
				return usageError(cmd, err)
			}
			abilities, err := doctor.Examine(cmd.Context(), options, runner.Availability(container.MySQL()))
			if err != nil {
				return inconclusive(err)
			}
			for _, ability := range abilities {
				if ability.Lack == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "yes ", ability.Name)
				} else {
					fmt.Fprintf(cmd.OutOrStdout(), "no   %s\n     %s\n", ability.Name, strings.ReplaceAll(report.Inert(ability.Lack.Error()), "\n", "\n     "))
				}
			}
			return nil
		},
	}
	registerKubernetes(cmd, &options)
	return cmd
}
