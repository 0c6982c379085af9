package bench_test

import (
	"io"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// runBatch does all that `seatrial run --repeat` does, reports included, in this process.
func runBatch(b *testing.B, text string, repeat int, funcs map[string]launcher.Func) {
	b.Helper()
	pool := runner.New(runner.Options{})
	runOn(b, pool, text, repeat, funcs)
	closePool(b, pool)
}

func closePool(b *testing.B, pool *runner.Pool) {
	b.Helper()
	if err := pool.Close(); err != nil {
		b.Fatal(err)
	}
}

// runOn is runBatch on control planes that may be running already.
func runOn(b *testing.B, pool *runner.Pool, text string, repeat int, funcs map[string]launcher.Func) {
	b.Helper()
	scenarios, err := scenario.Parse([]byte(text), source.Position{File: "bench.yaml"}, scenario.Options{})
	if err != nil {
		b.Fatal(err)
	}
	runAll(b, pool, scenarios, repeat, funcs)
}

func runAll(b *testing.B, pool *runner.Pool, scenarios []*scenario.Scenario, repeat int, funcs map[string]launcher.Func) {
	b.Helper()
	out, err := report.Open(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer out.Close()
	terminal := report.NewTerminal(io.Discard, report.TerminalOptions{})
	defer terminal.Close()
	result := (&batch.Batch{Pool: pool, Funcs: funcs, Out: out, Terminal: terminal, FailFast: true}).Run(b.Context(), batch.Plan{Repeat: repeat}.Jobs(scenarios))
	if err := out.Write(result); err != nil {
		b.Fatal(err)
	}
	if result.ExitStatus() != report.ExitPassed {
		var runs strings.Builder
		for _, run := range result.Runs {
			if run.Failure != nil {
				runs.WriteString(report.RunText(run, ""))
			}
		}
		b.Fatal(runs.String(), result.Errors)
	}
}
