package bench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

// stubScenario needs the controller manager, the scheduler, the kubelet and the garbage collector.
const stubScenario = "testdata/stubs.yaml"

// BenchmarkStart compares the time until a first step can run, and that of each
// further scenario with its teardown, with a bare start of envtest.
func BenchmarkStart(b *testing.B) {
	const starts, runsPerStart = 5, 20
	stubs := loadScenario(b, stubScenario)
	var bare, first, further []time.Duration
	for range starts {
		var stop func()
		bare = append(bare, timed(func() { _, stop = bareEnvtest(b) }))
		stop()

		began, pool := time.Now(), runner.New(runner.Options{})
		run := pool.Open(b.Context(), stubs, runner.RunOptions{})
		first = append(first, time.Since(began))
		run.DoSteps()
		wantPass(b, run.Finish())
		for range runsPerStart {
			began := time.Now()
			wantPass(b, pool.Run(b.Context(), stubs, runner.RunOptions{}))
			further = append(further, time.Since(began))
		}
		noError(b, pool.Close())
	}
	baseline := median(bare).Seconds()
	b.ReportMetric(baseline, "envtest-s")
	b.ReportMetric(median(first).Seconds()/baseline, "first-step/envtest")
	b.ReportMetric(median(further).Seconds()/baseline, "further-run/envtest")
	b.ReportMetric(percentile(further, 95).Seconds()/baseline, "further-run-p95/envtest")
}

func loadScenario(b *testing.B, path string) *scenario.Scenario {
	b.Helper()
	loaded, err := scenario.Load([]string{path}, scenario.Options{})
	noError(b, err)
	return loaded[0]
}

func wantPass(b *testing.B, result runner.Result) {
	b.Helper()
	if result.Verdict != verdict.Pass {
		b.Fatalf("%s: %+v", result.Verdict, result.Failure)
	}
}

func noError(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*p/100]
}
