package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/host/outdir"
	"github.com/seatrial/seatrial/internal/report"
)

// recordRefusal keeps the reports of an earlier command from standing for one that was
// refused. It reads the command line itself, since the flags are parsed only up to the
// first mistake, and not at all if the command is not found.
func recordRefusal(cmd *cobra.Command, args []string, cause error) error {
	out, named, words := scanArgs(args)
	meant := meantCommands(cmd, words)
	switch {
	case named && out == "":
		return nil
	case cmd.Name() == "report":
		// The first word is the command.
		if !named && len(words) == 2 {
			out = words[1]
		}
		return report.Annul(cmp.Or(out, defaultOut), cause)
	case writesReports(cmd) && (named || outdir.IsReport(filepath.Join(defaultOut, outdir.ReportFile))),
		!cmd.HasParent() && named && len(meant) > 0 && !slices.Contains(meant, "report"):
		// A merge must learn of a shard that was refused, but a slip at the prompt makes no new report.
		return report.Refuse(cmp.Or(out, defaultOut), cause)
	case writesReports(cmd), !cmd.HasParent() && (named || len(meant) > 0):
		return report.Annul(cmp.Or(out, defaultOut), cause)
	}
	return nil
}

func writesReports(cmd *cobra.Command) bool { return cmd.Flags().Lookup("out") != nil }

// lostOut reports whether --out became the value of the flag before it, as in `--tags $UNSET --out DIR`.
func lostOut(cmd *cobra.Command, args []string) bool {
	_, named, _ := scanArgs(args)
	return named && !cmd.Flags().Changed("out")
}

// meantCommands guesses which commands that write reports were meant by a line in which none was found.
func meantCommands(root *cobra.Command, words []string) (names []string) {
	if len(words) == 0 {
		return nil
	}
	meant := append(root.SuggestionsFor(words[0]), words...)
	for _, cmd := range root.Commands() {
		if writesReports(cmd) && slices.Contains(meant, cmd.Name()) {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// scanArgs returns the last value of --out, whether there was one, and the other words that are not flags.
func scanArgs(args []string) (out string, named bool, words []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return out, named, append(words, args[i+1:]...)
		case arg == "--out" && i+1 < len(args):
			i++
			out, named = args[i], true
		case strings.HasPrefix(arg, "--out="):
			out, named = strings.TrimPrefix(arg, "--out="), true
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		}
	}
	return out, named, words
}
