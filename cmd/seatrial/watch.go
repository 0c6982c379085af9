package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/runner/watch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

type watchFlags struct {
	on   bool
	also []string
}

func (w *watchFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.on, "watch", "w", false, "keep the control plane up, and rerun the scenarios that each saved file affects")
	cmd.Flags().StringArrayVar(&w.also, "also-watch", nil, "with --watch, rerun every scenario when a file at `PATH` is saved; may be repeated")
}

// execute ends only when it is interrupted, or cannot go on.
func (w *watchFlags) execute(cmd *cobra.Command, flags *runFlags, paths []string) error {
	switch {
	case !w.on:
		return usageError(cmd, errors.New("--also-watch needs --watch"))
	case flags.plan.Shard != nil:
		return usageError(cmd, errors.New("--watch does not go with --shard"))
	case flags.cover:
		return usageError(cmd, errors.New("--watch does not go with --cover"))
	}
	for _, path := range slices.Concat(paths, w.also) {
		if _, err := os.Stat(path); err != nil {
			return yamlfile.FileError(path, err)
		}
	}
	b, err := flags.newBatch(cmd, nil)
	if err != nil {
		return err
	}
	defer b.Terminal.Close()
	defer closePool(b)
	watcher, err := watch.New(watch.Options{Paths: paths, Also: w.also, Out: flags.out, Note: flags.suites.Note})
	if err != nil {
		return inconclusive(err)
	}
	defer watcher.Close()

	loop := &watchLoop{flags: flags, paths: paths, batch: b, watcher: watcher, failing: map[string]bool{}}
	for ctx, saved := cmd.Context(), []string(nil); ; {
		loop.rerun(ctx, saved)
		if saved = loop.outdatedBy; len(saved) == 0 {
			saved, err = watcher.Wait(ctx)
		}
		if ctx.Err() != nil {
			return &exitError{status: report.ExitInterrupted}
		} else if err != nil {
			return inconclusive(err)
		}
	}
}

// watchLoop is what one round leaves for the next.
type watchLoop struct {
	flags   *runFlags
	paths   []string
	batch   *batch.Batch
	watcher *watch.Watcher
	// failing holds the files whose scenarios did not all pass when they last ran.
	failing map[string]bool
	// refused says that the last load found mistakes.
	refused bool
	// outdatedBy are the files whose saving cut the last round short.
	outdatedBy []string
}

// rerun runs the scenarios that are stale. If the saved files turn out to be nobody's, it says nothing.
func (l *watchLoop) rerun(ctx context.Context, saved []string) {
	var all []*scenario.Scenario
	var mistakes error
	l.outdatedBy = nil
	if l.watcher.Load(ctx, func(onInput func(string, scenario.Input)) { all, mistakes = l.flags.load(l.paths, onInput) }) {
		warnOfLeftovers(l.batch, l.batch.Pool.Rebuild())
	}
	l.batch.Pool.Reread()
	stale := slices.DeleteFunc(slices.Clone(all), func(s *scenario.Scenario) bool { return !l.watcher.Stale(s.File) })
	hasWork := len(stale) > 0 || mistakes != nil
	if ctx.Err() != nil || !hasWork && !l.refused {
		return
	}
	if len(saved) > 0 {
		fmt.Fprintf(l.batch.Terminal, "\nchanged: %s\n", someOf(saved))
	}
	if l.refused = mistakes != nil; hasWork {
		err := l.flags.round(ctx, l.batch, func() ([]*scenario.Scenario, error) { return stale, mistakes }, l.run)
		if exit, ok := errors.AsType[*exitError](err); ok && exit.cause != nil {
			fmt.Fprintln(l.batch.Terminal, exit.cause)
		}
	}
	if ctx.Err() != nil || len(l.outdatedBy) > 0 {
		return
	}
	if !l.refused {
		// What was just edited is the likeliest to be edited again.
		l.batch.Pool.Expect(slices.Concat(stale, slices.DeleteFunc(slices.Clone(all), func(s *scenario.Scenario) bool { return slices.Contains(stale, s) })), l.batch.MySQL)
		maps.DeleteFunc(l.failing, func(file string, _ bool) bool {
			return !slices.ContainsFunc(all, func(s *scenario.Scenario) bool { return s.File == file })
		})
	}
	if len(l.failing) > 0 {
		fmt.Fprintln(l.batch.Terminal, "not passing:", someOf(slices.Sorted(maps.Keys(l.failing))))
	}
	fmt.Fprintln(l.batch.Terminal, "watching for changes; Ctrl-C stops")
}

// run leaves stale the files whose runs were skipped, by --fail-fast or for a newer save.
func (l *watchLoop) run(ctx context.Context, b *batch.Batch, scenarios []*scenario.Scenario) report.Report {
	jobs := l.flags.plan.Jobs(scenarios)
	left, failed := map[string]int{}, map[string]bool{}
	for _, job := range jobs {
		left[job.Scenario.File]++
	}
	var result report.Report
	l.outdatedBy = l.watcher.UntilOutdated(ctx, slices.Collect(maps.Keys(left)), func(ctx context.Context) { result = b.Run(ctx, jobs) })
	for _, run := range result.Runs {
		if left[run.File]--; run.Verdict != verdict.Pass {
			failed[run.File] = true
		}
	}
	for file, runs := range left {
		if runs == 0 {
			l.watcher.Done(file)
			delete(l.failing, file)
		}
	}
	maps.Copy(l.failing, failed)
	return result
}

// someOf names the first few files, from the working directory if they are below it.
func someOf(paths []string) string {
	const most = 5
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		if below, err := filepath.Rel(yamlfile.Physical("."), path); err == nil && filepath.IsLocal(below) {
			path = below
		}
		names = append(names, path)
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("%d more", len(paths)-most))
	}
	return phrase.List(names, "and")
}
