package main

import (
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/report"
)

// losses say what cannot be done without each program that not every run needs.
var losses = map[tools.Program]string{tools.MySQLD: "MySQL pods will not run", tools.Crun: "containers will not run", tools.Helm: "charts will not render"}

func newToolsCommand() *cobra.Command {
	var options tools.Options
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "List or install the programs that runs need, and list or prune the cached images",
		Long: `Lists the programs that runs need, where each is found, and the cached images.
A run installs what it lacks by itself; "tools install" does so ahead of time, as for a CI cache.`,
		Example: `  seatrial tools
  seatrial tools install
  seatrial tools install kube-apiserver kubectl --kubernetes 1.31`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return listTools(cmd, options) },
	}
	list := &cobra.Command{Use: "list", Short: "List the programs and the cached images, and install nothing", Args: cobra.NoArgs, RunE: cmd.RunE}
	install := &cobra.Command{
		Use:   "install [PROGRAM...]",
		Short: "Install the programs that are missing: those named, or all",
		Args:  cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := options.Validate(); err != nil {
				return usageError(cmd, err)
			}
			options.Progress = cmd.ErrOrStderr()
			for _, program := range tools.Programs() {
				if len(names) > 0 && !slices.Contains(names, string(program)) {
					continue
				}
				_, err := tools.Find(cmd.Context(), program, options)
				_, noInstaller := errors.AsType[*tools.NoInstallerError](err)
				if err != nil && len(names) == 0 && (program.Optional() || program == tools.MySQLD && noInstaller) && cmd.Context().Err() == nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %s\n", losses[program], report.Inert(err.Error()))
				} else if err != nil {
					return inconclusive(err)
				}
			}
			return listTools(cmd, options)
		},
	}
	for _, program := range tools.Programs() {
		install.ValidArgs = append(install.ValidArgs, string(program))
	}
	for _, c := range []*cobra.Command{cmd, list, install} {
		registerKubernetes(c, &options)
	}
	cmd.AddCommand(list, install, newPruneCommand())
	return cmd
}

func listTools(cmd *cobra.Command, options tools.Options) error {
	if err := options.Validate(); err != nil {
		return usageError(cmd, err)
	}
	programs, err := tools.List(cmd.Context(), options)
	if err != nil {
		return inconclusive(err)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROGRAM\tVERSION\tFROM\tPATH")
	for _, found := range programs {
		if found.Path == "" {
			found.Version, found.Origin, found.Path = "-", "-", "not installed"
		}
		fmt.Fprintln(table, report.Inert(fmt.Sprintf("%s\t%s\t%s\t%s", found.Program, found.Version, found.Origin, found.Path)))
	}
	if err := table.Flush(); err != nil {
		return inconclusive(err)
	}
	return inconclusive(printImages(cmd.OutOrStdout()))
}
