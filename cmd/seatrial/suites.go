package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/scenario"
)

// registerSuites has a command take Chainsaw and KUTTL tests.
func registerSuites(cmd *cobra.Command) *scenario.Suites {
	suites := &scenario.Suites{Note: func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), "note:", note) }}
	suites.Project = func(string) (scenario.ProjectSetup, error) {
		return scenario.ProjectSetup{}, errors.New("there is no Setup")
	}
	cmd.Flags().StringVar(&suites.Setup, "setup", "", "run Chainsaw and KUTTL tests on the Setup in `FILE` (default: the project's)")
	cmd.Flags().StringVar(&suites.Config, "config", "", "their Configuration or TestSuite, as a `FILE` (default: the nearest .chainsaw.yaml or kuttl-test.yaml)")
	return suites
}
