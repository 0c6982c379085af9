package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scaffold"
	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// derivedDir is where, under --out, explore writes a scenario for a project that has none.
const derivedDir = "derived"

// projectScenario gives the scenario that init has written for the project in the working directory, or else writes one as init would.
func projectScenario(cmd *cobra.Command, flags *runFlags) ([]string, error) {
	root, found := scaffold.Root(".")
	if !found {
		return nil, usageError(cmd, errors.New("name a scenario that passes, or run this in an operator's project"))
	}
	root = suite.Shorten(root)
	derived := filepath.Join(flags.out, derivedDir)
	for _, dir := range []string{filepath.Join(root, scaffold.DefaultDir), derived} {
		path := filepath.Join(dir, scaffold.ScenarioName)
		if _, err := os.Stat(path); err == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "note: no scenario was named, so this explores", report.Inert(path))
			return []string{path}, nil
		}
	}
	draft, err := scaffold.Write(root, derived, scaffoldOptions(cmd))
	if err != nil {
		return nil, usageError(cmd, fmt.Errorf("name a scenario that passes, since none can be derived from the project: %w", err))
	}
	run, outcome := verdict.Run{}, "The scenario could not be tried.\n"
	if draft.CanTry() {
		run, outcome = tryAndTell(cmd, draft, flags.network)
	}
	printTrial(cmd.ErrOrStderr(), draft, outcome)
	if run.Verdict != verdict.Pass {
		return nil, inconclusive(fmt.Errorf("%s, which was derived from the project, does not pass; correct it, and run this again", draft.Scenario))
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "note: this explores %s, which was derived from the project; remove its directory to derive it anew\n", report.Inert(draft.Scenario))
	return []string{draft.Scenario}, nil
}
