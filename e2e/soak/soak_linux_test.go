package soak_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

var (
	stubRuns  = flag.Int("stub-runs", 2000, "the fewest runs without MySQL")
	mysqlRuns = flag.Int("mysql-runs", 100, "the fewest runs with MySQL")
	seed      = flag.Int64("seed", 1, "the seed of the first round")
)

func TestStubScenariosNeitherFlakeNorLeak(t *testing.T) { soak(t, false, *stubRuns) }

func TestMySQLScenariosNeitherFlakeNorLeak(t *testing.T) { soak(t, true, *mysqlRuns) }

// soak runs whole rounds of the scenarios, and sets what is held after the last third of them beside the first.
func soak(t *testing.T, mysql bool, runs int) {
	if os.Getenv("SEATRIAL_SOAK") == "" {
		t.Skip("run by `make soak`")
	}
	quiet.Libraries()
	scratch := shortTempDir(t)
	t.Setenv(proc.ScratchVariable, scratch)
	t.Setenv("PATH", cli.Bin(t)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	scenarios, b := choose(t, mysql), newBatch(t)
	hog(t)

	var held []usage
	for round, done := 0, 0; round < 2 || done < runs; round++ {
		jobs := batch.Plan{Seed: *seed + int64(round)}.Jobs(scenarios)
		result := b.Run(t.Context(), jobs)
		for _, run := range result.Runs {
			if run.Verdict != verdict.Pass {
				t.Errorf("\n%s  history and logs: %s", report.RunText(run, ""), filepath.Join(b.Out.Path(), run.Dir))
			} else if err := os.RemoveAll(filepath.Join(b.Out.Path(), run.Dir)); err != nil {
				t.Error(err)
			}
		}
		if len(result.Runs) != len(jobs) || len(result.Errors) > 0 {
			t.Fatalf("%d of %d runs were made: %v", len(result.Runs), len(jobs), result.Errors)
		}
		done += len(jobs)
		held = append(held, measure(t, scratch))
		t.Logf("%d runs: %+v", done, held[round])
	}
	third := max(1, len(held)/3)
	floor(held[len(held)-third:]).compare(t, floor(held[:third]))
}

func choose(t *testing.T, mysql bool) []*scenario.Scenario {
	all, err := scenario.Load([]string{filepath.Join(cli.Root(), "scenarios")}, scenario.Options{})
	if err == nil {
		all, err = batch.Choose(all, batch.Filter{Tags: []string{"!slow"}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(all, func(s *scenario.Scenario) bool { return s.DeclaresDatabase() != mysql })
}

func newBatch(t *testing.T) *batch.Batch {
	out, err := report.Open(filepath.Join(cli.Root(), "seatrial-out", strings.ToLower(t.Name())))
	if err != nil {
		t.Fatal(err)
	}
	b := &batch.Batch{Pool: runner.New(runner.Options{}), Out: out, Terminal: report.NewTerminal(io.Discard, report.TerminalOptions{})}
	t.Cleanup(func() {
		b.Terminal.Close()
		if err := errors.Join(b.Pool.Close(), out.Close()); err != nil {
			t.Error(err)
		}
	})
	return b
}

// hog keeps one core busy until the test, or its process, has ended.
func hog(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	command := exec.CommandContext(ctx, "sh", "-c", "while kill -0 $PPID; do :; done")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = command.Wait() // It is killed.
	})
}

// shortTempDir leaves room in the path for a Unix socket.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "soak")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
