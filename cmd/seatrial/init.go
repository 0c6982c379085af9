package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	var (
		dir     string
		noTrial bool
	)
	cmd := &cobra.Command{
		Use:   "init [PROJECT]",
		Short: "Write a set-up and a first scenario for an operator project",
		Long: `Finds what a project deploys (a kustomization, a chart or plain manifests), the
main package that its image runs, and a sample of its main kind. The project is
by default the one in the working directory.

It writes setup.yaml and lifecycle.yaml, and overwrites nothing. Then it builds
and runs the operator, finishes the scenario with what it saw, and reports the
verdict. Once the files are written the exit status is 0, whatever the verdict.`,
		Example: `  seatrial init
  seatrial init --dir test/scenarios --no-trial`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			surviveBrokenPipe()
			root := append(args, ".")[0]
			if dir == "" {
				dir = filepath.Join(root, scaffold.DefaultDir)
			}
			draft, err := scaffold.Write(root, dir, scaffoldOptions(cmd))
			if err != nil {
				return err
			}
			outcome := "The scenario has not been tried.\n"
			if !noTrial && draft.CanTry() {
				_, outcome = tryAndTell(cmd, draft, "")
			}
			printDraft(cmd.OutOrStdout(), draft, outcome)
			return inconclusive(cmd.Context().Err())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write the files into `DIR` (default: scenarios, in the project)")
	cmd.Flags().BoolVar(&noTrial, "no-trial", false, "only read the project: build and run nothing")
	return cmd
}

func scaffoldOptions(cmd *cobra.Command) scaffold.Options {
	return scaffold.Options{NoPodFiles: sandbox.Check() != nil, Tools: tools.Options{Progress: cmd.ErrOrStderr()}}
}

// tryAndTell gives the run of a draft's scenario, and how it fared in words.
func tryAndTell(cmd *cobra.Command, draft *scaffold.Draft, networkFlag string) (run verdict.Run, outcome string) {
	run, err := try(cmd, draft, networkFlag)
	if err != nil {
		return run, fmt.Sprintf("The scenario could not be tried: %v\n", err)
	}
	return run, report.RunText(run, "")
}

func try(cmd *cobra.Command, draft *scaffold.Draft, networkFlag string) (verdict.Run, error) {
	network, err := runner.ChooseNetwork(networkFlag)
	if err != nil {
		return verdict.Run{}, err
	}
	progress := cmd.ErrOrStderr()
	pool := runner.New(runner.Options{Tools: tools.Options{Progress: progress}, Network: network})
	defer func() {
		if err := pool.Close(); err != nil {
			fmt.Fprintln(progress, "warning: could not clean up:", err)
		}
	}()
	return draft.Try(cmd.Context(), pool, func(line string) { fmt.Fprintln(progress, "...", report.Inert(line)) })
}

func printDraft(w io.Writer, draft *scaffold.Draft, outcome string) {
	printTrial(w, draft, outcome)
	fmt.Fprint(w, report.Inert(fmt.Sprintf("\nwrote %s and %s. Next:\n  seatrial run %s\n  seatrial explore %[3]s\n",
		draft.Setup, draft.Scenario, report.ShellQuote(draft.Scenario))))
}

// printTrial tells what was found in the project, and how its scenario fared.
func printTrial(w io.Writer, draft *scaffold.Draft, outcome string) {
	out := new(strings.Builder)
	for _, found := range draft.Found() {
		fmt.Fprintf(out, "%-14s%s\n", found.What+":", strings.Join(found.Paths, "\n"+strings.Repeat(" ", 14)))
	}
	for _, note := range draft.Notes() {
		fmt.Fprintln(out, "note:", strings.ReplaceAll(note, "\n", "\n      "))
	}
	fmt.Fprint(w, report.Inert(out.String()+"\n"+outcome))
}
