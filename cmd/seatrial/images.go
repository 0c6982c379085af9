package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runtime/image"
)

// printImages prints a table of the cached images, or nothing if there are none. It
// begins with an empty line, which sets it apart from the table of programs.
func printImages(out io.Writer) error {
	images, err := image.List()
	if err != nil || len(images) == 0 {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nIMAGE\tDIGEST\tSIZE\tLAST USED")
	for _, cached := range images {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", cmp.Or(imageNames(cached), "-"),
			shortDigest(cached), humanize.Bytes(uint64(cached.Size)), humanize.Time(cached.LastUse))
	}
	return table.Flush()
}

func newPruneCommand() *cobra.Command {
	var unusedFor time.Duration
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove cached images",
		Long: `Removes the cached container images, and what interrupted runs left of others.
An image that a running process uses is kept.`,
		Example: `  seatrial tools prune
  seatrial tools prune --unused-for 168h`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if unusedFor < 0 {
				return usageError(cmd, errors.New("--unused-for must not be negative"))
			}
			pruned, err := image.Prune(unusedFor)
			printPruned(cmd.OutOrStdout(), pruned)
			return inconclusive(err)
		},
	}
	cmd.Flags().DurationVar(&unusedFor, "unused-for", 0, "remove only the images that have not been used for this `duration`")
	return cmd
}

func printPruned(out io.Writer, pruned image.Pruned) {
	title := func(cached image.Cached) string { return cmp.Or(imageNames(cached), shortDigest(cached)) }
	var freed uint64
	for _, cached := range pruned.Removed {
		freed += uint64(cached.Size)
		fmt.Fprintf(out, "removed %s (%s)\n", title(cached), humanize.Bytes(uint64(cached.Size)))
	}
	for _, cached := range pruned.InUse {
		fmt.Fprintf(out, "kept %s, which is in use\n", title(cached))
	}
	if pruned.Leftovers > 0 {
		fmt.Fprintf(out, "removed %s\n", phrase.Count(pruned.Leftovers, "incomplete image"))
	}
	if len(pruned.Removed) > 0 {
		fmt.Fprintf(out, "freed %s\n", humanize.Bytes(freed))
	} else if pruned.Leftovers == 0 {
		fmt.Fprintln(out, "removed nothing")
	}
}

func imageNames(cached image.Cached) string { return report.Inert(strings.Join(cached.Names, ", ")) }

func shortDigest(cached image.Cached) string { return fmt.Sprintf("%.19s", cached.Digest) }
