package bench_test

import (
	"bytes"
	"runtime"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

// onWrite is a writer that only tells of what it is given.
type onWrite func(text []byte)

func (f onWrite) Write(text []byte) (int, error) {
	f(text)
	return len(text), nil
}

// exploreWidgets explores the example operator under as many seeds, and returns its
// plans a minute, from when the baselines are done.
func exploreWidgets(b *testing.B, isolated bool, seeds int, options explore.Options) float64 {
	b.Helper()
	scenarios, err := scenario.Load([]string{"../../scenarios/examples/lifecycle.yaml"}, scenario.Options{})
	if err != nil {
		b.Fatal(err)
	}
	scenarios[0].Isolated = isolated
	out, err := report.Open(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer out.Close()
	var began time.Time
	terminal := report.NewTerminal(onWrite(func(text []byte) {
		if bytes.HasPrefix(text, []byte("exploring")) {
			began = time.Now()
		}
	}), report.TerminalOptions{})
	defer terminal.Close()
	pool := runner.New(runner.Options{})
	defer pool.Close()

	all := &batch.Batch{Pool: pool, Out: out, Terminal: terminal}
	if isolated {
		// The default is careful with such runs, and would leave the cores idle at times.
		all.Jobs = 8 * runtime.GOMAXPROCS(0)
	}
	result := explore.Explore(b.Context(), all, batch.Plan{Repeat: seeds}.Jobs(scenarios), options)
	if result.ExitStatus() != report.ExitPassed {
		b.Fatalf("%+v\n%+v", result, result.Exploration)
	}
	return float64(result.Exploration.Ran) / time.Since(began).Minutes()
}

func BenchmarkExploration(b *testing.B) {
	shared := exploreWidgets(b, false, 3, explore.Options{})
	fresh := exploreWidgets(b, true, 1, explore.Options{Unshared: true, Budget: explore.Budget{Plans: 16}})
	b.ReportMetric(shared, "plans/min")
	b.ReportMetric(fresh, "fresh-plans/min")
	b.ReportMetric(shared/fresh, "x-faster-than-fresh")
}
