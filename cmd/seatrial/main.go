// Command seatrial runs fault scenarios against Kubernetes controllers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	testcontainers "github.com/testcontainers/testcontainers-go/log"

	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/report"
)

func main() { os.Exit(execute()) }

func execute() int {
	quiet.Libraries()
	testcontainers.SetDefault(testcontainers.NewNoopLogger())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once. Its children and files go with it.
	context.AfterFunc(ctx, stop)

	cmd, err := newRootCommand().ExecuteContextC(ctx)
	if err == nil {
		return report.ExitPassed
	}
	exit := &exitError{status: report.ExitInvalid, cause: err}
	if !errors.As(err, &exit) {
		// This comes before the printing, which a closed pipe would make the last thing done.
		exit.cause = errors.Join(err, recordRefusal(cmd, os.Args[1:], err))
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, report.Inert(exit.cause.Error()))
	}
	return exit.status
}

// surviveBrokenPipe makes a write to a closed stdout an error instead of the end of
// the process. Unlike a signal that is ignored, one that is caught is not inherited.
func surviveBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "seatrial",
		Short: "Test Kubernetes controllers against a real API server, under injected faults",
		Long: `Seatrial runs unmodified Kubernetes controllers against a real API server and
real MySQL, while scenario files inject failures and state what must hold.

Exit status:
  0    everything passed
  1    a scenario failed, or a finding was confirmed
  2    bad usage, or an invalid scenario
  3    nothing could be concluded
  130  interrupted`,
		Example: `  seatrial init
  seatrial run scenarios/
  seatrial explore scenarios/lifecycle.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		newInitCommand(),
		newLintCommand(),
		newRunCommand(),
		newExploreCommand(),
		newShrinkCommand(),
		newReportCommand(),
		newSchemaCommand(),
		newToolsCommand(),
		newDoctorCommand(),
		newVersionCommand(),
	)
	return root
}

// exitError ends the program with a status. Any other error that a command
// returns is a mistake in the usage or in the input that its reports do not show yet.
type exitError struct {
	status int
	// cause is nil if all has been said.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

// inconclusive marks an error that is not the user's mistake.
func inconclusive(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return &exitError{status: report.ExitInterrupted}
	}
	return &exitError{status: report.ExitInconclusive, cause: err}
}

// exitWith ends the program as a report says.
func exitWith(r report.Report) error {
	if status := r.ExitStatus(); status != report.ExitPassed {
		return &exitError{status: status}
	}
	return nil
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%s: %w\nSee '%[1]s --help'", cmd.CommandPath(), err)
}

// needs accepts one argument or more, and otherwise says what is missing.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("name "+what))
		}
		return nil
	}
}

func completeYAML(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}
