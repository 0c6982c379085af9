package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

const defaultOut = "seatrial-out"

// maxRepeat keeps a slip of the finger from filling the memory with planned runs.
const maxRepeat = 1_000_000

// runFlags are the flags of every command that runs scenarios.
type runFlags struct {
	filter                   batch.Filter
	plan                     batch.Plan
	tools                    tools.Options
	suites                   *scenario.Suites
	jobs                     int
	out, mysql, network      string
	failFast, pause, verbose bool
	cover, resume            bool
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "how many runs are under way at once (default: four for each core; one with MySQL or a control plane of its own)")
	flags.Func("run", "run only the scenarios whose name matches `REGEX`", func(value string) (err error) {
		f.filter.Name, err = regexp.Compile(value)
		return err
	})
	flags.StringSliceVar(&f.filter.Tags, "tags", nil, "run only the scenarios with one of these `TAGS`; !TAG leaves some out")
	registerSet(cmd, &f.plan.Set)
	f.plan.Repeat = 1
	flags.Int64Var(&f.plan.Seed, "seed", 0, "the seed of every random choice (default: a new one)")
	flags.StringVar(&f.out, "out", defaultOut, "write reports, histories and logs to `DIR`")
	flags.StringVar(&f.mysql, "mysql", "", "`WHERE` MySQL runs: auto, local, rootless or container (default $SEATRIAL_MYSQL, or auto)")
	flags.StringVar(&f.network, "network", "", "the `KIND` of network: auto, namespaces or loopback (default $SEATRIAL_NETWORK, or the scenario's)")
	registerKubernetes(cmd, &f.tools)
	flags.BoolVar(&f.pause, "pause", false, "on failure, keep everything up and print a kubeconfig")

	cmd.ValidArgsFunction = completeYAML
	// These fail only for a flag that does not exist.
	_ = cmd.MarkFlagDirname("out")
	_ = cmd.RegisterFlagCompletionFunc("mysql", cobra.FixedCompletions(runner.MySQLChoices(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("network", cobra.FixedCompletions(runner.NetworkChoices(), cobra.ShellCompDirectiveNoFileComp))
}

// registerMany adds the flags that shrink, which has one scenario and one seed, has no use for.
func (f *runFlags) registerMany(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.plan.Repeat, "repeat", 1, "run each scenario this often, each time with the next seed")
	flags.BoolVar(&f.failFast, "fail-fast", false, "start no run once one has not passed")
	flags.Func("shard", "do part `I/N` of the work, counting from 0", func(value string) (err error) {
		f.plan.Shard, err = parseShard(value)
		return err
	})
	flags.BoolVar(&f.cover, "cover", false, "write a coverage profile of the Go controllers, and list the rights that were never used")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show each step")
}

func registerSet(cmd *cobra.Command, set *map[string]string) {
	*set = map[string]string{}
	cmd.Flags().Func("set", "override a value of vars or matrix, as `NAME=VALUE`; may be repeated", func(pair string) error {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return errors.New("want NAME=VALUE")
		}
		(*set)[name] = value
		return nil
	})
}

func registerKubernetes(cmd *cobra.Command, options *tools.Options) {
	cmd.Flags().StringVar(&options.Kubernetes, "kubernetes", "", "the Kubernetes `VERSION` (default: whichever is found, or "+tools.DefaultKubernetes+")")
}

// complete checks the flags, and fills in what follows from them.
func (f *runFlags) complete(cmd *cobra.Command) error {
	switch {
	case f.jobs < 1 && cmd.Flags().Changed("jobs"):
		return fmt.Errorf("--jobs must be at least 1, not %d", f.jobs)
	case f.plan.Repeat < 1 || f.plan.Repeat > maxRepeat:
		return fmt.Errorf("--repeat must be from 1 to %d, not %d", maxRepeat, f.plan.Repeat)
	case f.out == "":
		return errors.New("--out must name a directory")
	case lostOut(cmd, os.Args[1:]):
		return errors.New("the flag before --out has no value")
	}
	if !cmd.Flags().Changed("seed") {
		f.plan.Seed = batch.NewSeed()
	}
	for _, name := range []string{"kubernetes", "mysql", "network"} {
		if flag := cmd.Flag(name); flag.Changed {
			f.plan.Flags = append(f.plan.Flags, "--"+name, flag.Value.String())
		}
	}
	return f.tools.Validate()
}

func parseShard(value string) (*report.Shard, error) {
	left, right, _ := strings.Cut(value, "/")
	index, indexErr := strconv.Atoi(left)
	count, countErr := strconv.Atoi(right)
	if indexErr != nil || countErr != nil || count < 1 {
		return nil, errors.New("want I/N, such as 0/4")
	}
	if index < 0 || index >= count {
		return nil, fmt.Errorf("the shards are 0/%d to %d/%[1]d", count, count-1)
	}
	return &report.Shard{Index: index, Count: count}, nil
}
