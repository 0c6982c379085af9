package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/scaffold"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// registerSuites has a command take Chainsaw and KUTTL tests.
func registerSuites(cmd *cobra.Command) *scenario.Suites {
	suites := &scenario.Suites{Note: func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), "note:", note) }}
	suites.Project = func(dir string) (scenario.ProjectSetup, error) { return projectSetup(cmd, dir, suites.Note) }
	cmd.Flags().StringVar(&suites.Setup, "setup", "", "run Chainsaw and KUTTL tests on the Setup in `FILE` (default: the project's)")
	cmd.Flags().StringVar(&suites.Config, "config", "", "their Configuration or TestSuite, as a `FILE` (default: the nearest .chainsaw.yaml or kuttl-test.yaml)")
	return suites
}

// projectSetup gives the Setup that init has written for the project around dir, or else the one that it would write.
func projectSetup(cmd *cobra.Command, dir string, note func(string)) (scenario.ProjectSetup, error) {
	root, found := scaffold.Root(dir)
	if !found {
		return scenario.ProjectSetup{}, fmt.Errorf("%s is in no project", dir)
	}
	root = suite.Shorten(root)
	written := filepath.Join(root, scaffold.DefaultDir, scaffold.SetupName)
	if _, err := os.Stat(written); err == nil {
		return scenario.ProjectSetup{Path: written}, nil
	}
	return scenario.ProjectSetup{Path: filepath.Join(root, "(derived Setup)"), Derive: func() ([]byte, error) {
		text, notes, err := scaffold.Derive(root, root, scaffoldOptions(cmd))
		if err != nil {
			return nil, err
		}
		note("the operator runs as the project deploys it; `seatrial init` writes that Setup to " + written + ", for you to change")
		for _, text := range notes {
			note(text)
		}
		return text, nil
	}}, nil
}
